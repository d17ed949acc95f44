PYTHON ?= python3
CORES ?= all
BIN := .venv/bin
# uv reads none of pip's settings, so it is given pip's index and the system's certificates.
UV = UV_NATIVE_TLS=1 UV_DEFAULT_INDEX="$${PIP_INDEX_URL:-$$($(BIN)/pip config get global.index-url 2> /dev/null)}" $(BIN)/uv

.PHONY: run test test-slow lint lock

run: .venv/.runnable
	$(BIN)/runspread run config/demo.yaml --cores $(CORES)

# Three at once, since many tests wait on a scheduler or a lock.
test: .venv/.installed
	$(BIN)/python -m pytest --numprocesses 3 --dist loadgroup

# Trains through every toolkit, and builds all their environments.
test-slow: .venv/.installed
	$(BIN)/python -m pytest -m slow

lint: .venv/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

# Keeps the locked versions unless pyproject.toml rules them out.
lock: $(BIN)/uv
	$(UV) pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate --extra dev --extra studies \
		pyproject.toml --output-file requirements.lock

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet 'uv==0.13.15'

# The packages' own tests are half of their code, and need no bytecode.
.venv/.runnable: EXTRAS := [studies]
.venv/.installed: EXTRAS := [dev,studies]
.venv/.runnable .venv/.installed: pyproject.toml requirements.lock | $(BIN)/uv
	@$(UV) pip install --quiet --python $(BIN)/python --constraints requirements.lock --editable '.$(EXTRAS)'
	-@$(BIN)/python -m compileall -qq -j0 -x '/tests?/' .venv/lib src scripts
	$(BIN)/python -m runspread.pipeline.study.json_schema > config/study.schema.json
	touch .venv/.runnable $@

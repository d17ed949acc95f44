PYTHON ?= python3
CORES ?= all
BIN := .venv/bin

.PHONY: run test test-slow lint lock

run: .venv/.installed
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
	! $(BIN)/radon cc --min D src scripts | grep .  # no function's complexity is over 20
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

# Needs uv. Keeps the locked versions unless pyproject.toml rules them out.
lock:
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate --extra dev \
		pyproject.toml --output-file requirements.lock

.venv/.installed: pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-deps --requirement requirements.lock --editable .
	$(BIN)/python -m runspread.pipeline.study.json_schema > config/study.schema.json
	touch $@

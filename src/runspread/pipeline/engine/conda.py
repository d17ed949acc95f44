"""Finds a conda that Snakemake can use, or installs one in the user's cache, and builds environments."""

import asyncio
import os
import re
import shlex
import shutil
import site
import subprocess
import sys
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import yaml

from ...errors import InputError
from ...store.runs import holding
from ...system.locations import BUNDLE, cache_dir
from .conda_mirror import conda_forge, network_variables, user_settings, without_secrets

MINIMUM = (24, 7, 1)  # Snakemake's
PACKAGES = ["conda=26.7", "python=3.12"]


def _shell_safe(path: Path) -> bool:
    """Snakemake and conda's own scripts put these paths into commands unquoted."""
    return re.fullmatch(r"[\w@%+=,./-]+", str(path)) is not None


def conda_home() -> Path:
    home = cache_dir()
    if _shell_safe(home):
        return home
    home = Path(f"/var/tmp/runspread-{os.getuid()}")
    home.mkdir(mode=0o700, exist_ok=True)
    if home.lstat().st_uid != os.getuid():
        raise InputError(
            f"Conda cannot live in {cache_dir()}, whose path has a space or a special character. "
            "Set RUNSPREAD_CACHE to a folder with a plain path."
        )
    return home


def _usable_on_path() -> bool:
    found = shutil.which("conda")
    if not found or not _shell_safe(Path(found).resolve()):
        return False
    try:
        answer = subprocess.run([found, "--version"], capture_output=True, text=True, check=False).stdout
    except OSError:
        return False
    # micromamba, which people link as conda, prints a bare number.
    version = re.match(r"conda (\d+)\.(\d+)\.(\d+)", answer)
    return version is not None and tuple(map(int, version.groups())) >= MINIMUM


async def _install(prefix: Path, channel: str) -> None:
    import rattler

    platform = rattler.VirtualPackage.detect()
    records = await rattler.solve([channel], PACKAGES, virtual_packages=platform)
    await rattler.install(records, target_prefix=prefix, show_progress=False)


def _install_once(prefix: Path, ready: Path) -> None:
    from concurrent.futures import ThreadPoolExecutor
    from unittest.mock import patch

    prefix.parent.mkdir(parents=True, exist_ok=True)
    with holding(str(prefix.parent), ".conda.lock"):
        if ready.exists():
            return
        minimum = ".".join(map(str, MINIMUM))
        print(f"No conda {minimum} or later was found. Installing one, once, in {prefix}.", file=sys.stderr)
        shutil.rmtree(prefix, ignore_errors=True)
        settings = user_settings()
        channel = conda_forge(settings)
        try:
            # In a thread, since the caller may be inside an event loop already.
            with patch.dict(os.environ, network_variables(settings)), ThreadPoolExecutor(1) as pool:
                pool.submit(asyncio.run, _install(prefix, channel)).result()
        except Exception as error:
            message = (
                f"Conda could not be installed in {prefix}: {error}\nCheck the connection to {channel}, "
                f"name a mirror in ~/.condarc, or put conda {minimum} or later on PATH."
            )
            raise InputError(without_secrets(message)) from None
        # Without bytecode, every job's activation takes five times as long.
        compile_all = [str(prefix / "bin/python"), "-m", "compileall", "-qq", "-j0", "-x", "/tests?/"]
        subprocess.run([*compile_all, *prefix.glob("lib/python3.??")], check=False, capture_output=True)
        ready.touch()


def _ensure_conda() -> None:
    """Leaves a usable `conda` first on this process's PATH."""
    prefix = conda_home() / "conda"
    ready = prefix / ".ready"
    if ready.exists() or not _usable_on_path():
        if not ready.exists():
            _install_once(prefix, ready)
        os.environ["PATH"] = os.pathsep.join([str(prefix / "condabin"), os.environ.get("PATH", "")])
        # An older conda's shell function and variables would take over from this one.
        for name in list(os.environ):
            if re.match(r"BASH_FUNC_(__)?conda|_CE_|_?CONDA_(EXE|PYTHON_EXE|ROOT)$", name):
                del os.environ[name]
    # Otherwise pip counts packages in ~/.local as installed, and leaves them out of a new environment.
    if not (site.USER_SITE and site.USER_SITE in sys.path and Path(site.USER_SITE, "snakemake").exists()):
        os.environ["PYTHONNOUSERSITE"] = "1"


def _is_built(environment: Any) -> bool:
    return Path(environment.address).with_suffix(".env_setup_done").exists()


def _build_bundled(environment: Any, file: Path) -> None:
    """From conda-forge alone. Snakemake's `conda env create` adds the user's channels and pins to it."""
    listed, prefix = yaml.safe_load(file.read_bytes())["dependencies"], environment.address
    channel = conda_forge(user_settings())
    create = ["conda", "create", "--yes", "--quiet", "--no-default-packages", "--no-pin", "--prefix", prefix]
    create += ["--override-channels", "--channel", channel, *(s for s in listed if isinstance(s, str))]
    inside = [
        ["python", "-m", "pip", "install", "--no-user", "--prefix", prefix, *specs["pip"]]
        for specs in listed
        if isinstance(specs, dict)
    ]
    inside += [["bash", str(script)] for script in file.parent.glob(f"{file.stem}.post-deploy.sh")]
    shutil.rmtree(prefix, ignore_errors=True)
    variables = {
        name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "PYTHONHOME")
    }
    for command in [shlex.join(create), *(environment.conda.shellcmd(prefix, shlex.join(w)) for w in inside)]:
        answer = subprocess.run(
            ["bash", "-c", command],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=variables,
            check=False,
        )
        if answer.returncode:
            said = "\n".join(answer.stdout.decode(errors="replace").strip().splitlines()[-15:])
            message = (
                f"The environment {file.stem} could not be built:\n{said}\nCheck the connection to "
                f"{channel} and to pip's index, and give the same command again."
            )
            raise InputError(without_secrets(message))
    Path(prefix).with_suffix(".env_setup_done").touch()


def deploys_with(workflow: Any, method: str) -> bool:
    """Whether --sdm names it."""
    return any(chosen.name == method.upper() for chosen in workflow.deployment_settings.deployment_method)


def share_environments(workflow: Any) -> None:
    """One place for all of a user's studies, whose path has no space and never moves."""
    deployment = workflow.deployment_settings
    deployment.conda_prefix = deployment.conda_prefix or conda_home() / "envs"


def use_conda(
    workflow: Any, files: Collection[Path], building: Callable[[str, int], AbstractContextManager[None]]
) -> None:
    """`files` are the study's environments. `building` surrounds the building of one, given its name and how
    many are left. A cluster job needs none of this: it inherits the controller's PATH."""
    from snakemake.deployment.conda import Env

    _ensure_conda()
    create, ours = Env.create, {file.resolve() for file in files}

    def create_alone(self: Any, dryrun: bool = False) -> Any:
        """Snakemake deletes an unfinished environment, also one that another command is still building."""
        file = self.file and Path(self.file.get_path_or_uri(secret_free=True))
        if dryrun or not file or file.resolve() not in ours or _is_built(self):
            return create(self, dryrun)
        address = Path(self.address)
        address.parent.mkdir(parents=True, exist_ok=True)
        left = {env.address for env in workflow.dag.conda_envs.values() if env.file and not _is_built(env)}
        with building(file.stem, len(left)), holding(str(address.parent), f".{address.name}.lock"):
            if (
                file.parent.samefile(BUNDLE / "envs")
                and not _is_built(self)
                and not os.path.exists(self.archive_file)
            ):
                _build_bundled(self, file)
            return create(self, dryrun)

    Env.create = create_alone


def do_without_conda(workflow: Any) -> None:
    """With conda switched on, Snakemake calls it even when no job has an environment."""
    deployment = workflow.deployment_settings
    deployment.deployment_method = {
        method for method in deployment.deployment_method if method.name != "CONDA"
    }

"""The local modules that Python code imports and the settings that it names, found by reading it.

Where the code computes a module's name or place, every local file that could be meant is taken.
"""

import ast
import contextlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from ...errors import quietly

_IMPORT = re.compile(rb"^[ \t]*(from\s+\S+\s+import\s*\([^)]*\)|(?:from|import)[ \t][^\n;]*)", re.MULTILINE)
_MODULE_NAME = re.compile(r"\w+(\.\w+)*")
_IMPORTS_BY_NAME = ("import_module", "__import__", "run_module")
_STARTS_SCRIPTS = re.compile(rb"subprocess|os\.(system|exec|popen)|run_path|from_file_location|\bexec\b")
_CHANGES_PATH = re.compile(rb"sys\.path|addsitedir|from sys import .*path")
_SETTINGS = re.compile(
    r"[\w./-]*(\.(ya?ml|toml|ini|cfg|gin|jsonnet)|(conf|param|setting)[\w./-]*\.json)", re.IGNORECASE
)
_LEVELS_UP = 3  # from a file that changes sys.path, as with Path(__file__).parents[2]
_LONGEST_NAME = 200


@dataclass
class Source:
    """What one piece of Python says about other code."""

    modules: list[str] = field(default_factory=list)  # a leading dot is a relative import, and `.*` is all
    imports_by_name: bool = False  # from a variable, which may hold one of the command's words
    path_entries: list[str] = field(default_factory=list)  # texts that may name a folder for sys.path
    commands: list[list[str]] = field(default_factory=list)  # the words of what it may start
    settings: list[str] = field(default_factory=list)  # texts that may name a file of settings
    hydra_folders: list[str] = field(default_factory=list)


def _tree(code: bytes) -> ast.Module:
    """Of code for another version of Python, the import statements alone."""
    with quietly():
        with contextlib.suppress(SyntaxError, ValueError, RecursionError, MemoryError):
            return ast.parse(code)
        statements: list[ast.stmt] = []
        for statement in _IMPORT.findall(code):
            with contextlib.suppress(SyntaxError, ValueError):
                statements += ast.parse(statement).body
    return ast.Module(statements, [])


def _texts(node: ast.AST) -> list[str]:
    """The strings in an expression, from left to right."""
    constants = [part for part in ast.walk(node) if isinstance(part, ast.Constant)]
    constants.sort(key=lambda part: (part.lineno, part.col_offset))
    return [part.value for part in constants if isinstance(part.value, str)]


def _note_import_by_name(call: ast.Call, source: Source) -> None:
    name = call.args[0]
    if isinstance(name, ast.Constant):
        source.modules.append(str(name.value))
        return
    source.imports_by_name = True
    package, dot, _ = "".join(_texts(name)[:1]).partition("{")[0].rpartition(".")
    if dot:
        source.modules.append(f"{package}.*")


def _names_settings(node: ast.AST) -> bool:
    if not (isinstance(node, ast.Constant) and isinstance(node.value, str)):
        return False
    return len(node.value) <= _LONGEST_NAME and bool(_SETTINGS.fullmatch(node.value))


def _note_settings(node: ast.AST, source: Source) -> None:
    """As in "conf.yaml", join(HERE, "conf", "a.yaml") and HERE / "conf" / "a.yaml"."""
    if _names_settings(node):
        source.settings += _texts(node)
    elif isinstance(node, ast.Call | ast.BinOp) and any(map(_names_settings, ast.iter_child_nodes(node))):
        source.settings.append("/".join(_texts(node)).lstrip("/"))
    elif isinstance(node, ast.keyword) and node.arg == "config_path":
        source.hydra_folders += _texts(node.value)


@lru_cache(maxsize=4096)
def read_source(code: bytes) -> Source:
    source, tree = Source(), _tree(code)
    starts_scripts, changes_path = _STARTS_SCRIPTS.search(code), _CHANGES_PATH.search(code)
    for node in ast.walk(tree):
        _note_settings(node, source)
        if isinstance(node, ast.Import):
            source.modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            package = "." * node.level + (f"{node.module}." if node.module else "")
            source.modules += [package + alias.name for alias in node.names]
        elif isinstance(node, ast.Call) and node.args:
            function = getattr(node.func, "attr", None) or getattr(node.func, "id", None)
            if function in _IMPORTS_BY_NAME:
                _note_import_by_name(node, source)
        if isinstance(node, ast.Call | ast.Assign) and (starts_scripts or changes_path):
            texts = _texts(node)
            if starts_scripts:
                source.commands.append([*texts, "/".join(texts)])
            if changes_path:
                source.path_entries += [*texts, "/".join(texts)]
    if changes_path:
        source.path_entries.append(".")
    return source


def plain(path: Path) -> Path:
    return Path(os.path.normpath(path))


def is_installed(path: Path) -> bool:
    """Whether it belongs to an environment or to the system, and so is none of the user's code."""
    environment = path.parent.parent if path.parent.name == "bin" else path
    return (
        not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
        or str(path.parent) in ("/bin", "/usr/bin", "/usr/local/bin")
        or any(os.path.exists(environment / mark) for mark in ("pyvenv.cfg", "conda-meta"))
        or path.parts[1:2] in (("proc",), ("sys",), ("etc",))
    )


def project_roots(folder: Path) -> list[Path]:
    """Where `pip install -e` would find the packages of the project that this folder is in."""
    marks = ("pyproject.toml", "setup.py")
    projects = [top for top in (folder, *folder.parents) if any(os.path.exists(top / mark) for mark in marks)]
    return [root for top in (folder, *projects[:1]) for root in (top, top / "src")]


def _files_in(root: Path, parts: Sequence[str]) -> list[Path]:
    """Those that importing a dotted name from this folder runs. The last part may be no module."""
    files: list[Path] = []
    for part in parts:
        if part == "*":
            return [*files, *sorted(root.glob("*.py")), *sorted(root.glob("*/__init__.py"))]
        if not _MODULE_NAME.fullmatch(part.replace("-", "_")) or len(part) > _LONGEST_NAME:
            break
        if os.path.isfile(package := root / part / "__init__.py"):
            files.append(package)
        elif modules := [
            root / name for name in (f"{part}.py", f"{part}.pyx") if os.path.isfile(root / name)
        ]:
            return [*files, *modules]
        elif not os.path.isdir(root / part):
            break
        root /= part
    return files


class Imports:
    """The modules of one Python process. `roots` are the folders that it searches, in order."""

    def __init__(self, roots: Iterable[Path], folder: Path, arguments: Sequence[str] = ()) -> None:
        """`folder` is its working directory."""
        self._roots, self._folder, self._arguments = list(dict.fromkeys(roots)), folder, arguments
        self._added_roots: dict[Path, None] = {}
        self._wanted: dict[str, None] = {}
        self.sources: dict[Path, Source] = {}

    def add_file(self, path: Path) -> None:
        waiting = [path]
        while waiting:
            path = plain(waiting.pop())
            if path not in self.sources and os.access(path, os.R_OK) and not is_installed(path):
                self.sources[path] = read_source(path.read_bytes())
                waiting += self._imported(self.sources[path], path)

    def add_code(self, code: str) -> None:
        for path in list(self._imported(read_source(code.encode()), self._folder / "-c")):
            self.add_file(path)

    def add_module(self, name: str) -> None:
        for path in self._resolve(name):
            self.add_file(path)

    def _resolve(self, name: str) -> list[Path]:
        self._wanted[name] = None
        parts = name.split(".")
        first = next(filter(None, (_files_in(root, parts) for root in self._roots)), [])
        return [*first, *(file for root in self._added_roots for file in _files_in(root, parts))]

    def _imported(self, source: Source, path: Path) -> Iterator[Path]:
        if source.path_entries:
            starts = [self._folder, *path.parents[:_LEVELS_UP]]
            folders = (plain(start / entry.lstrip("/")) for start in starts for entry in source.path_entries)
            absolute = (Path(entry) for entry in source.path_entries if entry.startswith("/"))
            self._added_roots |= dict.fromkeys(filter(os.path.isdir, [*folders, *absolute]))
            for name in list(self._wanted):  # what was looked for earlier may be in those
                yield from self._resolve(name)
        for name in source.modules:
            if dots := len(name) - len(name.lstrip(".")):
                package = plain(path / Path(*[".."] * dots))
                yield from _files_in(package.parent, [package.name, *name[dots:].split(".")])
            else:
                yield from self._resolve(name)
        if source.imports_by_name:
            for word in self._arguments:
                yield from self._resolve(word.rpartition("=")[2].partition(":")[0])
            if path.name == "__init__.py":  # a registry, which loads all the modules beside it
                yield from _files_in(path.parent, ["*"])

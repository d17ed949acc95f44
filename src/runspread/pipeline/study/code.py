"""The local files that a command uses: those that it names, and the code that its scripts name or import."""

import glob
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from .imports import Imports, Source, is_installed, plain, project_roots

_SHELL = (".sh", ".bash", ".zsh", ".sbatch", ".slurm", ".mk")
_OTHER_LANGUAGES = (".r", ".pl", ".pm", ".perl", ".jl", ".js", ".mjs", ".ts", ".lua", ".rb", ".m", ".awk")
_SCRIPTS = (".py", *_SHELL, *_OTHER_LANGUAGES)
_CHANGES_FOLDER = ("cd", "pushd", "-C", "--chdir", "--directory", "--cwd")
_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|[^\s;&|()<>`"'])+""")
_QUOTED = re.compile(r""""([^"]*)"|'([^']*)'""")
_COMMENT = re.compile(r"(?:^|\s)#.*")
_OWN_FOLDER = re.compile(r"\$\(dirname [^()]*(?:\([^()]*\)[^()]*)?\)|`dirname [^`]*`|\$\{0%/\*\}")
_VARIABLE = re.compile(r"\$(?:\{(\w+)(?::?[-=]([^{}]*))?[^{}]*\}|(\w+))")
_LONGEST_VALUE = 4096
_DOTTED = re.compile(r"\w+([.:]\w+)+")


def is_script(path: Path) -> bool:
    return path.suffix.lower() in _SCRIPTS or path.name == "Makefile" or bool(_interpreter(path))


def _interpreter(path: Path) -> bytes:
    """The line that names it, in a file without a suffix."""
    if path.suffix or not os.path.isfile(path) or not os.access(path, os.R_OK):
        return b""
    with path.open("rb") as stream:
        line = stream.readline(200)
    return line if line.startswith(b"#!") else b""


def _words_of(line: str) -> list[str]:
    words = _WORD.findall(_COMMENT.sub("", line))
    return [_QUOTED.sub(lambda match: match[1] or match[2] or "", word) for word in words]


@dataclass
class _Shell:
    """What is known at one point of a command or a shell script."""

    folders: list[Path]  # where a relative name may be: the working directory, and the earlier ones
    arguments: Sequence[str]
    variables: dict[str, str] = field(default_factory=dict)
    scripts_only: bool = False  # in a program's text, where other words need not be meant as files

    def inner(self, scripts_only: bool = False) -> "_Shell":
        return replace(self, variables=dict(self.variables), scripts_only=self.scripts_only or scripts_only)

    def expand(self, word: str) -> str:
        """A variable whose value is unknown becomes a star."""

        def value(match: re.Match[str]) -> str:
            return self.variables.get(match[1] or match[3]) or match[2] or "*"

        return _VARIABLE.sub(value, word)

    def paths(self, name: str) -> list[Path]:
        """What exists under this name. A star in front stands for the folder, and others for any script."""
        if not name or "\0" in name:
            return []
        name = os.path.expanduser(name.removeprefix("*/"))
        if "*" in name and name.lower().endswith(_SCRIPTS):
            paths = [top / match for top in self.folders for match in sorted(glob.glob(name, root_dir=top))]
        else:
            paths = [folder / name for folder in self.folders if os.path.exists(folder / name)]
        return list(dict.fromkeys(map(plain, paths)))

    def python_path(self) -> list[Path]:
        entries = self.variables.get("PYTHONPATH", "").split(os.pathsep)
        return [path for entry in entries for path in self.paths(entry)]


def _settings_files(source: Source, module: Path, folder: Path) -> list[Path]:
    """Hydra may read any file in its folder. Where that has the script too, it has outputs as well."""
    found = [plain(top / name) for name in source.settings for top in (folder, module.parent)]
    for name in source.hydra_folders:
        top = plain(module.parent / name)
        if os.path.isdir(top):
            found += top.glob("*.yaml") if module.is_relative_to(top) else top.rglob("*.yaml")
    return [
        path
        for path in found
        if os.path.isfile(path) and os.access(path, os.R_OK) and path.name != "pyproject.toml"
    ]


class Code:
    """Finds the files of a study's commands. `base` is the folder in which they run, and has the study."""

    def __init__(self, base: Path, study_name: str = "study.yaml") -> None:
        self._base = plain(base.absolute())
        self._study = self._base / study_name
        self._processes: dict[tuple[object, ...], Imports] = {}

    def of_command(self, words: Sequence[str], listed: Iterable[Path] = ()) -> list[str]:
        """Paths from the base. The `listed` files and folders are left out, but not what they import."""
        listed = [plain(path) for path in listed]
        files: set[Path] = set()
        shell = _Shell([self._base], words, {"PYTHONPATH": os.environ.get("PYTHONPATH", "")})
        self._read_words(words, shell, files)
        for path in filter(is_script, listed):
            self._read_file(path, shell, files)
        unlisted = (path for path in files if not any(path.is_relative_to(known) for known in listed))
        return sorted(os.path.relpath(path, self._base) for path in unlisted)

    def _read_words(self, words: Sequence[str], shell: _Shell, files: set[Path]) -> None:
        previous = ""
        for written in words:
            word = shell.expand(written)
            name, equals, value = word.partition("=")
            if equals and name.isidentifier():
                is_known = not re.search("[$`]", value) and len(value) < _LONGEST_VALUE
                shell.variables[name] = value if is_known else ""
            if previous in _CHANGES_FOLDER or name in _CHANGES_FOLDER:
                entered = list(filter(os.path.isdir, shell.paths(value or word)))[:1]
                shell.folders = list(dict.fromkeys([*entered, *shell.folders]))
            elif previous in ("-m", "-um", "--module"):
                self._read_python("module", f"{word}.__main__", shell, files)
            elif paths := shell.paths("Makefile" if word == "make" else word) or shell.paths(value):
                for path in paths:
                    self._read_file(path, shell, files, by_python="python" in previous)
            elif (inner := _words_of(written)) != [written]:  # as in `sh -c` or `python -c`
                if previous == "-c":
                    self._read_python("code", written, shell, files)
                self._read_words(inner, shell.inner(), files)
            elif _DOTTED.fullmatch(value or word) and not shell.scripts_only:  # such as models.lstm:Model
                self._read_python("module", (value or word).partition(":")[0], shell, files)
            previous = word

    def _read_file(self, path: Path, shell: _Shell, files: set[Path], by_python: bool = False) -> None:
        if os.path.isfile(path / "__main__.py"):
            path /= "__main__.py"
        if path in files or not os.path.isfile(path) or not os.access(path, os.R_OK) or is_installed(path):
            return
        if path.suffix == ".py" or b"python" in _interpreter(path) or (by_python and not path.suffix):
            self._read_python("file", str(path), shell, files)
        elif is_script(path):
            files.add(path)
            inner = shell.inner(scripts_only=path.suffix.lower() in _OTHER_LANGUAGES)
            inner.folders = [*shell.folders, path.parent]
            inner.variables["_OWN_FOLDER"] = str(path.parent)
            text = _OWN_FOLDER.sub("${_OWN_FOLDER}", path.read_text("utf-8", "replace"))
            for line in text.replace("\\\n", " ").splitlines():
                self._read_words(_words_of(line), inner, files)
        elif not shell.scripts_only:
            files.add(path)

    def _read_python(self, kind: str, start: str, shell: _Shell, files: set[Path]) -> None:
        """`start` is a file, a module's name or code."""
        folder = shell.folders[0]
        first = [Path(start).parent, Path(start).resolve().parent] if kind == "file" else [folder]
        names = tuple(word for word in shell.arguments if re.search("[A-Za-z]{2}|^[A-Za-z]", word))
        memo = kind, start, folder, *shell.python_path(), names
        if memo not in self._processes:
            roots = [*first, *shell.python_path(), *project_roots(first[0]), *project_roots(self._base)]
            self._processes[memo] = imports = Imports(roots, folder, names)
            if kind == "file":
                imports.add_file(Path(start))
            elif kind == "module":
                imports.add_module(start)
            else:
                imports.add_code(start)
        fresh = {path: source for path, source in self._processes[memo].sources.items() if path not in files}
        files.update(fresh)
        for path, source in fresh.items():
            files.update(set(_settings_files(source, path, folder)) - {self._study})
            for words in source.commands:
                inner = shell.inner(scripts_only=True)
                inner.folders = [*shell.folders, path.parent]
                self._read_words(words, inner, files)

"""Which local files a command depends on. Python itself is the judge where the layout can be run."""

import os
import random
import subprocess
import sys

import pytest

from runspread.pipeline.study.code import Code


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())


# Every file of a layout is used by its command.
LAYOUTS = {
    "imports of imports": (
        ["python", "train.py"],
        {"train.py": "import a, json", "a.py": "def f():\n    from b import x", "b.py": "import a"},
    ),
    "a package": (
        ["python", "-u", "-m", "pkg.run"],
        {
            "pkg/__init__.py": "",
            "pkg/run.py": "from . import a\nfrom .sub.b import thing",
            "pkg/a.py": "",
            "pkg/sub/b.py": "from ..c import *",
            "pkg/c.py": "",
        },
    ),
    "a package's main": (["python", "-m", "pkg"], {"pkg/__init__.py": "", "pkg/__main__.py": ""}),
    "a folder's main": (["python", "app"], {"app/__main__.py": "import a", "app/a.py": ""}),
    "a launcher": (
        ["python", "-m", "torch.distributed.run", "--nproc=2", "src/go.py"],
        {"src/go.py": "import a", "src/a.py": ""},
    ),
    "inline code": (["python", "-c", "import a\na.main()"], {"a.py": "import b", "b.py": ""}),
    "inline shell": (
        ["sh", "-c", "cd 'my code' && python t.py --config=c.yaml"],
        {"my code/t.py": "import a", "my code/a.py": "", "my code/c.yaml": ""},
    ),
    "shell scripts": (
        ["bash", "bin/go.sh"],
        {
            "bin/go.sh": 'HERE="$(cd "$(dirname "$0")" && pwd)"\n. "$HERE/env.sh"\n'
            'python \\\n  "$(dirname "$0")/../t.py" "$@" # and not unused.py\npython models/${ARCH}.py',
            "bin/env.sh": "S=prep.py\npython $S",
            "prep.py": "",
            "t.py": "import a",
            "a.py": "",
            "models/lstm.py": "",
        },
    ),
    "Windows line ends": (["sh", "go.sh"], {"go.sh": "python t.py\r\n", "t.py": "import a\r\n", "a.py": ""}),
    "a program": (["./train"], {"train": "#!/usr/bin/env python\nimport a", "a.py": ""}),
    "PYTHONPATH": (["env", "PYTHONPATH=lib:more", "python", "t.py"], {"t.py": "import a", "more/a.py": ""}),
    "sys.path": (
        ["python", "bin/t.py"],
        {
            "bin/t.py": "import paths\nimport a\nimport b",
            "bin/paths.py": "import sys\nsys.path.insert(0, os.path.join(dirname(__file__), '..', "
            "'lib'))\nTOP = Path(__file__).parents[1] / 'x' / 'y'\nsys.path.append(str(TOP))",
            "lib/a.py": "",
            "x/y/b.py": "",
        },
    ),
    "an editable install": (["python", "bin/t.py"], {"bin/t.py": "import pkg.a", "src/pkg/a.py": ""}),
    "imports by name": (
        ["python", "t.py", "--loss", "hinge", "--optimiser=opt.adam:Adam"],
        {
            "t.py": "import_module(f'models.{name}'); import_module(loss); __import__('a')",
            "models/lstm.py": "",
            "hinge.py": "",
            "a.py": "",
            "opt/adam.py": "",
        },
    ),
    "a script that starts another": (
        ["python", "t.py"],
        {"t.py": "import subprocess\nsubprocess.run(['python', 'u.py'])", "u.py": "import a", "a.py": ""},
    ),
    "settings that the code names": (
        ["python", "src/t.py"],
        {
            "src/t.py": "import a\nopen('train.yaml')\nopen(join(HERE, 'conf', 'b.toml'))\n"
            "open(out / 'study.yaml', 'w')\nopen('data.txt')",
            "src/a.py": "PATH = Path(__file__).parent / 'conf' / 'params.json'",
            "train.yaml": "",
            "src/conf/b.toml": "",
            "src/conf/params.json": "",
        },
    ),
    "Hydra": (
        ["python", "src/t.py"],
        {
            "src/t.py": "@hydra.main(config_path='../conf', config_name='all')\ndef main(settings): pass",
            "conf/all.yaml": "",
            "conf/model/lstm.yaml": "",
        },
    ),
    "Python 2": (["python2", "t.py"], {"t.py": b"import a\nprint 'caf\xe9'", "a.py": ""}),
    "R": (["Rscript", "t.R"], {"t.R": 'source("lib/a.R")', "lib/a.R": ""}),
    "make": (["make", "model"], {"Makefile": "model:\n\tpython t.py", "t.py": ""}),
}
UNUSED = {"study.yaml": "", "unused.py": "", "data.txt": "", ".venv/pyvenv.cfg": "", ".venv/bin/python": ""}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_files_of_a_command(tmp_path, layout):
    command, files = LAYOUTS[layout]
    write(tmp_path, files | UNUSED)
    assert Code(tmp_path).of_command(command) == sorted(files)


def test_what_is_listed_or_installed_or_shadowed_is_left_out(tmp_path):
    files = {
        "sub/t.py": '"""See unused.py."""\nimport a, b',
        "sub/a.py": "",
        "a.py": "",
        "sub/b/__init__.py": "",
    }
    write(tmp_path, files | UNUSED)
    command = [".venv/bin/python", "sub/t.py", "unused", "/dev/null", "x" * 5000, "\0", "'", "$(", "*"]
    assert Code(tmp_path).of_command(command, [tmp_path / "sub/t.py", tmp_path / "sub/b"]) == ["sub/a.py"]


@pytest.mark.parametrize("seed", range(5))
def test_random_packages_against_python(tmp_path, seed):
    rng = random.Random(seed)
    modules = [f"{package}m{n}" for package in ("", "p.", "p.q.", "r.") for n in range(4)]
    files = {"p/__init__.py": "", "p/q/__init__.py": ""}
    for position, module in enumerate(modules):
        lines = []
        for other in rng.sample(modules[position + 1 :], min(2, len(modules) - position - 1)):
            package, _, name = other.rpartition(".")
            ways = [f"import {other} as x", f"from {other} import VALUE"]
            if package:
                ways.append(f"from {package} import {name}")
            if package and package == module.rpartition(".")[0]:
                ways += [f"from . import {name}", f"from .{name} import VALUE"]
            lines.append(rng.choice(ways))
        files[f"{module.replace('.', '/')}.py"] = "\n".join([*lines, "VALUE = 1"])
    write(tmp_path, files)
    ask = "import m0, sys; print(*(getattr(m, '__file__', '') for m in sys.modules.values()), sep='\\n')"
    loaded = subprocess.check_output([sys.executable, "-c", ask], cwd=tmp_path, text=True).splitlines()
    local = sorted(os.path.relpath(path, tmp_path) for path in loaded if path.startswith(str(tmp_path)))
    assert Code(tmp_path).of_command(["python", "m0.py"]) == local


def test_no_text_breaks_the_search(tmp_path):
    rng = random.Random(0)
    pieces = [
        *"\"'`$(){}\\/*.=#;&| \n\0~[",
        "cd ",
        "-m ",
        "-c ",
        "import ",
        "from ",
        "go.sh",
        "t.py",
        "sys.path",
    ]
    for _ in range(300):
        text = "".join(rng.choices(pieces, k=rng.randint(1, 25)))
        write(tmp_path, {"go.sh": text, "t.py": text})
        assert {"go.sh", "t.py"} <= set(Code(tmp_path).of_command(["sh", "go.sh", "t.py", text]))

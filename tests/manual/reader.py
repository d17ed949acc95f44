"""Follows a page of the manual as its reader would, one fenced block after another.

In the README and the guides every block is followed, and one of no kind below is a fault. On the other pages
only those after `<!-- run -->` are, with their outputs and files, and every command needs that or `run by`.

| Block | What is done |
|---|---|
| sh, python | It is run |
| No language | The last command must have printed it, apart from spacing. `...` stands for any text |
| The same, after `<!-- varies -->` | It depends on the processor: each line must resemble a printed one |
| Any, after a line with a file's name in backticks | It is saved as that file |
| yaml | It must be a part of `study.yaml` |
| Any, after `<!-- run by FILE::TEST -->` | It is left to that test |
"""

import os
import re
import shlex
import subprocess
import sys
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

import yaml
from markdown_it import MarkdownIt

from runspread.cli import main

ROOT = Path(__file__).resolve().parents[2]


class Block(NamedTuple):
    place: str
    language: str
    text: str
    note: str  # the comment before it
    file: str


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def blocks(page):
    lines = page.read_text(encoding="utf-8").split("\n")
    for token in tokens(page):
        if token.type == "fence":
            before = next((line for line in reversed(lines[: token.map[0]]) if line), "")
            note, file = re.fullmatch(r"<!-- (.*) -->", before), re.fullmatch(r"`([\w./-]+)`", before)
            place = f"{page.name}, line {token.map[0] + 1}"
            yield Block(place, token.info, token.content, note[1] if note else "", file[1] if file else "")


def marked(page, note):
    """The blocks with that note, each with the files just before it and the output just after it."""
    chosen, files, previous_note = [], [], ""
    for block in blocks(page):
        if block.note == note:
            chosen += [*files, block]
        elif previous_note == note and not block.language:
            chosen.append(block)
        files = [*files, block] if block.file else []
        previous_note = block.note
    return chosen


def commands(block):
    """For each line, its text and the words of each command in it."""
    for line in filter(str.strip, block.text.replace("\\\n", "").splitlines()):
        lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        parts = [[]]
        for word in lexer:
            if word in ("&&", "||", "|", ";", ">", ">>", "<"):
                parts.append([])
            else:
                parts[-1].append(word)
        yield line, parts


def is_part(part, whole):
    if isinstance(part, dict) and isinstance(whole, dict):
        return all(key in whole and is_part(value, whole[key]) for key, value in part.items())
    return part == whole


def check_output(block, printed):
    fault = f"{block.place} shows\n{block.text}but this was printed:\n{printed}"
    if block.note == "varies":
        shown, lines = (
            [" ".join(re.sub(r"-?\d[\d.e-]*", "0", line).split()) for line in text.splitlines()]
            for text in (block.text, printed)
        )
        assert all(get_close_matches(line, lines, cutoff=0.75) for line in shown if line != "..."), fault
    else:
        pieces = (re.escape(" ".join(piece.split())) for piece in block.text.split("..."))
        assert re.search(rf"(?<!\S){'.*'.join(pieces)}(?!\S)", " ".join(printed.split())), fault


def check_test_exists(block):
    file, test = block.note.removeprefix("run by ").split("::")
    assert f"\ndef {test}(" in (ROOT / file).read_text(encoding="utf-8"), block.place


class Reader:
    """Starts in `folder`, which stands for a clone: it gets the clone's `resources`."""

    def __init__(self, folder, monkeypatch, capfd):
        (folder / "resources").symlink_to(ROOT / "resources")
        monkeypatch.chdir(folder)
        monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        self.capfd, self.printed = capfd, ""

    def type(self, line, parts):
        words, *others = parts
        if words[:1] == ["cd"] and not others:
            os.chdir(words[1])
            return 0
        if words[:1] == ["runspread"] and not others:  # the shell splits it, and this process runs it
            script = f"runspread() {{ printf '%s\\0' \"$@\"; }}; {line}"
            return main(subprocess.check_output(["bash", "-c", script], text=True).split("\0")[:-1])
        return subprocess.run(["bash", "-eo", "pipefail", "-c", line]).returncode

    def follow(self, chosen):
        for block in chosen:
            if block.note.startswith("run by "):
                check_test_exists(block)
                self.printed = ""
            elif block.file:
                Path(block.file).write_text(block.text, encoding="utf-8")
            elif block.language == "sh":
                for line, parts in commands(block):
                    assert self.type(line, parts) == 0, (
                        f"{block.place}: {line}\n{self.capfd.readouterr().err}"
                    )
                self.printed = "".join(reversed(self.capfd.readouterr()))
            elif block.language == "python":
                exec(compile(block.text, block.place, "exec"), {})
                self.printed = self.capfd.readouterr().out
            elif block.language == "yaml":
                study = yaml.safe_load(Path("study.yaml").read_bytes())
                assert is_part(yaml.safe_load(block.text), study), f"{block.place} is not in study.yaml"
            else:
                assert not block.language, f"{block.place}: no test runs a block of {block.language}"
                check_output(block, self.printed)

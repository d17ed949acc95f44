"""Text as LaTeX and Markdown, and tables of it. A user's text stays text in each."""

import re
import unicodedata
from dataclasses import dataclass, field, replace

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]+")
_LATEX = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after \\, a bracket or a star would be read as its argument
    "]": "{]}",
    "*": "{*}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "±": r"$\pm$",
    "×": r"$\times$",
    "−": "$-$",
    "†": r"\dag{}",
    "‡": r"\ddag{}",
    "↓": r"$\downarrow$",
    "–": "--",
    "—": "---",
    "‘": "`",
    "’": "'",
    "“": "``",
    "”": "''",
    "…": r"\dots{}",
    "\u00a0": "~",
}
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau phi chi psi "
    "omega"
)
_LATEX |= {
    letter: f"$\\{name}$" for letter, name in zip("αβγδεζηθικλμνξπρστφχψω", _GREEK.split(), strict=True)
}
_ACCENTS = set("\u0300\u0301\u0302\u0303\u0307\u0308\u030a\u030c\u0327")


def one_line(text: str) -> str:
    return _CONTROL.sub(" ", text)


def _latex_character(character: str) -> str:
    if character in _LATEX or character.isascii():
        return _LATEX.get(character, character)
    base, *marks = list(unicodedata.normalize("NFD", character))
    if character in "ßøØæÆœŒłŁ" or (ord(character) < 0x17F and base.isascii() and set(marks) <= _ACCENTS):
        return character
    # pdfLaTeX stops at a character that it has no font for. XeLaTeX and LuaLaTeX take any.
    return rf"\ifdefined\Umathchar {character}\else{{[}}U+{ord(character):04X}{{]}}\fi{{}}"


def latex(text: str) -> str:
    plain = unicodedata.normalize("NFC", one_line(text))
    pieces = (
        "-{}" if character == "-" == following else _latex_character(character)
        for character, following in zip(plain, plain[1:] + " ", strict=False)
    )
    return re.sub(r"(,(?=[^\s\d])|\\textbar\{\})", r"\1\\allowbreak{}", "".join(pieces))


def minus(text: str) -> str:
    """A number's hyphen as a minus sign."""
    return re.sub(r"(?<![\w.-])-(?=\d)", "−", text)


def markdown(text: str) -> str:
    escaped = re.sub(r"([\\`*_\[\]|~$#])", r"\\\1", one_line(text))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


@dataclass(frozen=True)
class Grid:
    """A table of plain text. ``align`` has a letter for each column: l, r, or p for text that may wrap."""

    caption: str
    header: list[str]
    rows: list[list[str]]
    align: str
    styles: dict[tuple[int, int], str] = field(default_factory=dict)
    """By row and column: best, or tied with it."""
    label: str = ""

    def without_empty_columns(self) -> "Grid":
        """For a table that has no styles."""
        used = [n for n in range(len(self.header)) if any(row[n] for row in self.rows)]
        header, *rows = ([row[n] for n in used] for row in (self.header, *self.rows))
        return replace(self, header=header, rows=rows, align="".join(self.align[n] for n in used))

    def markdown(self) -> str:
        rule = "|" + "|".join("--:" if kind == "r" else ":--" for kind in self.align) + "|"
        cells = [list(map(markdown, row)) for row in (self.header, *self.rows)]
        for (row, column), style in self.styles.items():
            first, *rest = cells[row + 1][column].split(" ")
            cells[row + 1][column] = " ".join(
                [f"**{first}**" if style == "best" else f"<u>{first}</u>", *rest]
            )
        lines = ["| " + " | ".join(row) + " |" for row in cells]
        return "\n".join([markdown(self.caption), "", lines[0], rule, *lines[1:]]) + "\n"

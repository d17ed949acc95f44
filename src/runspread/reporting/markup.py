"""Tables and text as LaTeX, Markdown and CSV. A user's text stays text in each."""

import re
import unicodedata
from dataclasses import dataclass

_ROWS_PER_FLOAT = 32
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
    return re.sub(r",(?=[^\s\d])", r",\\allowbreak{}", "".join(pieces))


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

    def _columns(self) -> str:
        widths = [max(map(len, column)) for column in zip(self.header, *self.rows, strict=True)]
        if sum(widths) <= 85 or "p" not in self.align:
            return self.align.replace("p", "l")
        fixed = sum(width + 2 for width, kind in zip(widths, self.align, strict=True) if kind != "p")
        room = max(0.3, 1 - fixed / 95) - 0.03 * self.align.count("p")
        weights = [min(width, 60) * (kind == "p") for width, kind in zip(widths, self.align, strict=True)]
        return "".join(
            rf"p{{{room * weight / sum(weights):.2f}\linewidth}}" if weight else kind
            for weight, kind in zip(weights, self.align, strict=True)
        )

    def latex(self) -> str:
        def line(cells: list[str]) -> str:
            shown = (
                latex(re.sub(r"(?<![\w.])-(?=\d)", "−", cell) if kind == "r" else cell)
                for cell, kind in zip(cells, self.align, strict=True)
            )
            return " & ".join(shown) + r" \\"

        floats = []
        for start in range(0, len(self.rows), _ROWS_PER_FLOAT):
            lines = [r"\begin{table*}[tp]", r"\centering\small", rf"\begin{{tabular}}{{{self._columns()}}}"]
            lines += [r"\toprule", line(self.header), r"\midrule"]
            lines += [
                *map(line, self.rows[start : start + _ROWS_PER_FLOAT]),
                r"\bottomrule",
                r"\end{tabular}",
            ]
            lines += [rf"\caption{{{'Continued. ' * bool(start)}{latex(self.caption)}}}", r"\end{table*}"]
            floats.append("\n".join(lines) + "\n")
        return "\n".join(floats)

    def markdown(self) -> str:
        rule = "|" + "|".join("--:" if kind == "r" else ":--" for kind in self.align) + "|"
        lines = ["| " + " | ".join(map(markdown, row)) + " |" for row in (self.header, *self.rows)]
        return "\n".join([markdown(self.caption), "", lines[0], rule, *lines[1:]]) + "\n"

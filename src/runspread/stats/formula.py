"""Model formulas in lme4's notation.

Every column name is replaced by a plain alias before formulaic sees the formula, and every other token must
be one of the operators. So nothing that a user writes is ever evaluated as Python.
"""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn

from ..errors import InputError

_NAME = r"`[^`]+`|(?:[^\W\d]|\.[^\W\d])[\w.]*"
_TOKEN = re.compile(rf"\s*({_NAME}|\d[\w.]*|\|\||\*\*|%\w*%|\S)")
_AS_CATEGORY = ("factor", "as.factor", "C")
_MAX_TOKENS, _MAX_VARIABLES = 300, 12


class Variable(NamedTuple):
    column: str
    label: str
    """As lme4 prints it: the column, or ``factor(column)``."""

    @property
    def forced_category(self) -> bool:
        return self.label != self.column


class RandomTerm(NamedTuple):
    group: tuple[str, ...]
    """The columns whose combinations are its levels."""
    effects: str
    """What varies by group, written as the fixed part is. These effects are correlated."""


@dataclass(frozen=True)
class Formula:
    response: str
    fixed: str
    """The fixed part, with ``v0``, ``v1``, ... standing for ``variables``."""
    variables: tuple[Variable, ...]
    random: tuple[RandomTerm, ...]

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([self.response, *(v.column for v in self.variables), *self.groupings]))

    @property
    def groupings(self) -> list[str]:
        return [column for term in self.random for column in term.group]


def _is_name(token: str) -> bool:
    return re.fullmatch(_NAME, token) is not None


def expand(terms: str) -> Any:
    """formulaic's reading of a sum of terms, written in aliases."""
    import formulaic.errors

    try:
        return formulaic.Formula(terms)
    except (formulaic.errors.FormulaicError, TypeError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"The formula's terms cannot be expanded ({reason}). Write out each one.") from None


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.variables: list[Variable] = []
        self.random: list[RandomTerm] = []

    def refuse(self, reason: str) -> NoReturn:
        raise InputError(f"Formula '{self.text[:200]}': {reason}")

    def summands(self, tokens: list[str]) -> list[tuple[str, list[str]]]:
        parts: list[tuple[str, list[str]]] = [("+", [])]
        depth = 0
        for token in tokens:
            depth += (token == "(") - (token == ")")
            if depth < 0:
                break
            if depth == 0 and token in ("+", "-"):
                parts.append((token, []))
            else:
                parts[-1][1].append(token)
        if depth:
            self.refuse("its parentheses do not match.")
        parts = parts[1:] if len(parts) > 1 and not parts[0][1] else parts
        if not all(part for _, part in parts):
            self.refuse("a term is missing after '~', '+' or '-'.")
        return parts

    def limit_crossing(self, tokens: list[str]) -> None:
        if len(self.variables) > _MAX_VARIABLES and {"*", "^"} & set(tokens):
            self.refuse(f"crossing with '*' or '^' is limited to {_MAX_VARIABLES} variables. Use ':'.")

    def effects(self, tokens: list[str], apart: bool) -> list[str]:
        """As in lme4, `||` gives each term a variance of its own, with no correlation between terms."""
        text = "1" + "".join(f" {sign} {self.fixed_term(part)}" for sign, part in self.summands(tokens))
        self.limit_crossing(tokens)
        if not apart:
            return [text if set(text) - set("1+ ") else "1"]
        return ["1" if term == "1" else f"0 + {term}" for term in map(str, expand(text))]

    def random_term(self, sign: str, tokens: list[str]) -> None:
        shown = "".join(tokens)
        bars = [place for place, token in enumerate(tokens) if token in ("|", "||")]
        if sign != "+" or (tokens[0], tokens[-1]) != ("(", ")") or len(bars) > 1 or bars[0] < 2:
            self.refuse(f"write each random term in its own parentheses, as + (1|group), not {shown}.")
        effects = self.effects(tokens[1 : bars[0]], tokens[bars[0]] == "||")
        if not effects:
            self.refuse(f"{shown} has nothing that varies. Use (1|group) or (1 + x|group).")
        names, operators = tokens[bars[0] + 1 : -1 : 2], tokens[bars[0] + 2 : -1 : 2]
        if len(names) != len(operators) + 1 or not all(map(_is_name, names)) or set(operators) - {":", "/"}:
            self.refuse(f"the grouping in {shown} is not supported. Use (1|a), (1|a:b) or (1|a/b).")
        outer: tuple[str, ...] = ()
        inner: tuple[str, ...] = ()
        for name, after in zip(names, [*operators, "/"], strict=True):
            inner += (name.strip("`"),)
            if after == "/":
                outer, inner = tuple(dict.fromkeys(inner + outer)), ()  # lme4 calls a/b's inner term b:a
                known = [term.effects for term in self.random if set(term.group) == set(outer)]
                self.random += [RandomTerm(outer, own) for own in effects if own not in known]

    def alias(self, variable: Variable) -> str:
        if variable not in self.variables:
            self.variables.append(variable)
        return f"v{self.variables.index(variable)}"

    def fixed_term(self, tokens: list[str]) -> str:
        if tokens in (["0"], ["1"]):
            return tokens[0]
        pieces: list[str] = []
        while tokens:
            token, *tokens = tokens
            if _is_name(token) and tokens[:1] == ["("]:
                if token not in _AS_CATEGORY or tokens[2:3] != [")"] or not _is_name(tokens[1]):
                    self.refuse(
                        f"the function {token}() is not supported here. Only factor(column) is. "
                        "Compute the value as a column of the table."
                    )
                column, tokens = tokens[1].strip("`"), tokens[3:]
                piece = self.alias(Variable(column, f"{token}({column})"))
            elif _is_name(token):
                piece = self.alias(Variable(token.strip("`"), token.strip("`")))
            elif token in tuple("+-*:/^()") or (pieces[-1:] == ["^"] and token in tuple("1234")):
                piece = token
            else:
                self.refuse(
                    f"'{token}' is not supported. Use column names with + - * : / ^ and parentheses, and "
                    "put `backticks` round a name with other characters."
                )
            if "^" in pieces[-1:] and not piece.isdigit():
                self.refuse("'^' takes a number from 1 to 4, as in (a + b + c)^2.")
            ends = bool(pieces) and (pieces[-1] == ")" or pieces[-1].isalnum())
            if ends == (piece == "(" or piece.isalnum()):
                self.refuse(f"a name or an operator is missing before '{token}'.")
            pieces.append(piece)
        if not (pieces[-1] == ")" or pieces[-1].isalnum()):
            self.refuse(f"a name is missing after '{pieces[-1]}'.")
        return " ".join(pieces)

    def parse(self) -> Formula:
        tokens = _TOKEN.findall(self.text)
        if len(tokens) > _MAX_TOKENS:
            self.refuse(f"it has more than {_MAX_TOKENS} names and operators.")
        if tokens.count("~") != 1:
            self.refuse("it needs one '~', as in 'score ~ system + (1|item) + (1|run)'.")
        if tokens.index("~") != 1 or not _is_name(tokens[0]):
            self.refuse(
                f"the response must be one column, not '{self.text.split('~')[0].strip()}'. Compute it as a "
                "column of the table, and put `backticks` round a name with spaces."
            )
        fixed = "1"
        for sign, part in self.summands(tokens[2:]):
            if "|" in part or "||" in part:
                self.random_term(sign, part)
            else:
                fixed += f" {sign} {self.fixed_term(part)}"
        self.limit_crossing(tokens)
        formula = Formula(tokens[0].strip("`"), fixed, tuple(self.variables), tuple(self.random))
        if formula.response in [v.column for v in self.variables] + formula.groupings:
            self.refuse(f"'{formula.response}' stands on both sides of '~'.")
        return formula


def parse_formula(text: str) -> Formula:
    return _Parser(text).parse()

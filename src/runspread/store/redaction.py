"""Takes secrets and private folders out of what is shared.

A secret is known by the name that it is given under, by its place in a URL or a header, or by its shape. Once
seen, it is also looked for where nothing marks it. Each gets a stand-in of its own, REDACTED, REDACTED2 and
so on, so that labels which differed still differ.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from ..errors import InputError
from ..system.locations import worker_module
from .files import RESULTS

_secrets = worker_module("_secrets")
_is_secret: Callable[[str, str], bool] = lru_cache(4096)(_secrets.is_secret)
_is_stand_in: Callable[[str], bool] = _secrets.is_stand_in
_looks_random: Callable[[str], bool] = _secrets.looks_random

_NAME = r"(?<![\w.-])(?P<name>[\w.-]{2,80})"
_VALUE = (
    r"""(?:\\?"(?P<double>[^"\n]*?)\\?"|'(?P<single>[^'\n]*)'"""
    r"""|(?P<bare>\$?\{\w+\}|[^\s"'&,;()\[\]{}\\]+))"""
)
# The values are in lookaheads, since one can hold a further name, as in --db=host?password=x.
_ASSIGNED = re.compile(rf"""{_NAME}(?=\\?["']?[ \t]*[=:][ \t]*(?:(?i:bearer|basic|token) +)?{_VALUE})""")
_FLAGGED = re.compile(rf"""(?<![\w-])(?P<name>--?[A-Za-z][\w.-]{{1,80}})(?=["']?,?[ \t]+(?!--){_VALUE})""")
_MENTIONED = re.compile(rf"{_NAME}(?=(?: is| was)? {_VALUE})")
_SCHEME = re.compile(r"(?i:bearer|basic|token) +")
_PLACES = (
    _secrets.URL_PASSWORD,
    re.compile(r"""(?<![\w-])(?:-u|--user|--proxy-user)(?:=|["']?,? +)["']?[\w.@-]*:([^\s"',\]]+)"""),
    re.compile(r"""(?i)\bcookie: *([^\n"']+)"""),
    re.compile(r"""(?i)[?&](?:x-\w+-)?signature=([^\s&"']+)"""),
    re.compile(r"(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/([\w/-]+)"),
    re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY-----([^-]+)"),
    re.compile(
        r"(?<![A-Za-z0-9])((?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|dapi[0-9a-f]{32}"
        r"|(?<![_-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)"
    ),
)
_PLACES_IF_RANDOM = (
    re.compile(r"://([^\s/:@'\"]+)(?::[^\s/@'\"]*)?@"),
    re.compile(r"(?i)\bbearer +([\w.~+/=-]+)"),
)
_PREFIXED = re.compile(
    r"(?<![A-Za-z0-9])(?:(?:sk|xai|pplx|nvapi|glpat|xox[a-z]|pypi|tvly)-"
    r"|(?:hf|gh[pousr]|github_pat|gsk|r8|sk_live|sk_test|wandb_v1|api_org)_)[A-Za-z0-9_-]{8,}"
)
_PATH_START = r"(?:(?<![\w./~-])|(?<=://)|(?<=:///)|(?<=-[A-Z]))"
_PATH_END = r"(?![\w-]|\.\w)"
_ANY_HOME = re.compile(rf"{_PATH_START}(?:/[\w.-]+){{0,3}}?/(?:home\d*|Users)/[\w@-]+(?:\.[\w@-]+)*")
_MOST_LEVELS = 200
_MESSAGES = ("cause", "failed", "message", "skipped", "warnings")  # the fields that can quote a log
_NO_SETTINGS = ("checksums", "code", "contents", "pins", "versions")  # whose keys are files and packages


def _named_values(pattern: re.Pattern[str], text: str) -> Iterator[tuple[str, int, int]]:
    """Each name, with the start and the end of its value."""
    for match in pattern.finditer(text):
        group = next(group for group in ("double", "single", "bare") if match[group] is not None)
        start, end = match.span(group)
        scheme = _SCHEME.match(text, start, end)
        yield match["name"], scheme.end() if scheme else start, end


def _is_key(word: str) -> bool:
    """For a word with the prefix of some service's keys, which labels such as sk-en and hf_base have too."""
    return bool(re.search("[A-Za-z0-9]{16}", word)) or (word != word.lower() and _looks_random(word))


def _secret_spans(text: str) -> Iterator[tuple[int, int]]:
    for pattern in (_ASSIGNED, _FLAGGED):
        for name, start, end in _named_values(pattern, text):
            if _is_secret(name, text[start:end]):
                yield start, end
    for pattern in _PLACES:
        yield from (match.span(1) for match in pattern.finditer(text) if not _is_stand_in(match[1]))
    for pattern in _PLACES_IF_RANDOM:
        for match in pattern.finditer(text):
            if _looks_random(match[1]) and not _is_stand_in(match[1]):
                yield match.span(1)
    yield from (match.span() for match in _PREFIXED.finditer(text) if _is_key(match[0]))


def _is_distinctive(secret: str) -> bool:
    """Whether it would not occur by chance, as a short word or a number would."""
    if re.fullmatch(r"[-+.\d]+", secret):
        return False
    return len(secret) >= (12 if secret.isalpha() and secret[1:].islower() else 6)


def _any_of(secrets: Iterable[str]) -> re.Pattern[str]:
    """A short one counts only as a whole word."""
    patterns = [
        re.escape(secret) if len(secret) >= 12 else rf"(?<![A-Za-z0-9]){re.escape(secret)}(?![A-Za-z0-9])"
        for secret in sorted(secrets, key=len, reverse=True)
    ]
    return re.compile("|".join(patterns) or "(?!)")


def _numbered(stand_ins: dict[str, str], hidden: str, word: str) -> str:
    return stand_ins.setdefault(hidden, f"{word}{len(stand_ins) + 1}" if stand_ins else word)


class Redactor:
    """One serves a whole page, archive or export, so that a secret has the same stand-in throughout.

    The user's home folder becomes `~`, another's `~user`, and each of `folders` becomes `.`.
    """

    def __init__(self, folders: Iterable[str | Path] = ()) -> None:
        home = os.path.expanduser("~")
        named = dict.fromkeys(map(str, folders), ".") | dict.fromkeys([home, os.path.realpath(home)], "~")
        self._folders = {path.rstrip("/"): name for path, name in named.items() if re.match("/.", path)}
        longest_first = "|".join(map(re.escape, sorted(self._folders, key=len, reverse=True))) or "(?!)"
        self._folder_pattern = re.compile(f"{_PATH_START}(?:{longest_first}){_PATH_END}")
        self._stand_ins: dict[str, str] = {}
        self._homes: dict[str, str] = {}
        self._seen: set[str] = set()
        self._distinctive: set[str] = set()
        self._secret_options: set[str] = set()
        self._patterns: dict[bool, re.Pattern[str]] = {}
        self._done: dict[str, str] = {}
        for secret in _secrets.in_environment():
            self._note(secret)

    def _note(self, secret: str, distinctive: bool = False) -> None:
        if secret in self._seen and not distinctive:
            return
        parts = filter(_looks_random, re.split(r"[\s;=:]+", secret))  # as of a cookie, or of USER:PASSWORD
        for spelling in {secret, unquote(secret), quote(secret, safe="", errors="replace"), *parts}:
            self._seen.add(spelling)
            if distinctive or _is_distinctive(spelling):
                self._distinctive.add(spelling)
        self._patterns.clear()
        self._done.clear()

    def _hide(self, secret: str) -> str:
        self._note(secret)
        return _numbered(self._stand_ins, secret, "REDACTED")

    def _without_spans(self, text: str, spans: Iterable[tuple[int, int]]) -> str:
        parts, reached = [], 0
        for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
            if start >= reached:
                parts += [text[reached:start], self._hide(text[start:end])]
            reached = max(reached, end)
        return "".join([*parts, text[reached:]])

    def _without_seen(self, text: str, words_too: bool) -> str:
        if words_too not in self._patterns:
            words = {secret for secret in self._seen if len(secret) >= 4 and words_too}
            self._patterns[words_too] = _any_of(self._distinctive | words)
        return self._patterns[words_too].sub(lambda match: self._hide(match[0]), text)

    def data(self, text: str) -> str:
        """For sentences, which may speak of passwords: only what is known to be secret or private goes."""
        if self._distinctive:
            text = self._without_seen(text, words_too=False)
        if any(folder in text for folder in self._folders):
            text = self._folder_pattern.sub(lambda match: self._folders[match[0]], text)
        return text

    def text(self, text: str) -> str:
        """For a label, a setting or a command."""
        if text not in self._done:
            # What is known goes first, since the end of a value can only be guessed from the text.
            redacted = self.data(text)
            redacted = self.data(self._without_spans(redacted, _secret_spans(redacted)))
            self._done[text] = _ANY_HOME.sub(lambda home: _numbered(self._homes, home[0], "~user"), redacted)
        return self._done[text]

    def message(self, text: str) -> str:
        """For a log, a warning or a failure's cause, which can repeat a secret in any words."""
        text = self.text(text)
        mentions = [
            (start, end)
            for name, start, end in _named_values(_MENTIONED, text)
            if _looks_random(text[start:end]) and _is_secret(name, text[start:end])
        ]
        return self._without_seen(self._without_spans(text, mentions), words_too=True)

    def labels(self, name: str, labels: Iterable[str]) -> dict[str, str]:
        """The shared form of each level of a factor or a column. Numbers stay as they are."""
        shared = {label: label for label in labels}
        texts = [label for label in shared if not re.fullmatch(r"[-+.\deE]+", label)]
        if len(texts) > _MOST_LEVELS:  # test items, even if their column is called `key` or `token`
            name, texts = "", [text for text in texts if " " not in text]
        for label in texts:
            if self._is_named_secret(name, label):
                self._note(label, distinctive=True)
            shared[label] = self.value(label, name)
        first: dict[str, str] = {}
        for label, redacted in shared.items():
            if first.setdefault(redacted, label) != label:
                raise InputError(
                    f"Two levels of '{name}' are both '{redacted}' once private folders and secrets are "
                    "taken out. Give them labels that differ in something else."
                )
        return shared

    def learn(self, values: Iterable[Any]) -> None:
        """Notes the secrets in settings, so that they are also found in what comes before them."""
        values = list(values)
        for _ in range(2):  # a command can show that an option is secret after the option was passed
            for value in values:
                self.value(value)

    def value(self, value: Any, name: str = "") -> Any:
        """For anything that JSON or YAML can hold. `name` is the key that it stands under."""
        if isinstance(value, dict):
            return self._mapping(value, name)
        if isinstance(value, list):
            return value if set(map(type, value)) <= {int, float} else self._words(value, name)
        if isinstance(value, bool) or not isinstance(value, str | int):
            return value
        if self._is_named_secret(name, str(value)):
            scheme = _SCHEME.match(secret := str(value))
            return scheme[0] + self.value(secret[scheme.end() :], name) if scheme else self._hide(secret)
        if isinstance(value, int) or re.fullmatch(rf"{RESULTS}/[\w./-]+", value):
            return value
        return self.message(value) if name in _MESSAGES else self.text(value)

    def _is_named_secret(self, name: str, value: str) -> bool:
        if name in self._secret_options:
            return not _is_stand_in(value)
        return bool(name) and _is_secret(name.rpartition("options.")[2], value)

    def _mapping(self, mapping: dict[Any, Any], name: str) -> dict[Any, Any]:
        if isinstance(mapping.get("levels"), list):
            self._note_levels(mapping, name)
        if name == "failed":  # each run's cause
            return {key: self.value(item, name) for key, item in mapping.items()}
        if name in _NO_SETTINGS:
            return {self.value(key): self.value(item) for key, item in mapping.items()}
        prefix = "options." if name == "options" else ""
        return {self.value(key): self.value(item, f"{prefix}{key}") for key, item in mapping.items()}

    def _note_levels(self, factor: dict[Any, Any], name: str) -> None:
        """A factor's listed levels are both the values of a setting and labels, which occur everywhere."""
        settings = factor.get("settings") or [factor.get("setting") or name]
        for level in map(str, factor["levels"]):
            is_value = level in self._seen or "settings" not in factor
            if is_value and not level.isdigit() and any(self._is_named_secret(s, level) for s in settings):
                self._note(level, distinctive=True)

    def _words(self, words: list[Any], name: str) -> list[Any]:
        """A list may be a command, where a flag names the word after it, or the rest of its own."""
        shared, flag = [], ""
        for word in words:
            if isinstance(word, str):
                self._note_placeholders(f"{flag} {word}")
            assigned = re.fullmatch(r"([\w.-]+)=(.+)", word) if isinstance(word, str) else None
            if assigned and _is_secret(assigned[1], assigned[2]):
                shared.append(f"{assigned[1]}={self._hide(assigned[2])}")
            elif flag in ("-u", "--user") and isinstance(word, str):
                shared.append(self.text(f"{flag} {word}").removeprefix(f"{flag} "))
            else:
                shared.append(self.value(word, flag if flag and not str(word).startswith("--") else name))
            flag = word if isinstance(word, str) and re.fullmatch(r"--?[A-Za-z][\w.-]*", word) else ""
        return shared

    def _note_placeholders(self, text: str) -> None:
        """An option is secret, whatever its name, if the command puts it where a secret stands."""
        for option in re.findall(r"(?<![{$])\{(\w+)\}", text):
            filled = text.replace(f"{{{option}}}", "abcdefg")
            if any(filled[start:end] == "abcdefg" for start, end in _secret_spans(filled)):
                self._secret_options.add(f"options.{option}")

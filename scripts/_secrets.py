"""Which named values are secrets, and keeping those of the environment out of a run's log.

Only the job has its environment, so what it echoes has to be masked there. The package judges settings with
this same file, which also runs on Python 2.7.
"""

import io
import os
import re

MYPY = False
if MYPY:
    from typing import List, Set  # noqa: F401

_BLOCK_BYTES = 1 << 20
# A name is matched as its words in lower case, with spaces between them.
_ALWAYS = (
    r"(password|passwd|passphrase|secret|apikey|apitoken|authtoken|accesstoken|credentials?|authorization"
    r"|\b(api|access|secret|private|licen[cs]e|subscription|account|app|auth|master|signing|encryption"
    r"|openai|anthropic|wandb|comet|deepl|hf) ?keys?|\b(db|user|admin|smtp|ftp|proxy|mysql) pass"
    r"|\b(api|access|auth|bearer|refresh|session|hf|hub|github) token|\bpwd?|\bcookie)"
)
_SECRET = re.compile(_ALWAYS + "$")
_MAYBE_SECRET = re.compile(_ALWAYS + r"\b|\b(keys?|pass|auth|pat|bearer|sig)$|\btoken (prod|dev|for)\b")
_ABOUT_A_SECRET = re.compile(r"\b(file|path|dir|env|var|name|id|length|type|url)$|^(no|ask) ")
_TOKEN_OF_TEXT = re.compile(
    r"\b(bos|eos|pad|unk|sep|cls|mask|start|end|stop|special|first|last|next|max|min|per|by|new|f1|sub|word"
    r"|lang|language|source|target|src|tgt|prefix|suffix|blank|padding|unknown|separator|delimiter"
    r"|pooling) ?token$"
)
_STAND_IN = re.compile(
    r"(true|false|yes|no|on|off|none|null|empty|dummy|default|[01]?)$"
    r"|REDACTED\d*$|\*+$|<[^<>]*>$|\[[A-Z_]+\]$|\{\w+\}$",
    re.IGNORECASE,
)
_VARIABLE = re.compile(r"\$\{\w+\}$|\$[A-Z_][A-Z0-9_]*$")
_WORD = r"[A-Za-z]{1,15}\d{0,2}"
_ORDINARY = re.compile(r"[_./~]*%s([ _./@,-]+(%s|\d{1,2}))*[_/]*$|[-+.\d]+([eE][-+]?\d+)?$" % (_WORD, _WORD))
URL_PASSWORD = re.compile(r"://[^\s/:@'\"]*:(?!\d+/)((?:(?!://)[^\s'\"@])*(?:@[^\s'\"@/]*)*)@")


def is_stand_in(value):
    # type: (str) -> bool
    """Whether it is a switch, a placeholder, a variable's name or a mask, where a secret could stand."""
    return bool(_STAND_IN.match(value) or _VARIABLE.match(value))


def looks_random(value):
    # type: (str) -> bool
    """Whether it is neither a number nor made of words, as `question_id` and `rouge1` are."""
    return len(value) >= 8 and not re.search(r"\s", value) and not _ORDINARY.match(value)


def is_secret(name, value):
    # type: (str, str) -> bool
    """A name such as `password` settles it. One such as `key` needs a value that looks random."""
    spaced = re.sub(r"([a-z])([A-Z])", r"\1 \2", name).lower()
    words = re.sub(r"[^a-z0-9]+", " ", spaced).strip().rstrip(" 0123456789")
    if _ABOUT_A_SECRET.search(words) or is_stand_in(value):
        return False
    if _SECRET.search(words):
        return not (words == "pwd" and value.startswith("/"))  # the shell's working folder
    if words == "pass" and re.search(r"[A-Za-z]\d\d", value):
        return True
    if words.endswith("token"):
        is_word_or_number = len(value) < 4 or re.match(r"([a-z]{4,5}|\d{4,5}|\d*\.\d+)$", value)
        return not is_word_or_number and not _TOKEN_OF_TEXT.search(words)
    return bool(_MAYBE_SECRET.search(words)) and looks_random(value)


def in_environment():
    # type: () -> List[str]
    """The secrets that this process's variables hold, longest first. A short one would match by chance."""
    secrets = set()  # type: Set[str]
    for name, value in os.environ.items():
        secrets.update([value] if is_secret(name, value) else URL_PASSWORD.findall(value))
    return sorted((secret for secret in secrets if len(secret) >= 6), key=lambda text: (-len(text), text))


def masked(message):
    # type: (str) -> str
    for secret in in_environment():
        if isinstance(secret, type(message)) or re.match(r"[ -~]*$", secret):  # Python 2 mixes only ASCII
            message = message.replace(secret, "*" * len(secret))
    return message


def mask_log(path):
    # type: (str) -> None
    """In place, so that it needs no room on the disk, and a process that has the log open can write on."""
    secrets = in_environment()
    if not secrets or not os.path.exists(path):
        return
    as_bytes = getattr(os, "fsencode", lambda text: text)  # on Python 2 they are bytes already
    pattern = re.compile(b"|".join(re.escape(as_bytes(secret)) for secret in secrets))
    with io.open(path, "r+b") as stream:
        for start in range(0, os.path.getsize(path), _BLOCK_BYTES):
            stream.seek(start)
            block = stream.read(2 * _BLOCK_BYTES)  # a secret can lie across the block's end
            for match in pattern.finditer(block):
                stream.seek(start + match.start())
                stream.write(b"*" * len(match.group()))

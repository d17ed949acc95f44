"""sacreBLEU's own signatures (Post 2018): read as a metric, and written beside ours."""

import re
from collections.abc import Mapping

from ...errors import InputError
from ..base import Metric, installed_version
from ..options import split_spec
from ..tokens.tokenisers import SACREBLEU_TOKENISERS

_MARK = re.compile(r"(?:^|[|:= ])(?:nrefs|#|case|c):\w+\||\+(?:case|c|numchars|n)\.\w+\+")
_SHORT = {"#": "nrefs", "numrefs": "nrefs", "c": "case", "e": "eff", "v": "version", "nr": "norm"}
_SHORT |= {"pn": "punct", "as": "asian", "n": "nc", "numchars": "nc"}
# These name the data or a significance test, and set nothing.
_IDLE = {"test", "t", "lang", "l", "subset", "S", "origlang", "o", "bs", "ar", "rs", "seed"}
_CASES = {"lc": "true", "mixed": "false"}
_SMOOTHING = {"exp": "exp", "none": "none", "floor": "floor[0.10]", "add-k": "add-k[1.00]"}
_MECAB = {"ja-mecab": "ja-mecab-0.996-IPA", "ko-mecab": "ko-mecab-0.996/ko-0.9.2-KO"}
_OPTIONS = {
    "bleu": {"eff": "effective-order", "tok": "tokeniser", "smooth": "smoothing"},
    "chrf": {"nc": "char-order", "nw": "word-order"},
    "ter": {"norm": "normalise", "punct": "punctuation", "asian": "asian"},
}
_ONLY: dict[str, dict[str, tuple[str, ...]]] = {
    "chrf": {"eff": ("yes",), "space": ("no", "false")},
    "ter": {"tok": ("tercom",)},
}


def is_signature(spec: str) -> bool:
    return bool(_MARK.search(spec))


def _fields(spec: str) -> tuple[str, dict[str, str]]:
    """The metric's heading, if it is there, and the keys at full length. A score after them is dropped."""
    heading, text = re.fullmatch(  # type: ignore[union-attr]
        r"\s*(?:(bleu|chrf\d?\+*|ter)\s*[|+:=]\s*)?(\S*).*", spec, re.IGNORECASE | re.DOTALL
    ).groups("")
    pairs = (item.partition(":" if "|" in text else ".") for item in re.split("[|+]", text))
    return heading.lower(), {_SHORT.get(key, key): value for key, _, value in pairs}


def _name(heading: str, fields: Mapping[str, str]) -> str:
    if heading.startswith("chrf") or "nc" in fields:
        return "chrf"
    return "ter" if heading == "ter" or "tercom" in fields.values() else "bleu"


def read(spec: str) -> tuple[str, dict[str, str]]:
    """Our name and options, from the long or the short form of sacreBLEU 2, or from that of sacreBLEU 1."""
    heading, fields = _fields(spec)
    name = _name(heading, fields)
    given = {"beta": heading[4]} if heading[4:5].isdigit() else {}
    given["empty-references"] = "skip" if fields.get("nrefs") == "var" else "keep"
    for key, value in fields.items():
        key = {"s": "smooth" if name == "bleu" else "space"}.get(key, key)
        if key in _OPTIONS[name]:
            ours = {theirs: own for own, theirs in (_SMOOTHING | _MECAB).items()} | {"spm": "flores101"}
            given[_OPTIONS[name][key]] = ours.get(value, value)
        elif key == "case" and value in _CASES:
            given["lowercase"] = _CASES[value]
        elif key in ("nrefs", "version"):
            given |= {"refs" if key == "nrefs" else "sacrebleu": value} if value != "var" else {}
        elif key not in _IDLE and value.lower() not in _ONLY.get(name, {}).get(key, ()):
            raise InputError(
                f"Metric '{spec}': runspread has no '{key}:{value}' for {name}. Correct it, or score with "
                "sacreBLEU and give its table."
            )
    return name, given


def _own_fields(metric: Metric) -> dict[str, object] | None:
    own = metric.settings
    if metric.name in ("chrf", "chrf++"):
        return {"eff": True, "nc": own["char-order"], "nw": own["word-order"], "space": False}
    if metric.name == "ter":
        return {"tok": "tercom", **{theirs: own[ours] for theirs, ours in _OPTIONS["ter"].items()}}
    if metric.name != "bleu" or (own["order"], own["average"], own["brackets"]) != (4, "corpus", "keep"):
        return None
    if own["tokeniser"] not in (*SACREBLEU_TOKENISERS, "none"):
        return None
    tokeniser = (_MECAB | {"spbleu-1k": "spBLEU-1K"}).get(own["tokeniser"], own["tokeniser"])
    return {"eff": own["effective-order"], "tok": tokeniser, "smooth": _SMOOTHING[own["smoothing"]]}


def written(scored: Metric, signature: str) -> str | None:
    """From a metric and our signature of its score. None where sacreBLEU would not give that score."""
    if (fields := _own_fields(scored)) is None or scored.settings["steps"]:  # analogy has no steps
        return None
    record = split_spec(signature)[1]
    if "scorer" in record or "refs" not in record:
        return None
    fields = {
        "nrefs": record["refs"],
        "case": "lc" if scored.settings["lowercase"] else "mixed",
        **{key: ("no", "yes")[value] if isinstance(value, bool) else value for key, value in fields.items()},
        "version": record.get("sacrebleu") or installed_version("sacrebleu"),
    }
    beta = scored.settings.get("beta", 2)  # which sacreBLEU shows in the heading alone
    text = "|".join(f"{key}:{value}" for key, value in fields.items())
    return text if beta == 2 else f"chrF{beta}|{text}"

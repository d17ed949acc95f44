"""The methods paragraph, with its citations."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..analysis.comparison import Comparison
from ..analysis.results import Block
from ..design.design import Design
from ..metrics.overlap.sacre_signatures import written
from ..stats.pairs import Pair
from ..store.study import StoredStudy
from ..store.tuning import budgets
from ..system.version import __version__
from ..text.languages import Languages
from ..text.lines import count
from . import markup
from .grids import digits, interval, mean_and_sd, number
from .names import listed, metric_name, place_name, unit_of
from .numbers import p_is, percent_level
from .words.tests import scope, test_described

_MAX_STATED = 3


class Cite(NamedTuple):
    key: str
    text: str


Prose = list[str | Cite]

_VARIATION = Cite("popovic-etal-2023-exploring", "Popović et al., 2023")
_COMPONENTS = Cite("hagmann-etal-2023-towards", "Hagmann et al., 2023")
_CLARK = Cite("clark-1973-language", "Clark, 1973")
_HOLM = Cite("holm-1979-simple", "Holm, 1979")
_SNAKEMAKE = Cite("molder-etal-2021-sustainable", "Mölder et al., 2021")
_R3F = Cite("aghajanyan-etal-2021-better", "Aghajanyan et al., 2021")
_SACREBLEU = Cite("post-2018-call", "Post, 2018")
_WELCH = Cite("welch-1947-generalization", "Welch, 1947")
_FOLDS = Cite("nadeau-bengio-2003-inference", "Nadeau and Bengio, 2003")
_VOTES = Cite("bradley-terry-1952-rank", "Bradley and Terry, 1952")
_JUDGE = Cite("angelopoulos-etal-2023-ppi", "Angelopoulos et al., 2023")
_METRICS = {
    "sari": Cite("xu-etal-2016-optimizing", "Xu et al., 2016"),
    "bleu": Cite("papineni-etal-2002-bleu", "Papineni et al., 2002"),
    "bertscore": Cite("zhang-etal-2020-bertscore", "Zhang et al., 2020"),
    "chrf++": Cite("popovic-2017-chrf", "Popović, 2017"),
    "chrf": Cite("popovic-2015-chrf", "Popović, 2015"),
    "ter": Cite("snover-etal-2006-study", "Snover et al., 2006"),
    "rouge": Cite("lin-2004-rouge", "Lin, 2004"),
}
_TOOLS = [  # the package, how its version starts, its name and its paper
    ("sockeye", "1.", "Sockeye", Cite("hieber-etal-2017-sockeye", "Hieber et al., 2017")),
    ("sockeye", "3.", "Sockeye", Cite("hieber-etal-2022-sockeye", "Hieber et al., 2022")),
    ("opennmt-py", "", "OpenNMT-py", Cite("klein-etal-2017-opennmt", "Klein et al., 2017")),
    ("transformers", "", "Transformers", Cite("wolf-etal-2020-transformers", "Wolf et al., 2020")),
    ("gensim", "", "Gensim", Cite("rehurek-sojka-2010-software", "Řehůřek and Sojka, 2010")),
    (
        "sentencepiece",
        "",
        "SentencePiece",
        Cite("kudo-richardson-2018-sentencepiece", "Kudo and Richardson, 2018"),
    ),
    ("subword-nmt", "", "subword-nmt", Cite("sennrich-etal-2016-neural", "Sennrich et al., 2016")),
]


def some(names: Sequence[str], most: int = 8) -> str:
    return ", ".join(names) if len(names) <= most else f"{', '.join(names[:3])} and {len(names) - 3:,} more"


def _joined(parts: Sequence[Prose], word: str = "and") -> Prose:
    joined: Prose = []
    for i, part in enumerate(parts):
        joined += [("" if not i else f" {word} " if i == len(parts) - 1 else ", "), *part]
    return joined


def runs_per_system(blocks: list[Block]) -> str:
    counts = [found.n for block in blocks for found in block.systems.values()]
    return count(counts[0], "run") if min(counts) == max(counts) else f"{min(counts)} to {max(counts)} runs"


def _of_study(records: StoredStudy) -> Iterator[Prose]:
    pairs = (Languages(*pair) for pair in records.layout.get("languages", {}).values())
    if named := dict.fromkeys(f"{pair.source} to {pair.target}" for pair in pairs if pair.translates):
        yield [f"We translate from {' and from '.join(named)}."]
    if stopping := records.layout.get("stopping"):
        yield [
            f"The number of runs was decided on {stopping['rule']['metric']} on "
            f"{stopping['rule']['test_set']}."
        ]
        if stopping["earlier"]:
            yield ["The rule for stopping was changed after a look, so the results are exploratory."]
        if stopping["skipped"]:
            yield [f"{count(len(stopping['skipped']), 'run')} failed, and the results lack them."]
    for note in records.layout.get("overlap", []):
        yield [note]
    if tuning := records.layout.get("tuning"):
        factors = records.layout["factors"]
        tried = sorted(set(budgets(factors, [row["levels"] for row in records.rows]).values()))
        names = " and ".join(factor["name"] for factor in factors if factor["kind"] == "tuned")
        where = ", within each split" if records.layout.get("split") else ""
        yield [
            f"Each system takes the {names} with the best mean {tuning['metric']} on the dev data, of "
            f"{' or '.join(map(str, tried))} tried{where}."
        ]


def _varied(design: Design, blocks: list[Block], records: StoredStudy) -> Iterator[Prose]:
    varied = [name for name in dict.fromkeys([*design.factors, *design.by]) if len(design.levels(name)) > 1]
    if varied:
        yield ["We varied ", *_joined([[f"{name} ({some(design.levels(name))})"] for name in varied]), "."]
    yield from _of_study(records)
    if held := design.held:
        yield [f"The main results hold {' and '.join(f'{name} at {level}' for name, level in held.items())}."]
    if averaged := design.averaged_over:
        yield [f"A run's score is its average over {', '.join(averaged)}."]
    if any(found.n > 1 for block in blocks for found in block.systems.values()):
        report = f"We report the mean and standard deviation of {runs_per_system(blocks)} per system"
        yield [report, ", not the best run", _VARIATION, "."]
    else:
        yield ["Each score is that of a single run."]
    if (worst := design.request.collapsed) is not None:
        lost = sum(sample.losses.collapsed or 0 for block in blocks for sample in block.samples.values())
        yield [f"We leave out {count(lost, 'collapsed run')}, whose score is worse than {worst:g}."]
    if missing := records.manifest.get("missing"):
        yield [f"{count(len(missing), 'planned run')} did not finish, and the results leave that work out."]


def _test(pair: Pair, unit: str) -> Prose:
    described, sampled = test_described(pair, unit), pair.sampled
    if pair.system.folds:
        return ["a corrected t test over paired folds", _FOLDS]
    if described.startswith("Welch"):
        return [described, _WELCH]
    if pair.system.votes or pair.system.judged:
        return [f"a {described}", _VOTES if pair.system.votes else _JUDGE]
    axes = len(sampled.shared) + len(sampled.own) + int(sampled.items)
    article = "an" if described[0] in "aeiou" else "a"
    return [f"{article} {described}", _CLARK] if axes > 1 else [f"{article} {described}"]


def _comparisons(tested: list[tuple[Comparison, Block]]) -> Iterator[Prose]:
    results, first = [result for result, _ in tested], tested[0][0]
    tests = list(
        map(list, dict.fromkeys(tuple(_test(result.pair, unit_of(block))) for result, block in tested))
    )
    sentence: Prose = [f"Each system is compared with {first.baseline} by ", *_joined(tests, "or")]
    sentence.append(f", two-sided at the {first.alpha:g} level")
    if any(result.family > 1 for result in results):
        family = "comparisons" if tested[0][1].design.has_baseline else "pairs of systems"
        sentence += [", with Holm's correction", _HOLM, f" over all {family} on each metric"]
    yield [*sentence, "."]
    yield [
        "The claim is "
        f"{' or '.join(dict.fromkeys(scope(block, result.pair.sides) for result, block in tested))}."
    ]
    if any(result.pair.system.sizes.documents for result in results):
        yield ["The variance over documents is that of a jackknife that leaves out one at a time."]
    if any(result.pair.estimate.rests_on_few_values(result.alpha) for result in results):
        yield [
            "Where a variance rests on few values, the interval is at least as wide as that one alone gives."
        ]


def _tests(blocks: list[Block]) -> Iterator[Prose]:
    if tested := [
        (result, block) for block in blocks for result in block.comparisons if result.p is not None
    ]:
        yield from _comparisons(tested)
        if budget := blocks[0].question.max_runs:
            yield [
                f"Runs were added in a fixed order, from 3 to at most {budget} per system, until each "
                "comparison "
                "was decided. The error rate is spent over the looks",
                Cite("lan-demets-1983-discrete", "Lan and DeMets, 1983"),
                ", with the square of the share of the budget for differences and in proportion to it for "
                "equivalence. Intervals and p values are repeated ones, which hold over all looks",
                Cite("jennison-turnbull-2000-group", "Jennison and Turnbull, 2000"),
                ".",
            ]
        if margin := max(block.question.margin or 0 for block in blocks):
            tost = Cite("schuirmann-1987-comparison", "Schuirmann, 1987")
            yield [f"Equivalence within ±{margin:g} is tested by two one-sided tests", tost, "."]
    if any(block.ranking for block in blocks):
        yield ["Each factor's share of the variance is a REML variance component", _COMPONENTS, "."]


def _scoring(blocks: list[Block]) -> Iterator[Prose]:
    parts: dict[tuple[str, str | None], Prose] = {}
    for block in blocks:
        name = block.known.name if block.known else ""
        name = "chrf++" if name == "chrf" and block.known and block.known.settings["word-order"] else name
        part: Prose = [
            metric_name(block),
            *[cite for start, cite in _METRICS.items() if name.startswith(start)][:1],
        ]
        if block.signature:
            if name in ("bleu", "chrf", "chrf++", "ter") and "nltk" not in block.signature:
                part += [" as sacreBLEU defines it", _SACREBLEU]
            part.append(f" with the signature {block.signature}")
            if block.known and (theirs := written(block.known, block.signature)):
                part.append(f" (in sacreBLEU's form, {theirs})")
        parts[block.metric, block.signature] = part
    yield ["We score with ", *_joined(list(parts.values())), "."]
    if not all(block.signature for block in blocks):
        yield ["[AUTHOR: name the scorer, its version and its settings.]"]


def _test_sets(design: Design, blocks: list[Block]) -> Iterator[Prose]:
    """With their sizes. A table that names none leaves that to the author."""
    sets: dict[str, str] = {}
    for block in blocks:
        for name, part in (
            block.tasks or {place_name(block) or design.request.test_set or "": block}
        ).items():
            items = part.standings[0].sample.sizes.items
            sets.setdefault(name, f"{name} ({items:,} {unit_of(part)})".strip() if items else name)
    if set(sets) <= {"", "test"}:
        size = "".join(sets.values()).removeprefix("test").strip()
        yield [" ".join(filter(None, ["We test on [AUTHOR: name the test set]", size])), "."]
    else:
        equal = ", which count equally in the average" if design.over else ""
        yield [f"We test on {listed(list(sets.values()), 40)}{equal}."]


def _tools(records: StoredStudy) -> Iterator[Prose]:
    if any(run.settings.get("objective") == "r3f" for run in records.runs.values()):
        yield ["The objective r3f is R3F", _R3F, "."]
    found: dict[str, Prose] = {}
    for run in records.runs.values():
        for package, start, name, cite in _TOOLS:
            version = run.done.get("versions", {}).get(package)
            # An own command's environment may hold a toolkit that the command never calls.
            used = run.stage == "learn_bpe" or (
                run.stage == "train" and run.settings.get("toolkit") != "command"
            )
            used = used and (package != "sentencepiece" or "method" in run.settings)
            if version and version.startswith(start) and used:
                found[f"{name} {version}"] = [f"{name} {version}", cite]
    if records.runs:
        tools = _joined([*found.values(), ["Snakemake", _SNAKEMAKE]])
        yield ["The runs used ", *tools, f", and the analysis runspread {__version__}."]
    else:
        yield [f"The analysis used runspread {__version__}."]


def _findings(blocks: list[Block]) -> Iterator[Prose]:
    """A few results are stated in full. More of them belong in the table."""
    if sum(len(block.comparisons) for block in blocks) > _MAX_STATED * 2:
        return
    for block in blocks:
        where = f"{metric_name(block)} ({place_name(block)})" if place_name(block) else metric_name(block)
        for result in block.comparisons:
            system, baseline, places = result.system, result.baseline, digits(block)
            text = (
                f"On {where}, {system} scores {mean_and_sd(block, system)} against "
                f"{mean_and_sd(block, baseline)} for {baseline}, a difference of "
                f"{number(result.difference, places, '+')}"
            )
            if result.p is None or result.ci[0] is None:
                yield [f"{text}, which these runs cannot test."]
            else:
                ci = (
                    f"{percent_level(result.shown_alpha(result.alpha))} interval "
                    f"{interval(result.shown_ci, places)}"
                )
                yield [f"{text} ({ci}, {p_is(result.p, result.alpha)})."]


def paragraph(design: Design, blocks: list[Block], records: StoredStudy) -> Prose:
    sentences = [
        *_varied(design, blocks, records),
        *_test_sets(design, blocks),
        *_scoring(blocks),
        *_tests(blocks),
        *_tools(records),
        *_findings(blocks),
    ]
    return [part for sentence in sentences for part in (*sentence, " ")][:-1]


def plain(prose: Prose, escape: Callable[[str], str] = str) -> str:
    return "".join(f" ({part.text})" if isinstance(part, Cite) else escape(part) for part in prose)


def latex(prose: Prose) -> str:
    return "".join(
        rf"~\citep{{{part.key}}}" if isinstance(part, Cite) else markup.latex(markup.minus(part))
        for part in prose
    )


def bibtex(prose: Prose) -> str:
    text = Path(__file__).with_name("templates").joinpath("references.bib").read_text(encoding="utf-8")
    entries = {re.split("[{,]", entry)[1]: entry for entry in text.strip().split("\n\n")}
    keys = dict.fromkeys(part.key for part in prose if isinstance(part, Cite))
    return "\n".join(entries[key] + "\n" for key in keys)

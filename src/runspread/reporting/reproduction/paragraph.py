"""The paragraph for a reproduction paper."""

from collections.abc import Iterator

from ...analysis.reproduced import Assessment, Likeness, Outcome, Reproduction
from ...text.lines import count
from ..grids import number
from ..methods import Cite, Prose
from ..names import block_name, listed
from ..numbers import p_is
from ..words import reproduction as words
from .tables import places

_QRA = Cite("belz-etal-2022-quantified", "Belz et al., 2022")
_HOLM = Cite("holm-1979-simple", "Holm, 1979")
_MOST_STATED = 3


def _between(low: str, high: str) -> str:
    return low if low == high else f"{low} to {high}"


def _scope(reproduction: Reproduction, assessment: Assessment) -> str:
    numbers = reproduction.numbers
    runs, systems = [len(entry.ours.runs) for entry in numbers], {entry.ours.name for entry in numbers}
    each = f"{_between(str(min(runs)), str(max(runs)))} {'run' if max(runs) == 1 else 'runs'}"
    metrics = listed([block_name(entry.block) for entry in reproduction.agreements])
    who = f"In {words.study_name(reproduction)}, we" if len(assessment.reproductions) > 1 else "We"
    return (
        f"{who} reran {count(len(systems), 'system')} of {words.original_name(assessment)}, with {each}"
        f"{' each' if len(systems) > 1 else ''}, and compared {metrics}."
    )


def _findings(reproduction: Reproduction) -> Iterator[str]:
    if not reproduction.findings:
        return
    names = words.system_names(reproduction)
    yield "We took the order of each pair of systems in the original as one finding."
    yield words.findings_answer(reproduction)
    yield words.findings_basis(reproduction, define=False)
    contradicted = [
        f"{words.claim(finding, names)} in {block_name(finding.block)}"
        for finding in reproduction.findings
        if finding.outcome is Outcome.CONTRADICTED
    ]
    if contradicted:
        yield (
            "We found the opposite order where the original says that "
            f"{listed(contradicted, _MOST_STATED + 1)}."
        )


def _numbers(reproduction: Reproduction, assessment: Assessment) -> Iterator[str]:
    names = words.system_names(reproduction)
    yield words.numbers_answer(reproduction)
    for entry in [e for e in reproduction.numbers if e.likeness is Likeness.DIFFERENT][:_MOST_STATED]:
        digits = places(entry.block, reproduction)
        yield (
            f"For {names[entry.ours.name]}, {block_name(entry.block)} was {number(entry.mean, digits)} "
            f"against the published {number(entry.original, digits)} ({p_is(entry.p)})."
        )
    yield words.numbers_basis(reproduction, assessment.margin)


def _measures(reproduction: Reproduction, assessment: Assessment) -> Prose:
    prose: Prose = []
    if spreads := [entry.cv_star for entry in reproduction.numbers if entry.cv_star is not None]:
        shifted = ", on a scale shifted to start at 0" if assessment.scale and assessment.scale[0] else ""
        size = _between(number(min(spreads), 2), number(max(spreads), 2))
        prose += [" The coefficient of variation for small samples, CV*", _QRA, f", was {size}%{shifted}."]
    correlated = [entry for entry in reproduction.agreements if entry.correlation.pearson is not None]
    for entry in correlated[:_MOST_STATED]:
        pearson, spearman = (number(value, 2) for value in entry.correlation)
        prose.append(
            f" For {block_name(entry.block)}, Pearson’s r was {pearson} and Spearman’s ρ {spearman}."
        )
    return prose


def _method(assessment: Assessment) -> Prose:
    numbers = [entry for reproduction in assessment.reproductions for entry in reproduction.numbers]
    findings = [finding for reproduction in assessment.reproductions for finding in reproduction.findings]
    tested, tests = [entry for entry in numbers if entry.p is not None], []
    if any(min(len(entry.theirs.runs), len(entry.ours.runs)) == 1 for entry in tested):
        tests.append("A single score was tested as one more run of the other side, by a prediction interval")
    if any(min(len(entry.theirs.runs), len(entry.ours.runs)) > 1 for entry in tested):
        tests.append(
            f"{'and' if tests else 'We tested'} means of several runs by a t test for unequal variances"
        )
    if not tests:
        return []
    prose: Prose = [f" {', '.join(tests)} (α = {tested[0].alpha:g})."]
    if any(test.family > 1 and test.correction == "holm" for test in [*numbers, *findings]):
        prose += [" We corrected p over the numbers, and over the findings", _HOLM, "."]
    return prose


def paragraph(assessment: Assessment) -> Prose:
    prose: Prose = []
    for reproduction in assessment.reproductions:
        sentences = [
            _scope(reproduction, assessment),
            *_findings(reproduction),
            *_numbers(reproduction, assessment),
            *words.lacks(reproduction),
        ]
        prose.append((" " if prose else "") + " ".join(filter(None, sentences)))
        prose += _measures(reproduction, assessment)
    if levels := words.under_which_levels(assessment):
        prose.append(f" {levels}")
    return prose + _method(assessment)

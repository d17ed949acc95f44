"""Whether a reproduction bears out the original, in sentences. "Not different" is never "reproduced"."""

from collections.abc import Iterator

from ...analysis.reproduced import Assessment, Finding, Likeness, Number, Outcome, Reproduction
from ...text.lines import count
from ..names import block_name, listed, short_names
from .lacks import as_error, lost_runs


def original_name(assessment: Assessment) -> str:
    """A level such as 1 or paper does not name a study in a sentence."""
    return assessment.original or "the original study"


def conditions_name(reproduction: Reproduction) -> str:
    return ", ".join(f"{name}={level}" for name, level in reproduction.conditions.items())


def study_name(reproduction: Reproduction) -> str:
    return ", ".join(filter(None, [reproduction.study, conditions_name(reproduction)]))


def system_names(reproduction: Reproduction) -> dict[str, str]:
    design = reproduction.analysis.design
    return short_names(design) if design.system else dict.fromkeys(design.systems, "the system")


def _agreeing(number: int, one: str, several: str) -> str:
    return f"{number} {one if number == 1 else several}"


def _tally(total: int, noun: str, counts: list[tuple[int, str, str]]) -> str:
    """Each count comes with its verb for one and for several, as in "Of 6 findings, 5 hold and 1 is open"."""
    present = [entry for entry in counts if entry[0]]
    if len(present) > 1:
        return f"Of {total} {noun}s, {listed([_agreeing(*entry) for entry in present], len(present))}."
    _, one, several = present[0]
    if total == 1:
        return f"The one {noun} {one}."
    return f"{'Both' if total == 2 else f'All {total}'} {noun}s {several}."


def findings_answer(reproduction: Reproduction) -> str:
    if not reproduction.findings:
        why = "its systems tie" if reproduction.ties else "that takes two systems on both sides"
        return f"There is no finding of the original to check: {why}."
    counts = [
        (reproduction.count(Outcome.HOLDS), "holds", "hold"),
        (reproduction.count(Outcome.CONTRADICTED), "is contradicted", "are contradicted"),
        (reproduction.count(Outcome.UNDECIDED), "is undecided", "are undecided"),
    ]
    return _tally(len(reproduction.findings), "finding", counts)


def findings_basis(reproduction: Reproduction, define: bool = True) -> str:
    findings, said = reproduction.findings, []
    if findings and define:
        said.append("A finding is the order of two systems in the original.")
    if untested := sum(finding.by_order_alone for finding in findings):
        which = "" if untested == len(findings) else f" for {untested} of them"
        said.append(f"With one run of each, the order alone decides{which}, and that could be luck.")
    if any(finding.outcome is Outcome.UNDECIDED and not finding.by_order_alone for finding in findings):
        said.append("Undecided means that the lead in the reproduction could be luck.")
    if any(finding.by_order_alone and finding.lead == 0 for finding in findings):
        said.append("A tie in the reproduction is undecided.")
    if findings and reproduction.ties:
        said.append(f"{count(reproduction.ties, 'pair')} tied in the original, which is no finding.")
    return " ".join(said)


def claim(finding: Finding, names: dict[str, str]) -> str:
    """Where the direction is unknown, nothing is called better."""
    verb = "scores above" if finding.higher_is_better is None else "beats"
    return f"{names[finding.system]} {verb} {names[finding.rival]}"


def likeness(number: Number) -> str:
    match number.likeness:
        case Likeness.DIFFERENT:
            return "differs"
        case Likeness.EQUIVALENT:
            return "differs, but close enough" if number.differs else "close enough"
        case Likeness.UNDECIDED:
            return "could be luck"
        case Likeness.SAME:
            return "same digits"
        case Likeness.UNTESTED:
            return "no test"


def numbers_answer(reproduction: Reproduction) -> str:
    alike = reproduction.alike
    counts = [
        (alike(Likeness.DIFFERENT), "differs by more than luck", "differ by more than luck"),
        (alike(Likeness.EQUIVALENT), "is close enough", "are close enough"),
        (alike(Likeness.UNDECIDED), "could differ by luck alone", "could differ by luck alone"),
        (alike(Likeness.SAME), "is matched to the last digit", "are matched to the last digit"),
        (
            alike(Likeness.UNTESTED),
            "has no spread to be tested against",
            "have no spread to be tested against",
        ),
    ]
    return _tally(len(reproduction.numbers), "published number", counts)


def _single_runs(reproduction: Reproduction, margin: float | None) -> Iterator[str]:
    single = [number for number in reproduction.numbers if number.p is None]
    if not single:
        return
    where = "With" if len(single) == len(reproduction.numbers) else f"For {len(single)} of them, with"
    are_single = all(len(number.ours.runs) == len(number.theirs.runs) == 1 for number in single)
    why = "one run on each side" if are_single else "no two runs that differ"
    yield f"{where} {why}, nothing shows the spread."
    if margin is not None:
        within = sum(abs(number.gap.value) <= margin for number in single)
        yield f"{within} of those {len(single)} lie within {margin:g}, which a further run might not."


def numbers_basis(reproduction: Reproduction, margin: float | None) -> str:
    said = []
    if reproduction.alike(Likeness.EQUIVALENT):
        said.append(f"Close enough means shown to be within {margin:g}.")
    if reproduction.alike(Likeness.UNDECIDED):
        close = "close" if margin is None else f"within {margin:g}"
        said.append(f"A gap that could be luck does not show that the two are {close}.")
    return " ".join([*said, *_single_runs(reproduction, margin)])


def lacks(reproduction: Reproduction) -> list[str]:
    """What the answer leaves out."""
    samples = {number.ours.name: number.ours for number in reproduction.numbers if number.ours.losses.failed}
    samples = {number.ours.name: number.ours for number in reproduction.numbers} | samples
    said = lost_runs(samples.values(), system_names(reproduction))
    if collapsed := sum(sample.losses.collapsed or 0 for sample in samples.values()):
        said.append(f"This leaves out {count(collapsed, 'run')} that collapsed.")
    blocks_of: dict[str, list[str]] = {}
    for block, systems in reproduction.not_rerun:
        whom = "" if len(systems) == len(block.samples) else f" of {listed(systems, 6)}"
        blocks_of.setdefault(whom, []).append(block_name(block))
    if blocks_of:
        parts = [listed(blocks, 6) + whom for whom, blocks in blocks_of.items()]
        said.append(f"Not checked, since the reproduction has no such score: {'; '.join(parts[:6])}.")
    return said


def faults(assessment: Assessment) -> str:
    """The first stands for the others, which most often repeat it."""
    if not assessment.faults:
        return ""
    what = "Some of this is missing" if assessment.reproductions else "Nothing could be compared"
    return f"{what}. {as_error(assessment.faults[0])}"


def _is_borne_out(reproduction: Reproduction) -> bool:
    return not reproduction.alike(Likeness.DIFFERENT, Likeness.UNTESTED)


def under_which_levels(assessment: Assessment) -> str:
    """For a study with incidental factors."""
    levels = assessment.incidental
    if not levels:
        return ""
    held = assessment.reproductions[0].analysis.design.held
    said = [f"These answers are for {', '.join(f'{name}={level}' for name, level in held.items())}."]
    same = [under for under in levels if all(number.has_same_digits for number in under.numbers)]
    for kind, sentence in (
        (same, "Every published number is matched to the last digit"),
        ([u for u in levels if _is_borne_out(u) and u not in same], "No published number is shown to differ"),
        ([u for u in levels if u.alike(Likeness.DIFFERENT)], "Some published numbers differ"),
        ([u for u in levels if u.count(Outcome.CONTRADICTED)], "A finding is contradicted"),
    ):
        names = [conditions_name(under) for under in kind]
        if len(names) == len(levels) > 1:
            said.append(f"{sentence} under all levels of the incidental factors.")
        elif names:
            more = f"; and {len(names) - 4} more" if len(names) > 4 else ""
            said.append(f"{sentence} under {'; '.join(names[:4])}{more}.")
    if not same and any(under.alike(Likeness.UNTESTED) for under in levels):
        said.append("No level of the incidental factors gives every published number to the last digit.")
    return " ".join(said)

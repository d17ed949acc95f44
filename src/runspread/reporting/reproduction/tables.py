"""The tables of a reproduction. The terminal, the page and the paper all show these."""

from collections.abc import Sequence

from ...analysis.reproduced import Assessment, Finding, Likeness, Number, Outcome, Reproduction
from ...analysis.results import Block
from ..grids import interval, number
from ..markup import Grid
from ..names import block_name
from ..numbers import decimals, percent_level, show_p
from ..words import reproduction as words

_MOST_PRINTED_DECIMALS = 4


def places(block: Block, reproduction: Reproduction) -> int:
    """The original's decimals, or more where the spread is too small to show in those."""
    numbers = [entry for entry in reproduction.numbers if entry.block is block]
    needed = decimals(max(max(abs(entry.original), abs(entry.mean)) for entry in numbers) / 10)
    if spreads := [entry.gap.se for entry in numbers if entry.gap.se > 0]:
        needed = max(needed, decimals(*spreads))
    return max(needed, numbers[0].decimals if numbers[0].decimals <= _MOST_PRINTED_DECIMALS else 0)


def _places_by_block(reproduction: Reproduction) -> dict[Block, int]:
    return {entry.block: places(entry.block, reproduction) for entry in reproduction.agreements}


def _grid(caption: str, columns: Sequence[tuple[str, str]], rows: list[list[str]], label: str) -> Grid:
    """`columns` has each one's header and alignment. A column with no cell is left out."""
    kept = [position for position in range(len(columns)) if any(row[position] for row in rows)]
    return Grid(
        caption,
        [columns[position][0] for position in kept],
        [[row[position] for position in kept] for row in rows],
        "".join(columns[position][1] for position in kept),
        label=label,
    )


def _p(p: float | None) -> str:
    return "" if p is None else "<0.001" if p < 0.001 else show_p(p)


def _corrected(tests: Sequence[Number | Finding], noun: str) -> str:
    if tests and tests[0].family > 1 and tests[0].correction == "holm":
        return f" p has Holm's correction over {tests[0].family} {noun}."
    return ""


def finding_table(reproduction: Reproduction) -> Grid:
    """Those that are contradicted come first, and then the undecided."""
    names, digits = words.system_names(reproduction), _places_by_block(reproduction)
    rows = [
        [
            finding.outcome.value,
            words.claim(finding, names),
            block_name(finding.block),
            number(finding.original_lead, digits[finding.block], "+"),
            number(finding.lead, digits[finding.block], "+"),
            _p(finding.p),
        ]
        for finding in sorted(reproduction.findings, key=lambda finding: list(Outcome).index(finding.outcome))
    ]
    columns = [
        ("Outcome", "l"),
        ("Finding", "p"),
        ("Metric", "p"),
        ("Published lead", "r"),
        ("Our lead", "r"),
    ]
    caption = f"The original's findings.{_corrected(reproduction.findings, 'findings')}"
    return _grid(caption, [*columns, ("p", "r")], rows, "reproduction findings")


def range_explained(reproduction: Reproduction) -> str:
    tested = [entry for entry in reproduction.numbers if entry.p is not None]
    if not tested:
        return ""
    what = "one more of our runs"
    if any(len(entry.theirs.runs) > 1 for entry in tested):
        what = "the mean of as many runs as the original has"
    said = f"The range is where {what} would fall {percent_level(tested[0].alpha)} of the time"
    if tested[0].still_open > 1:
        said += f", widened to hold for {tested[0].still_open} numbers at once"
    return f"{said}."


def numbers_explained(reproduction: Reproduction, assessment: Assessment) -> str:
    cv_star = "CV* is in percent, over the published score and each of our runs"
    if assessment.scale and assessment.scale[0]:
        cv_star += f", after shifting the scale from {assessment.scale[0]:g} to start at 0"
    return f"{range_explained(reproduction)}{_corrected(reproduction.numbers, 'numbers')} {cv_star}.".strip()


def number_table(reproduction: Reproduction, assessment: Assessment) -> Grid:
    names, digits = words.system_names(reproduction), _places_by_block(reproduction)
    says_more = any(entry.likeness is not Likeness.UNTESTED for entry in reproduction.numbers)
    rows = [
        [
            names[entry.ours.name] if entry.block.design.system else "",
            block_name(entry.block),
            number(entry.original, digits[entry.block]),
            number(entry.mean, digits[entry.block]),
            str(len(entry.ours.runs)),
            interval(entry.shown_range, digits[entry.block]),
            _p(entry.p),
            number(entry.cv_star, 2),
            words.likeness(entry) if says_more else "",
        ]
        for entry in reproduction.numbers
    ]
    columns = [("System", "p"), ("Metric", "p"), ("Published", "r"), ("Ours", "r"), ("Runs", "r")]
    columns += [("Range", "r"), ("p", "r"), ("CV*", "r"), ("Gap", "l")]
    caption = f"The published scores against our means. {numbers_explained(reproduction, assessment)}"
    return _grid(caption, columns, rows, "reproduction scores")


def correlation_table(reproduction: Reproduction) -> Grid:
    rows = [
        [
            block_name(entry.block),
            str(entry.systems),
            *(number(value, 3) for value in entry.correlation),
            "" if entry.same_order is None else f"{entry.same_order:.0%}",
        ]
        for entry in reproduction.agreements
        if entry.correlation.pearson is not None
    ]
    columns = [("Metric", "p"), ("Systems", "r"), ("Pearson", "r"), ("Spearman", "r"), ("Same order", "r")]
    caption = "Correlations of the published scores with our means, and the share of pairs in the same order."
    return _grid(caption, columns, rows, "reproduction correlations")


def overall_table(assessment: Assessment) -> Grid:
    """Empty unless there are several reproductions."""
    by_published: dict[tuple[str, str], list[Number]] = {}
    for reproduction in assessment.reproductions if len(assessment.reproductions) > 1 else []:
        for entry in reproduction.numbers:
            by_published.setdefault((entry.theirs.name, block_name(entry.their_block)), []).append(entry)
    rows = [
        [*about, str(len(entries) + 1), number(entries[0].cv_star_all, 2)]
        for about, entries in by_published.items()
    ]
    columns = [("System", "p"), ("Metric", "p"), ("Studies", "r"), ("CV*", "r")]
    return _grid("CV* in percent, over the original and all reproductions.", columns, rows, "reproduction cv")


def levels_table(assessment: Assessment) -> Grid:
    def of_all(part: int, total: int) -> str:
        return f"{part} of {total}" if total else ""

    rows = [
        [
            words.conditions_name(under),
            of_all(under.count(Outcome.HOLDS), len(under.findings)),
            str(under.count(Outcome.CONTRADICTED)) if under.findings else "",
            of_all(sum(entry.has_same_digits for entry in under.numbers), len(under.numbers)),
            of_all(under.alike(Likeness.DIFFERENT), sum(entry.p is not None for entry in under.numbers)),
            str(min(len(entry.ours.runs) for entry in under.numbers)),
        ]
        for under in assessment.incidental
    ]
    columns = [("Under", "p"), ("Findings hold", "l"), ("Contradicted", "r"), ("Same digits", "l")]
    caption = (
        "Under each level of the incidental factors, with the study's baseline first. A number needs several "
        "runs for a test, and with one run the order alone decides a finding."
    )
    return _grid(caption, [*columns, ("Numbers differ", "l"), ("Runs", "r")], rows, "reproduction levels")

"""A reproduction as plain records: what `--json` prints, and what the Python function returns."""

from typing import Any

from ...analysis.reproduced import Agreement, Assessment, Finding, Number, Reproduction
from ...analysis.results import Block

Record = dict[str, Any]


def _place(reproduction: Reproduction, block: Block) -> Record:
    return {
        "study": reproduction.study,
        "metric": block.metric,
        "test_set": block.test_set,
        "levels": block.levels | reproduction.conditions,
    }


def _score(number: Number) -> Record:
    return {
        "system": number.ours.name,
        "original": number.original,
        "mean": number.mean,
        "difference": number.gap.value,
        "runs": len(number.ours.runs),
        "original_runs": len(number.theirs.runs),
        "failed": number.ours.losses.failed,
        "range": number.range(number.alpha),
        "p": number.p,
        "p_unadjusted": number.p_unadjusted,
        "equivalent": number.equivalent,
        "p_equivalent": number.p_equivalent,
        "outcome": number.likeness.value,
        "cv_star": number.cv_star,
        "cv_star_all": number.cv_star_all,
    }


def _finding(finding: Finding) -> Record:
    return {
        "system": finding.system,
        "rival": finding.rival,
        "outcome": finding.outcome.value,
        "original_lead": finding.original_lead,
        "lead": finding.lead,
        "p": finding.p,
        "by_order_alone": finding.by_order_alone,
        "higher_is_better": finding.higher_is_better,
    }


def _correlation(agreement: Agreement) -> Record:
    return {
        **agreement.correlation._asdict(),
        "systems": agreement.systems,
        "same_order": agreement.same_order,
    }


def _sections(reproductions: list[Reproduction]) -> dict[str, list[Record]]:
    return {
        "scores": [_place(r, entry.block) | _score(entry) for r in reproductions for entry in r.numbers],
        "findings": [_place(r, entry.block) | _finding(entry) for r in reproductions for entry in r.findings],
        "correlations": [
            _place(r, entry.block) | _correlation(entry) for r in reproductions for entry in r.agreements
        ],
    }


def assessment_record(assessment: Assessment) -> dict[str, list[Record]]:
    incidental = _sections(assessment.incidental)
    not_rerun = [
        _place(reproduction, block) | {"system": system}
        for reproduction in assessment.reproductions
        for block, systems in reproduction.not_rerun
        for system in systems
    ]
    return _sections(assessment.reproductions) | {
        "not_rerun": not_rerun,
        "incidental_scores": incidental["scores"],
        "incidental_findings": incidental["findings"],
    }

"""A plan in a sentence."""

from ...analysis.results import Block, RunsNeeded
from ...design.request import Request
from ...stats.planning import MAX_GROWTH, MAX_RUNS
from ..numbers import decimals

TWIN = "an equally variable system"


def _ways(plan: RunsNeeded) -> list[str]:
    """How much more of each thing would do by itself."""
    ways, shared = [], " and ".join(plan.shared)
    if plan.runs_needed:
        runs = f"{plan.runs_needed} runs of {plan.varying[0] if len(plan.varying) == 1 else 'each'}"
        runs = f"{runs} for each {shared}" if shared else runs
        safe = plan.runs_to_be_safe
        ways.append(
            f"{runs} ({safe} to be safe, if the pilot shows too little spread)"
            if safe and safe > plan.runs_needed
            else runs
        )
    if plan.tasks_needed:
        ways.append(f"{plan.tasks_needed} tasks")
    if plan.documents_needed:
        ways.append(f"{plan.items_needed:,} items in {plan.documents_needed:,} documents")
    elif plan.items_needed:
        ways.append(f"{plan.items_needed:,} items")
    if plan.levels_needed:
        ways.append(f"{plan.levels_needed} levels of {shared}")
    if plan.raters_needed:
        ways.append(f"{plan.raters_needed:,} raters")
    if plan.labels_needed:
        ways.append(f"{plan.labels_needed:,} items with human labels")
    return ways


def _best_spent(plan: RunsNeeded) -> str:
    """Each way doubles the scores that must be paid for, so they can be set against each other."""
    ways = sorted(plan.detectable_with_twice.items(), key=lambda way: way[1])
    if len(ways) < 2:
        return ""
    digits = decimals(*plan.detectable_with_twice.values())
    (best, smallest), (other, larger) = ways
    return f" Twice the {best} would detect {smallest:.{digits}f}, and twice the {other} {larger:.{digits}f}."


def _needs(plan: RunsNeeded) -> str:
    if ways := " or ".join(_ways(plan)):
        return f"{ways}, as no number of runs is enough" if plan.varying and not plan.runs_needed else ways
    if plan.only_runs:
        return f"more than {MAX_RUNS:,} runs of each"
    if not (plan.varying or plan.shared or plan.times_everything):
        return "more data"
    amount = f"about {plan.times_everything:,}" if plan.times_everything else f"over {MAX_GROWTH:,}"
    return f"{amount} times as much of all that is sampled, as more of one thing is not enough"


def advice(plan: RunsNeeded, request: Request) -> str:
    if plan.needs_a_rival:
        return f"{plan.system} has a plan only against another system."
    if plan.detectable is None:
        return (
            f"No plan for {plan.system}: that needs two runs of each, or --fixed, and a difference "
            "that varies."
        )
    said = (
        f"For {plan.system} against {plan.baseline or TWIN}, with {request.power:.0%} power, the present "
        f"experiment detects a difference of {plan.detectable:.{decimals(plan.detectable)}f}"
    )
    if plan.difference is not None:
        said += f"; one of {plan.difference:.{decimals(plan.difference)}f} needs {_needs(plan)}"
    said += f".{_best_spent(plan)}"
    if request.margin and plan.varying:
        cost = f"{plan.runs_for_equivalence} runs" if plan.runs_for_equivalence else "more test data"
        said += f" Showing equal systems to be within ±{request.margin:g} needs {cost}."
    if plan.comparisons > 1:
        alpha = request.alpha / plan.comparisons
        said += (
            f" That is for this comparison alone: for {plan.comparisons} at once, plan with --alpha "
            f"{alpha:.2g}."
        )
    return said


def advice_for_all(block: Block) -> list[str]:
    """On a clear winner, and on each factor's effect."""
    said = [f"A clear winner needs {block.runs_for_winner} runs of each."] if block.runs_for_winner else []
    for effect, runs in block.runs_for_effects.items():
        needs = f"{runs} runs of each" if runs else "more test data"
        said.append(f"The effect of {effect.factor}={effect.level} against {effect.baseline} needs {needs}.")
    return said

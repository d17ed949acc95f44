"""How much of a score's variance each factor causes.

These are the variance components of Hagmann, Meier and Riezler (2023): one random intercept for each factor,
by REML. Here they are fitted to whole runs' scores, so that they are in the points that a paper reports.
"""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from .levels import combine, first_rows, parents

_FLOOR = 1e-6  # factors whose effects add up exactly leave no residual at all
_MOST_CROSSED, _MOST_CELLS = 6, 400  # for naming the interactions of two factors
_LARGE = 0.05  # the share from which one is named
CROSS = " × "


@dataclass
class Share:
    """One factor's part of the variance."""

    factor: str
    n_levels: int | None
    variance: float
    sd: float
    share: float | None
    confounded_with: list[str]
    kind: str | None = None  # its class


def _same(a: np.ndarray, b: np.ndarray) -> bool:
    return a.max() == b.max() and parents(a, b) is not None


def confounded(factors: Mapping[str, np.ndarray]) -> dict[str, list[str]]:
    """For each factor, the others whose effects could stand in for some or all of its own."""
    cells = np.unique(np.array(list(factors.values())), axis=1)
    indicators = {name: np.eye(row.max() + 1)[row] for name, row in zip(factors, cells, strict=True)}

    def rank(names: Sequence[str]) -> int:
        columns = np.hstack([np.ones((cells.shape[1], 1)), *(indicators[name] for name in names)])
        return int(np.linalg.matrix_rank(columns.T @ columns, hermitian=True))

    def overlaps(name: str, others: Sequence[str]) -> bool:
        return rank([name, *others]) - rank(others) < rank([name]) - 1

    found = {}
    for name in factors:
        others = [other for other in factors if other != name]
        partners = [other for other in others if overlaps(name, [other])]
        if not partners and overlaps(name, others):
            partners = others
            for other in others:
                if overlaps(name, fewer := [kept for kept in partners if kept != other]):
                    partners = fewer
        found[name] = partners
    return found


def _without_effect(scores: np.ndarray, factors: Mapping[str, np.ndarray]) -> list[str]:
    """The factors that were varied by themselves and never changed a score, as a scorer's version may."""
    idle: list[str] = []
    for name, own in factors.items():
        others = [codes for other, codes in factors.items() if other != name and other not in idle]
        cells = combine(others) if others else np.zeros_like(own)
        varied = combine([cells, own]).max() > cells.max()
        if varied and np.allclose(scores, scores[first_rows(cells)][cells], rtol=1e-9, atol=0):
            idle.append(name)
    return idle


_Group = tuple[list[str], np.ndarray]  # the factors that always change together, and their levels


def _terms(
    factors: Mapping[str, np.ndarray], arbitrary: Sequence[str], models: np.ndarray | None
) -> list[_Group]:
    """A seed's label means nothing outside its own training, so an ``arbitrary`` factor is nested in the
    other factors that make a model: in all of them, unless ``models`` says which. Their interactions get
    terms, lest the seed be blamed for them."""
    chosen = [name for name in factors if name not in arbitrary]
    training = [name for name in chosen if models is None or parents(models, factors[name]) is not None]
    terms: list[_Group] = []
    for name, own in factors.items():
        codes = combine([own, *(factors[other] for other in training if name in arbitrary)])
        if twin := next((names for names, known in terms if _same(codes, known)), None):
            twin.append(name)
        else:
            terms.append(([name], codes))

    def add(name: str, names: Sequence[str]) -> None:
        codes = combine([factors[name] for name in names])
        if not any(_same(codes, known) for _, known in terms):
            terms.append(([name], codes))

    for a, b in itertools.combinations(chosen, 2) if len(chosen) <= _MOST_CROSSED else ():
        # One factor at a time shows no interaction: that takes more cells than the two have effects.
        cells = combine([factors[a], factors[b]]).max() + 1
        if factors[a].max() + factors[b].max() + 1 < cells <= _MOST_CELLS:
            add(f"{a}{CROSS}{b}", (a, b))
    for names in (training, chosen):
        if len(names) > 1:
            add("(interactions)", names)
    return terms


def _small_ones_together(variances: dict[tuple[str, ...], float]) -> dict[tuple[str, ...], float]:
    total = sum(variances.values())
    merged: dict[tuple[str, ...], float] = {}
    for key, variance in variances.items():
        key = ("(interactions)",) if CROSS in key[0] and variance <= _LARGE * total else key
        merged[key] = merged.get(key, 0.0) + variance
    return merged


def _components(scores: np.ndarray, terms: list[_Group]) -> dict[tuple[str, ...], float]:
    from .mixed import fit_mixed  # slow to load

    # A term with one score for each level is the residual.
    last = next((names for names, codes in terms if codes.max() + 1 == len(scores)), ["(residual)"])
    terms = [(names, codes) for names, codes in terms if codes.max() + 1 < len(scores)]
    estimates = [0.0] * (len(terms) + 1)
    if np.ptp(scores) > 1e-9 * np.abs(scores).max():
        fit = fit_mixed(scores, [np.ones(len(scores))], [codes for _, codes in terms], floor=_FLOOR)
        estimates = [v if v > 30 * _FLOOR * scores.var() else 0.0 for v in (*fit.variances, fit.residual)]
    variances: dict[tuple[str, ...], float] = {}
    for names, variance in zip([*(names for names, _ in terms), last], estimates, strict=True):
        variances[tuple(names)] = variances.get(tuple(names), 0.0) + float(variance)
    return variances


def _among_those_run(
    key: Sequence[str], factors: Mapping[str, np.ndarray], arbitrary: Sequence[str]
) -> float:
    """A variance component is that of a population from which L levels were drawn. Among the chosen levels
    themselves the variance is (L - 1) / L of it, which for two levels is half."""
    if any(name in arbitrary for name in key):
        return 1.0
    counts = [int(factors[name].max()) + 1 for name in key[0].split(CROSS) if name in factors]
    return math.prod((count - 1) / count for count in counts)


def rank_factors(
    scores: np.ndarray, factors: Mapping[str, np.ndarray], arbitrary: Sequence[str], models: np.ndarray | None
) -> list[Share]:
    """Largest first. Factors that always change together are one entry, as no data can tell them apart."""
    idle = _without_effect(scores, factors)
    variances: dict[tuple[str, ...], float] = {(name,): 0.0 for name in idle}
    if active := {name: codes for name, codes in factors.items() if name not in idle}:
        rows = first_rows(combine(list(active.values()))) if idle else np.arange(len(scores))
        active = {name: codes[rows] for name, codes in active.items()}
        terms = _terms(active, arbitrary, None if models is None else models[rows])
        components = _components(scores[rows], terms)
        for key in components:
            components[key] *= _among_those_run(key, active, arbitrary)
        variances |= _small_ones_together(components)
    partners, total = confounded(factors), sum(variances.values())
    ranking = []
    for key, variance in sorted(variances.items(), key=lambda entry: -entry[1]):
        levels = int(factors[key[0]].max()) + 1 if key[0] in factors else None
        others = list(dict.fromkeys(other for name in key for other in partners.get(name, [])))
        ranking.append(
            Share(
                " + ".join(key), levels, variance, variance**0.5, variance / total if total else None, others
            )
        )
    return ranking

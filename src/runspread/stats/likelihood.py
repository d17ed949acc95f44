"""The profiled deviance of a linear mixed model, at a cost that does not grow with its rows.

The deviance is that of Bates, Mächler, Bolker and Walker (2015), "Fitting Linear Mixed-Effects Models
Using lme4". Each term's variance is its ``ratio`` times the residual variance. A random slope is a term whose
rows have weights, and terms on one grouping may be correlated.

One grouping and the terms nested in it (item and item:system, say) make a block-diagonal part of the
equations, with one small block per group. That part is eliminated. What is left is a dense matrix over the
other terms' levels, the fixed effects and the response, and one Cholesky factor of it gives everything.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from ..errors import InputError
from .levels import parents

MAX_DENSE_LEVELS = 5_000
_DENSE_CELLS = 20_000_000


class Evaluated(NamedTuple):
    deviance: float
    gradient: np.ndarray
    residual_variance: float
    coefficients: np.ndarray
    covariance: np.ndarray


def _choose_blocks(groups: Sequence[np.ndarray], sizes: list[int], dense: int) -> dict[int, np.ndarray]:
    """The terms that are cheapest to eliminate, outermost first, each with the block of each of its
    levels."""
    choices = []
    for outer, size in enumerate(sizes):
        alone = {k: np.arange(size) for k, codes in enumerate(groups) if codes is groups[outer]}
        inner = {k: parents(groups[k], groups[outer]) for k in range(len(sizes)) if sizes[k] > size}
        choices += [alone, alone | {k: parent for k, parent in inner.items() if parent is not None}]

    def cost(choice: dict[int, np.ndarray]) -> int:
        blocks = sizes[next(iter(choice))]
        width = sum(int(np.bincount(parent).max()) for parent in choice.values())
        rest = dense + sum(size for k, size in enumerate(sizes) if k not in choice)
        return blocks * width * (width**2 + rest**2) + rest**3

    return min(choices, key=cost)


def _rank_within(parent: np.ndarray) -> np.ndarray:
    order = np.argsort(parent, kind="stable")
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order)) - np.searchsorted(parent[order], parent[order])
    return rank


def _times(a: np.ndarray | None, b: np.ndarray | None) -> np.ndarray | None:
    return b if a is None else a if b is None else a * b


def _counts(
    rows: np.ndarray, columns: np.ndarray, height: int, width: int, weights: np.ndarray | None
) -> np.ndarray:
    cells = rows * width
    cells += columns
    return np.bincount(cells, weights, minlength=height * width).reshape(height, width)


def _sums(codes: np.ndarray, size: int, columns: np.ndarray) -> np.ndarray:
    return np.stack([np.bincount(codes, column, size) for column in columns], axis=1)


def _block_diagonal(blocks: np.ndarray) -> sparse.csr_array:
    places = np.arange(len(blocks) + 1)
    return sparse.bsr_array((blocks, places[:-1], places)).tocsr()


class _Links:
    """The cross-products B of each block's levels with the dense columns, in the two forms that are needed.

    Blocks with the same counts are of one kind and get the same weights. Where kinds are few, their outer
    products are added up once, and the number of blocks no longer matters.
    """

    def __init__(self, links: np.ndarray | sparse.csr_array, kind: np.ndarray, width: int) -> None:
        self.links, self.kind, self.width = links, kind, width
        self.kinds, self.size = int(kind.max()) + 1, links.shape[1]
        self.products = None
        few = 10 * self.kinds * width <= len(kind) and self.kinds * (width * self.size) ** 2 <= _DENSE_CELLS
        if few and isinstance(links, np.ndarray):
            flat = links.reshape(len(kind), -1)
            products = np.stack([part.T @ part for part in (flat[kind == k] for k in range(self.kinds))])
            products = products.reshape(self.kinds, width, self.size, width, self.size)
            self.products = products.transpose(0, 1, 3, 2, 4).reshape(-1, self.size**2)

    def over_blocks(self, weights: np.ndarray) -> np.ndarray:
        """The sum over all blocks of B' W B."""
        if self.products is not None:
            return (weights.ravel() @ self.products).reshape(self.size, self.size)
        total = self.links.T @ (_block_diagonal(weights[self.kind]) @ self.links)
        return total.toarray() if sparse.issparse(total) else total

    def by_kind(self, weights: np.ndarray) -> np.ndarray:
        """For each kind, the sum over its blocks of B W B'."""
        if self.products is not None:
            return (self.products @ weights.ravel()).reshape(self.kinds, self.width, self.width)
        total = np.zeros((self.kinds, self.width, self.width))
        step = max(1, 2_000_000 // (self.width * self.size))
        for start in range(0, len(self.kind), step):
            part = self.links[start * self.width : (start + step) * self.width]
            left = (part @ weights).reshape(-1, self.width, self.size)
            right = (part if isinstance(part, np.ndarray) else part.toarray()).reshape(left.shape)
            np.add.at(total, self.kind[start : start + step], left @ right.transpose(0, 2, 1))
        return total


class Deviance:
    """``groups`` holds each term's level codes, from 0 with no gaps. ``columns`` has the fixed-effect columns
    and then the response as its rows. ``floor`` is added to the
    residual sum of squares. ``slopes`` has each term's weights, or None for an intercept.
    Terms on one grouping share one array of codes."""

    def __init__(
        self,
        groups: Sequence[np.ndarray],
        columns: np.ndarray,
        reml: bool,
        floor: float = 0.0,
        slopes: Sequence[np.ndarray | None] = (),
    ) -> None:
        self.slopes = slopes = slopes or [None] * len(groups)
        self.sizes = sizes = [int(codes.max()) + 1 for codes in groups]
        self.fixed, self.reml = len(columns) - 1, reml
        self.df = columns.shape[1] - (self.fixed if reml else 0)
        eliminated = _choose_blocks(groups, sizes, len(columns))
        kept = [k for k in range(len(groups)) if k not in eliminated]
        self.kept_terms = np.repeat(kept, [sizes[k] for k in kept]).astype(np.intp)
        if len(self.kept_terms) > MAX_DENSE_LEVELS:
            raise InputError(
                f"Beside the largest grouping and the terms nested in it, the random terms have "
                f"{len(self.kept_terms):,} levels, and the limit is {MAX_DENSE_LEVELS:,}. Drop a term. With "
                "(1|item:a) and (1|item:b), adding (1|item) lifts the limit from both."
            )
        terms = list(zip(groups, sizes, slopes, strict=True))
        sums = [_sums(codes, size, columns if own is None else columns * own) for codes, size, own in terms]
        self.counts = [np.bincount(codes, _times(own, own)) for codes, _, own in terms]
        self.between = np.array(
            [s[:, -1] ** 2 @ (1 / np.maximum(n, 1e-12)) for s, n in zip(sums, self.counts, strict=True)]
        )
        self.kept_levels = np.concatenate([np.zeros(0, dtype=np.intp), *(np.arange(sizes[k]) for k in kept)])

        def cross(a: int, b: int) -> np.ndarray:
            if a == b:
                return np.diag(self.counts[a])
            return _counts(groups[a], groups[b], sizes[a], sizes[b], _times(slopes[a], slopes[b]))

        self.gram = np.block(
            [
                *([*(cross(a, b) for b in kept), sums[a]] for a in kept),
                [*(sums[b].T for b in kept), columns @ columns.T],
            ]
        )
        self.gram[-1, -1] += floor
        self._eliminate(eliminated, groups, kept, sums)

    def _eliminate(
        self,
        terms: dict[int, np.ndarray],
        groups: Sequence[np.ndarray],
        kept: list[int],
        sums: list[np.ndarray],
    ) -> None:
        # Every block has the same slots. One that a block does not use has no rows and changes nothing.
        slots: dict[int, np.ndarray] = {}
        slot_terms: list[int] = []
        for k, parent in terms.items():
            slots[k] = len(slot_terms) + _rank_within(parent)
            slot_terms += [k] * (int(slots[k].max()) + 1 - len(slot_terms))
        self.slot_terms, slopes = np.array(slot_terms), self.slopes
        width, blocks = len(slot_terms), self.sizes[next(iter(terms))]
        places = {k: parent * width + slots[k] for k, parent in terms.items()}

        inner = np.zeros((blocks * width, width))
        for a in terms:
            inner[places[a], slots[a]] = self.counts[a]
            for b in terms.keys() - {a}:
                inner += _counts(
                    places[a][groups[a]],
                    slots[b][groups[b]],
                    blocks * width,
                    width,
                    _times(slopes[a], slopes[b]),
                )
        keys = inner.reshape(blocks, -1).view(f"V{inner.itemsize * width**2}") if width > 1 else inner
        _, first, kind, self.repeats = np.unique(keys.ravel(), True, True, True)
        # Nested terms make a block's counts singular. Working with a square root of them, and with what the
        # blocks leave unexplained, avoids subtracting large numbers when the residual is small.
        values, vectors = np.linalg.eigh(inner.reshape(blocks, width, width)[first])
        values[values < 1e-12 * values[:, -1:]] = 0
        self.roots = vectors * np.sqrt(values)[:, None, :]
        whitening = self.roots.transpose(0, 2, 1) / np.where(values, values, 1)[:, :, None]

        shape = (blocks * width, len(self.gram))
        dense = shape[0] * shape[1] <= max(_DENSE_CELLS // 10, 8 * len(groups[0]))
        links = np.zeros(shape) if dense else sparse.csr_array(shape)
        for a in terms:
            if dense:
                counts = (
                    _counts(groups[a], groups[b], self.sizes[a], self.sizes[b], _times(slopes[a], slopes[b]))
                    for b in kept
                )
                links[places[a]] = np.hstack([*counts, sums[a]])
            else:
                ones = np.ones(len(groups[a]))
                weights = [_times(_times(ones, slopes[a]), slopes[b]) for b in kept]
                parts = [
                    sparse.coo_array((w, (groups[a], groups[b]))) for b, w in zip(kept, weights, strict=True)
                ]
                own = sparse.hstack([*parts, sparse.coo_array(sums[a])], format="coo")
                links += sparse.csr_array((own.data, (places[a][own.row], own.col)), shape=shape)
        self.links = _Links(_block_diagonal(whitening[kind]) @ links, kind, width)
        self.within = self.gram - self.links.over_blocks(np.tile(np.eye(width), (len(first), 1, 1)))

    def _reduce(self, blocks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Adds the identity to the blocks. Gives their inverses, and the dense matrix without them."""
        blocks += np.eye(len(self.slot_terms))
        inverses = np.linalg.inv(blocks)
        return inverses, self.within + self.links.over_blocks(inverses)

    def _solve(self, blocks: np.ndarray, system: np.ndarray) -> tuple[Evaluated, np.ndarray, np.ndarray]:
        """All but the gradient; the inverse of the Cholesky factor; and the weights with which the deviance
        is linear in the logarithms of that factor's diagonal."""
        random = len(self.kept_terms)
        system[range(random), range(random)] += 1
        factor, failed = lapack.dpotrf(system, lower=True)
        if failed:
            raise np.linalg.LinAlgError("the model leaves no residual variation")
        inverse, _ = lapack.dtrtri(factor, lower=True)
        diagonal = factor.diagonal()
        weights = np.ones(len(system))
        weights[random:-1], weights[-1] = self.reml, self.df
        deviance = (
            self.repeats @ np.linalg.slogdet(blocks)[1]
            + 2 * weights @ np.log(diagonal)
            + self.df * (1 + np.log(2 * np.pi / self.df))
        )
        variance = float(diagonal[-1] ** 2 / self.df)
        fixed = inverse[random:-1, random:-1]
        coefficients = -inverse[-1, random:-1] * diagonal[-1]
        found = Evaluated(float(deviance), weights[:0], variance, coefficients, variance * fixed.T @ fixed)
        return found, inverse, weights

    def _by_slots(self, inverses: np.ndarray, root: np.ndarray) -> np.ndarray:
        """The derivative by the covariance of each two slots."""
        solved = self.roots @ inverses
        left = self.repeats[:, None, None] * self.roots - solved @ self.links.by_kind(root.T @ root)
        return np.tensordot(left, solved, ([0, 2], [0, 2]))

    def __call__(self, ratios: np.ndarray) -> Evaluated:
        """For terms that are not correlated."""
        random = len(self.kept_terms)
        blocks = self.roots.transpose(0, 2, 1) * ratios[self.slot_terms] @ self.roots
        inverses, reduced = self._reduce(blocks)
        scale = np.ones(len(reduced))
        scale[:random] = np.sqrt(ratios[self.kept_terms])
        system = reduced * scale * scale[:, None]
        found, inverse, weights = self._solve(blocks, system)
        root = inverse * scale * np.sqrt(weights)[:, None]
        # Two forms of one derivative: the first loses its digits at small ratios, the second at large ones.
        small = np.flatnonzero(system.diagonal()[:random] < 1.1)
        by_level = (1 - weights @ np.square(inverse[:, :random])) / np.maximum(scale[:random] ** 2, 1e-100)
        by_level[small] = reduced[small, small] - np.square(root @ reduced[:, small]).sum(axis=0)
        gradient = np.bincount(self.slot_terms, self._by_slots(inverses, root).diagonal(), len(ratios))
        return found._replace(gradient=gradient + np.bincount(self.kept_terms, by_level, len(ratios)))

    def correlated(self, factor: np.ndarray) -> Evaluated:
        """``factor`` times its transpose is the terms' covariance matrix, over the residual variance. The
        gradient is by its entries."""
        random, slots, kept = len(self.kept_terms), self.slot_terms, self.kept_terms
        rank = _rank_within(slots)
        same_slot, same_level = rank[:, None] == rank, self.kept_levels[:, None] == self.kept_levels
        half = self.roots.transpose(0, 2, 1) @ (factor[np.ix_(slots, slots)] * same_slot)
        blocks = half @ half.transpose(0, 2, 1)
        inverses, reduced = self._reduce(blocks)
        scale = np.eye(len(reduced))
        scale[:random, :random] = factor[np.ix_(kept, kept)] * same_level
        found, inverse, weights = self._solve(blocks, scale.T @ reduced @ scale)
        root = inverse @ scale.T * np.sqrt(weights)[:, None]
        explained, term = root @ reduced[:, :random], np.eye(len(factor))
        by_level = (reduced[:random, :random] - explained.T @ explained) * same_level
        by_terms = term[slots].T @ (self._by_slots(inverses, root) * same_slot) @ term[slots]
        by_terms += term[kept].T @ by_level @ term[kept]
        return found._replace(gradient=2 * by_terms @ factor)

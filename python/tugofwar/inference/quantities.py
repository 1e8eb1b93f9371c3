"""How far a regression may be off at each node, and which nodes would help it most."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from .._base.arguments import Floats, Integers, Singles
from .._base.runtime import Runtime, serial_blas
from ..methods.regression.field import FEW, Field
from ..methods.regression.kernels import Likeness
from ..methods.sources.tables import evenly

LEVEL = 0.9
ENOUGH = 19  # hidden values, from which their own quantile is used
SAMPLE, ANCHORS = 1500, 1000  # nodes and labels, from which suggestions are planned


@dataclass(frozen=True)
class Prior:
    """The covariance that the fit found most likely."""

    alike: list[Likeness]
    field: Field

    def between(self, rows: Integers | slice, others: Integers) -> Singles:
        parts = (
            share * own.kernel(own.table[rows], own.table[others]) for share, own in self._used
        )
        return sum(parts, np.zeros((1, 1), np.float32))

    def variances(self, rows: Integers | slice) -> Singles:
        parts = (share * own.kernel.diagonal(own.table[rows]) for share, own in self._used)
        return sum(parts, np.full(1, self.field.noise, np.float32))

    def precision(self, nodes: Integers) -> Floats:
        gram = self.between(nodes, nodes)
        np.fill_diagonal(gram, self.variances(nodes))
        return np.asarray(np.linalg.inv(gram.astype(np.float64)), np.float64)

    @property
    def _used(self) -> list[tuple[float, Likeness]]:
        return [
            own
            for own in zip(self.field.mixture.tolist(), self.alike, strict=True)
            if own[0] > 1e-3
        ]


@serial_blas()
def half_widths(prior: Prior, nodes: Integers, errors: Floats, runtime: Runtime) -> Floats:
    """The process gives their shape, and the ``errors`` of the hidden values their size."""
    anchors = nodes[evenly(nodes.size, FEW)]
    precision = prior.precision(anchors)

    def block(rows: slice) -> Floats:
        near = prior.between(rows, anchors).astype(np.float64)
        return prior.variances(rows) - np.vecdot(near @ precision, near)

    variances = runtime.by_blocks(block, len(prior.field.values), 2048)
    variances[anchors] = 1 / np.diag(precision)
    spreads = np.sqrt(np.maximum(variances, prior.field.noise))
    sizes = np.sort(np.abs(errors / spreads[nodes])[~np.isnan(errors)])
    if sizes.size >= ENOUGH:
        return spreads * np.interp(LEVEL * (sizes.size + 1) - 1, np.arange(sizes.size), sizes)
    if not sizes.any():  # one value, or a few equal ones, say nothing of the spread
        return spreads * np.inf
    return spreads * stdtrit(sizes.size - 1, (1 + LEVEL) / 2) * np.sqrt(np.mean(sizes**2))


@serial_blas()
def suggestions(prior: Prior, nodes: Integers, free: Integers, n: int, seed: int) -> Integers:
    """Each of them takes away the most variance that the ones before it leave."""
    free = np.random.default_rng(seed).permutation(free)
    sample, anchors = free[:SAMPLE], nodes[evenly(nodes.size, ANCHORS)]
    if not sample.size:
        return sample
    near = prior.between(sample, anchors)
    left = prior.between(sample, sample) - near @ prior.precision(anchors) @ near.T
    picks: list[int] = []
    for _ in range(min(n, sample.size, SAMPLE // 3)):
        variances = np.maximum(np.diag(left), 0) + prior.field.noise
        gains = np.vecdot(left, left) / variances
        gains[picks] = -np.inf
        picks.append(best := int(gains.argmax()))
        left -= np.outer(left[best] / variances[best], left[best])
    return np.r_[sample[picks], np.delete(free, picks)][:n]

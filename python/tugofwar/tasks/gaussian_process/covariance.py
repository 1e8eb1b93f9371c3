"""How far a regression may be off at each node, and which nodes would help it most."""

import numpy as np

from ..._base.arguments import Floats, Integers, Singles
from ..._base.runtime import Runtime, serial_blas
from ...methods.arrays import evenly
from ...validation.calibration import interval_factor
from .field import FEW, Field
from .kernels import NodeKernel

SAMPLE, ANCHORS = 1500, 1000  # nodes and labels, from which suggestions are planned
LEAST_SHARE = 1e-3  # of the mixture, below which a kernel is left out
BLOCK = 2048  # nodes whose variance is worked out at a time


class Covariance:
    """The mixture of kernels, and the noise, that the fit found most likely."""

    def __init__(self, kernels: list[NodeKernel], field: Field) -> None:
        shares = zip(field.mixture.tolist(), kernels, strict=True)
        self._parts = [(share, *part[:2]) for share, part in shares if share > LEAST_SHARE]
        self._noise, self._n_nodes = field.noise, len(field.values)

    @serial_blas()
    def half_widths(self, nodes: Integers, errors: Floats, runtime: Runtime) -> Floats:
        """Of every node's interval. The process gives their shape, and their size comes from the
        ``errors`` at the labelled ``nodes`` while those were hidden."""
        anchors = nodes[evenly(nodes.size, FEW)]
        precision = self._precision(anchors)

        def block(rows: slice) -> Floats:
            near = self._between(rows, anchors).astype(np.float64)
            return self._variances(rows) - np.vecdot(near @ precision, near)

        variances = runtime.by_blocks(block, self._n_nodes, BLOCK)
        variances[anchors] = 1 / np.diag(precision)
        spreads = np.sqrt(np.maximum(variances, self._noise))
        return spreads * interval_factor((errors / spreads[nodes])[~np.isnan(errors)])

    @serial_blas()
    def suggestions(self, nodes: Integers, free: Integers, n: int, seed: int) -> Integers:
        """``n`` of the ``free`` nodes. Each takes away the most variance that the others leave."""
        free = np.random.default_rng(seed).permutation(free)
        sample, anchors = free[:SAMPLE], nodes[evenly(nodes.size, ANCHORS)]
        if not sample.size:
            return sample
        near = self._between(sample, anchors)
        left = self._between(sample, sample) - near @ self._precision(anchors) @ near.T
        picks: list[int] = []
        for _ in range(min(n, sample.size, SAMPLE // 3)):
            variances = np.maximum(np.diag(left), 0) + self._noise
            gains = np.vecdot(left, left) / variances
            gains[picks] = -np.inf
            picks.append(best := int(gains.argmax()))
            left -= np.outer(left[best] / variances[best], left[best])
        return np.r_[sample[picks], np.delete(free, picks)][:n]

    def _between(self, rows: Integers | slice, others: Integers) -> Singles:
        parts = (share * kernel(table[rows], table[others]) for share, kernel, table in self._parts)
        return sum(parts, np.zeros((1, 1), np.float32))

    def _variances(self, rows: Integers | slice) -> Singles:
        parts = (share * kernel.diagonal(table[rows]) for share, kernel, table in self._parts)
        return sum(parts, np.full(1, self._noise, np.float32))

    def _precision(self, nodes: Integers) -> Floats:
        gram = self._between(nodes, nodes)
        np.fill_diagonal(gram, self._variances(nodes))
        return np.asarray(np.linalg.inv(gram.astype(np.float64)), np.float64)

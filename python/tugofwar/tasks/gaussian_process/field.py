"""The values of all nodes: a Gaussian process, and then what it missed at labels close by."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..._base.arguments import Flags, Floats, Integers
from ..._base.runtime import Runtime, serial_blas
from ...graph.prepared import PreparedGraph
from .kernels import NodeKernel, Term
from .process import Process, mixtures

FEW = 150  # labels, on which the mixtures are compared
MANY = 1500  # labels in the process, which takes their cube. The others count through their edges.
SLIGHT = 0.02  # the share of a mixture below which a kernel is left out
LINEAR = 3.0  # the log odds of a linear fit over any other mixture, which makes it half the prior
PRIOR_LABELS = (
    1.0  # imagined labels with no error among a node's neighbours, which damp the correction
)
ONE_STEP = np.array([0.0, 1.0])


@dataclass(frozen=True)
class Field:
    values: Floats  # of every node, with a column for each of those given
    hidden: Floats  # each given value as predicted from the others, or NaN
    direct: list[Term]  # the part of the values that is a function of the points
    mixture: Floats  # of the first column, as is the noise
    noise: float

    @classmethod
    @serial_blas()
    def fit(
        cls,
        graph: PreparedGraph,
        kernels: list[NodeKernel],
        nodes: Integers,
        given: Floats,
        seed: int,
        runtime: Runtime,
    ) -> Self:
        """``given`` has a row for each of ``nodes``, and NaN where a value is unknown."""
        order, known = np.random.default_rng(seed).permutation(nodes.size), ~np.isnan(given)
        groups = _groups(known)
        limit = max(int(MANY / len(groups) ** (1 / 3)), FEW)
        weights = np.zeros((len(kernels), *given.shape), np.float32)
        offsets = np.zeros(known.shape[1])
        hidden, anchored, processes = np.nan * given, np.zeros_like(known), []
        for columns in groups:
            places = order[known[order, columns[0]]][:limit]
            cells = np.ix_(places, columns)
            processes.append(process := _process(kernels, nodes[places], given[cells]))
            weights[:, *cells], offsets[columns] = process.weights, process.offsets
            hidden[cells], anchored[cells] = process.hidden, True
        values, direct = np.tile(offsets, (graph.n_nodes, 1)), []
        for (kernel, table, is_direct), duals in zip(kernels, weights, strict=True):
            if (used := duals.any(axis=1)).any():
                term = Term(kernel, table[nodes[used]], duals[used])
                values += term(table, runtime)
                direct += [term] * is_direct
        hidden = np.where(known & ~anchored, values[nodes], hidden)
        nearby = _nearby(graph, nodes, given - hidden)
        values, hidden = values + nearby, hidden + nearby[nodes]
        return cls(values, hidden, direct, processes[0].mixture, processes[0].noise)


def _groups(known: Flags) -> list[list[int]]:
    """Columns that are known at the same nodes share their work."""
    groups: dict[bytes, list[int]] = {}
    for column, is_known in enumerate(known.T):
        groups.setdefault(is_known.tobytes(), []).append(column)
    return list(groups.values())


def gram_matrices(kernels: list[NodeKernel], nodes: Integers) -> Floats:
    grams = np.array(
        [kernel(table[nodes], table[nodes]) for kernel, table, _ in kernels], np.float64
    )
    for gram, (kernel, table, _) in zip(grams, kernels, strict=True):
        np.fill_diagonal(gram, kernel.diagonal(table[nodes]))
    return grams


def _process(kernels: list[NodeKernel], nodes: Integers, values: Floats) -> Process:
    grams = gram_matrices(kernels, nodes)
    favour = LINEAR * (kernels[0].kernel.shape == "linear")
    process = Process.fit(grams[:, :FEW, :FEW], values[:FEW], mixtures(len(kernels)), favour)
    if nodes.size <= FEW:
        return process
    return Process.fit(grams, values, (process.mixture * (process.mixture > SLIGHT))[None])


def _nearby(graph: PreparedGraph, nodes: Integers, errors: Floats) -> Floats:
    """A correction for each node, from the errors at the labels one and two steps away.

    The two mean errors are weighted by how well they predict the error at a label. That label's
    own error is left out of them, so the correction is fair at the labels too.
    """
    known, width = ~np.isnan(errors), errors.shape[1]
    table = np.zeros((graph.n_nodes, 2 * width), np.float32)
    table[nodes] = np.c_[np.nan_to_num(errors), known]
    degrees, matrix = np.maximum(graph.degrees, 1e-300), graph.matrix
    one = graph.diffuse(table, ONE_STEP)
    two = graph.diffuse(one, ONE_STEP)
    two[nodes] -= (matrix[nodes].power(2) @ (1 / degrees) / degrees[nodes])[:, None] * table[nodes]
    counts = np.maximum(np.diff(matrix.indptr), 1).astype(np.float32)[:, None]
    means = [sums[:, :width] / (sums[:, width:] + PRIOR_LABELS / counts) for sums in (one, two)]
    design, target = np.array([mean[nodes][known] for mean in means], np.float64), errors[known]
    penalty = np.eye(2) * (4 * target @ target / max(nodes.size, 1) + 1e-30)
    slopes = np.clip(np.linalg.solve(design @ design.T + penalty, design @ target), 0, 2)
    return slopes[0] * means[0] + slopes[1] * means[1]

"""Stochastic block models with two blocks: Lemma 4.21 and Theorem 4.22."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .._base import arguments
from .._base.arguments import Floats
from .._base.docstrings import documented, documented_like, public
from ..graph import Graph, require_graph
from ..solvers import solve


@public
@dataclass(frozen=True, repr=False)
class BlockGuarantee:
    """The result of :func:`block_guarantee`.

    Attributes
    ----------
    ratio : float
        ``(r / q) β``, which is ``within / between * rate``.
    threshold : float
        What ``ratio`` must exceed (4.32).
    holds : bool
        Whether it does. Within the two bounds below, all nodes are then classified correctly at
        finite p.
    probability : float
        The least chance that every node is within those bounds (4.29).
    crossing_bounds : tuple of two floats
        For each block, the largest share of a node's neighbours in the other block (4.30).
    labeled_bound : float
        The least labelled share of a node's neighbours in its own block (4.31).
    sigmas : tuple of two floats
        The σ₁ and σ₂ that were used.

    Examples
    --------
    >>> promise = block_guarantee([1500, 1500], 0.5, 0.25, rate=0.2)
    >>> promise.ratio, promise.holds
    (0.4, False)
    """

    ratio: float
    threshold: float
    holds: bool
    probability: float
    crossing_bounds: tuple[float, float]
    labeled_bound: float
    sigmas: tuple[float, float]

    def __repr__(self) -> str:
        sides = f"(r / q) β = {self.ratio:.3g}", f"{self.threshold:.3g}"
        if not self.holds:
            return f"Theorem 4.22 does not apply: {sides[0]} is not above {sides[1]}."
        start = f"Theorem 4.22 applies, since {sides[0]} is above {sides[1]}"
        if self.probability == 0:
            return f"{start}, but the blocks are too small for it to promise any probability."
        return f"{start}: all nodes are right with probability at least {self.probability:.6g}."


@documented
def block_guarantee(
    sizes: Sequence[int],
    within: float,
    between: float,
    *,
    rate: float,
    sigmas: tuple[float, float] | None = None,
) -> BlockGuarantee:
    """What the paper promises for an :func:`sbm_graph` with two blocks and random labels.

    Parameters
    ----------
    sizes : sequence of two ints
        The number of nodes in each block.
    within : float
        r, the chance that two nodes of one block are joined.
    between : float
        q, the chance that two nodes of different blocks are joined.
    rate : float
        β, the chance that a node is labelled.
    sigmas : tuple of two floats, or None
        The paper's σ₁ ≥ 0 and 0 ≤ σ₂ < 1. None takes the pair on a fine grid that promises the
        most, or 0 if the theorem cannot apply.

    Returns
    -------
    BlockGuarantee

    References
    ----------
    [Calder and Drenska], Lemma 4.21 and Theorem 4.22.

    Examples
    --------
    >>> block_guarantee([1500, 1500], 0.5, 0.25, rate=0.2)
    Theorem 4.22 does not apply: (r / q) β = 0.4 is not above 1.
    >>> block_guarantee([20_000, 20_000], 0.5, 0.01, rate=0.2).probability > 0.999
    True
    """
    if np.shape(sizes) != (2,):
        raise ValueError(f"sizes is {sizes!r}, but the theorem is about two blocks.")
    size = np.array([arguments.count("each of sizes", n, least=2) for n in sizes], float)
    for name, chance in [("within", within), ("between", between), ("rate", rate)]:
        if not 0 < arguments.number(name, chance) <= 1:
            raise ValueError(f"{name} is {chance}, but must be above 0 and at most 1.")
    other_size, ratio = size[::-1], within / between * rate
    skew = float(np.max(size / (other_size - 1)))

    def failure(sigma_1: float, sigma_2: float) -> float:
        crossing = np.exp(-between * other_size * sigma_1**2 / (2 * (1 + sigma_1 / 3)))
        return float(size @ (crossing + 3 * np.exp(-rate * within * size * sigma_2**2 / 8)))

    if sigmas is None:
        # For each σ₂ the best σ₁ is the largest that (4.32) allows.
        sigmas_2 = np.linspace(0, 1, 1000, endpoint=False)
        sigmas_1 = (1 - 1e-9) * ratio / skew * (1 - sigmas_2) ** 2 / (1 + sigmas_2) - 1
        pairs = [(float(a), float(b)) for a, b in zip(sigmas_1, sigmas_2, strict=True) if a >= 0]
        sigmas = min(pairs, key=lambda pair: failure(*pair), default=(0.0, 0.0))
    if np.shape(sigmas) != (2,) or not (0 <= sigmas[0] < np.inf and 0 <= sigmas[1] < 1):
        raise ValueError(f"sigmas is {sigmas!r}, but must be a pair with σ₁ ≥ 0 and 0 ≤ σ₂ < 1.")
    sigma_1, sigma_2 = sigmas
    threshold = (1 + sigma_1) * (1 + sigma_2) / (1 - sigma_2) ** 2 * skew
    across = (1 + sigma_1) * between * other_size
    crossing = across / (across + (1 - sigma_2) * within * (size - 1))
    return BlockGuarantee(
        ratio=ratio,
        threshold=threshold,
        holds=bool(ratio > threshold),
        probability=max(0.0, 1 - failure(sigma_1, sigma_2)),
        crossing_bounds=(float(crossing[0]), float(crossing[1])),
        labeled_bound=(1 - sigma_2) / (1 + sigma_2) * rate,
        sigmas=(sigma_1, sigma_2),
    )


@documented_like(solve)
def block_shares(graph: Graph, nodes: ArrayLike, blocks: ArrayLike) -> tuple[Floats, Floats]:
    """The two shares that :func:`block_guarantee` bounds, measured at each node of a graph.

    Parameters
    ----------
    blocks : array-like of shape (n,)
        The block of each node.

    Returns
    -------
    crossing : ndarray of shape (n,)
        γ, the share of a node's weight that leaves its block. NaN if it has no edge.
    labeled : ndarray of shape (n,)
        β, the labelled share of the rest. NaN if there is no rest.

    References
    ----------
    [Calder and Drenska], (4.27) and (4.28).

    Examples
    --------
    >>> path = Graph.from_edges([0, 1, 2], [1, 2, 3])
    >>> [shares.tolist() for shares in block_shares(path, [0], [0, 0, 1, 1])]
    [[0.0, 0.5, 0.5, 0.0], [0.0, 1.0, 0.0, 0.0]]
    """
    require_graph(graph)
    n, blocks, edges = graph.n_nodes, np.asarray(blocks), graph.to_scipy().tocoo()
    if blocks.shape != (n,):
        raise ValueError(f"blocks has shape {blocks.shape}, but needs an entry for all {n} nodes.")
    inside = blocks[edges.row] == blocks[edges.col]
    labeled = np.isin(edges.col, arguments.positions("nodes", nodes, n))
    across, within, to_labels = (
        np.bincount(edges.row, edges.data * chosen, n)
        for chosen in (~inside, inside, inside & labeled)
    )
    with np.errstate(invalid="ignore"):
        return across / (across + within), to_labels / within

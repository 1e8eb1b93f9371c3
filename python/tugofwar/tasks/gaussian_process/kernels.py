"""The ways in which two nodes can be alike. They need no labels."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from ..._base.arguments import Singles
from ..._base.runtime import Runtime
from ...auto.views import Views
from ...graph.prepared import PreparedGraph
from ...methods.arrays import BLOCK, distances, evenly

Shape: TypeAlias = Literal["linear", "smooth", "rough"]

# A node's place in the graph comes from so many columns of noise, which are smoothed until about so
# many directions are left in them, or for so many steps at most.
COLUMNS, MODES, LONGEST = 48, 12.0, 300.0


@dataclass(frozen=True)
class Kernel:
    shape: Shape
    width: float  # the typical distance between two rows

    def __call__(self, rows: Singles, others: Singles) -> Singles:
        if self.shape == "linear":
            return rows @ (others.T * np.float32(2 / self.width**2))
        gaps = distances(rows, others)
        gaps *= np.float32(1 / self.width)
        if self.shape == "smooth":
            np.square(np.minimum(gaps, 8, out=gaps), out=gaps)
        return np.exp(np.negative(gaps, out=gaps), out=gaps)

    def diagonal(self, rows: Singles) -> Singles:
        squares = np.vecdot(rows, rows) * np.float32(2 / self.width**2)
        return squares if self.shape == "linear" else np.ones_like(squares)


@dataclass(frozen=True)
class Term:
    """A function of a row: its kernel with each anchor, times that anchor's weights."""

    kernel: Kernel
    anchors: Singles
    weights: Singles

    def __call__(self, table: Singles, runtime: Runtime) -> Singles:
        if self.kernel.shape == "linear":
            return self.kernel(table, self.weights.T @ self.anchors)

        def block(rows: slice) -> Singles:
            return self.kernel(table[rows], self.anchors) @ self.weights

        return runtime.by_blocks(block, len(table), 1 + BLOCK // max(len(self.anchors), 256))


class NodeKernel(NamedTuple):
    kernel: Kernel
    table: Singles  # with a row for each node
    is_direct: bool  # whether the table is the points, which a new row has too


def node_kernels(views: Views, seed: int) -> list[NodeKernel]:
    tables: list[tuple[Singles | None, list[Shape]]] = [
        (views.points, ["linear", "smooth", "rough"]),
        (views.neighbor_means if views.smoothed is None else views.smoothed, ["smooth"]),
        (_places(views.graph, seed), ["rough"]),
    ]
    if not views.is_neighbor_graph:  # in a network, how many links a node has often says much
        degrees = np.log((views.links or views.graph).degrees + 1e-3)[:, None]
        tables.append(((degrees - degrees.mean()).astype(np.float32), ["smooth"]))
    return [
        NodeKernel(Kernel(shape, _width(table)), table, table is views.points)
        for table, shapes in tables
        if table is not None
        for shape in shapes
    ]


def _width(table: Singles) -> float:
    sample = table[evenly(len(table), 2000)].astype(np.float64)
    return max(float(np.sqrt(2 * sample.var(axis=0).sum())), 1e-3)


def _places(graph: PreparedGraph, seed: int) -> Singles:
    """Unit vectors that are close where random walks from two nodes end in the same places."""
    noise = np.random.default_rng(seed).standard_normal((graph.n_nodes, COLUMNS), np.float32)
    degrees = np.maximum(graph.degrees, 1e-12)
    masses = degrees * (graph.component == np.bincount(graph.component).argmax())
    places, time = graph.heat(noise / np.sqrt(degrees, dtype=np.float32)[:, None], 2.0), 2.0
    while time < LONGEST and masses @ np.vecdot(places, places) > MODES * COLUMNS:
        places, time = graph.heat(places, time), 2 * time
    places -= (masses @ places / masses.sum()).astype(np.float32)
    return places / (np.linalg.norm(places, axis=1, keepdims=True) + np.float32(1e-30))

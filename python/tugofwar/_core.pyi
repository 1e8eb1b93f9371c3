from collections.abc import Callable, Sequence
from typing import Self, TypeAlias, TypedDict, TypeVar, final, type_check_only

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "Graph",
    "Index",
    "Part",
    "Runner",
    "Sparse",
    "assign",
    "best_columns",
    "block_model",
    "by_likeness",
    "combine",
    "cut",
    "diffuse",
    "eikonal",
    "fingerprint",
    "gaussians",
    "greens",
    "grow_forest",
    "homeward",
    "layout",
    "limits",
    "listed_products",
    "places",
    "play",
    "predict_forest",
    "query",
    "simd_levels",
    "solve",
    "solve_linear",
    "spread",
    "standardize",
    "sweep_seconds",
    "triangles",
    "vote",
    "within",
]

_Floats: TypeAlias = NDArray[np.float64]
_Singles: TypeAlias = NDArray[np.float32]
_Table = TypeVar("_Table", _Floats, _Singles)
_Nodes: TypeAlias = NDArray[np.uint32]
_Rows: TypeAlias = tuple[NDArray[np.uintp], _Nodes, _Floats]
_Features: TypeAlias = (
    NDArray[np.float32] | _Floats | tuple[NDArray[np.uintp], _Nodes, _Floats, int]
)
_Player: TypeAlias = _Floats | NDArray[np.int64] | str
_Lists: TypeAlias = tuple[_Nodes, _Floats, float | None]
_Problem: TypeAlias = tuple[Graph, _Floats, _Floats, _Floats, _Nodes, _Nodes, int]
_Three: TypeAlias = tuple[float, float, float]

@type_check_only
class _Solution(TypedDict):
    values: _Floats
    lower: _Floats
    upper: _Floats
    error_bound: _Floats
    converged: bool
    reachable: NDArray[np.bool_]
    iterations: int

@final
class Runner:
    def __new__(
        cls, threads: int, report: Callable[[float], object] | None, simd: str | None
    ) -> Self: ...

@final
class Graph:
    @staticmethod
    def from_rows(
        offsets: NDArray[np.uintp], columns: _Nodes, weights: _Floats, rule: str, runner: Runner
    ) -> Graph: ...
    @staticmethod
    def from_entries(
        n: int, rows: _Nodes, columns: _Nodes, weights: _Floats, rule: str, runner: Runner
    ) -> Graph: ...
    @property
    def n_nodes(self) -> int: ...
    @property
    def n_edges(self) -> int: ...
    def reweighted(self, weights: _Floats, runner: Runner) -> Graph: ...
    def equals(self, other: Graph) -> bool: ...
    def largest_weight(self, runner: Runner) -> float: ...
    def degrees(self, runner: Runner) -> _Floats: ...
    def groups(self, least: int, runner: Runner) -> _Nodes: ...
    def merged(self, groups: _Nodes, runner: Runner) -> Graph: ...
    def rows(self) -> _Rows: ...
    def components(self, runner: Runner) -> _Nodes: ...

@final
class Index:
    def __new__(
        cls, data: _Features, k: int, metric: str, method: str, seed: int, runner: Runner
    ) -> Self: ...
    def neighbors(self, data: _Features, runner: Runner) -> _Lists: ...
    def query(self, data: _Features, queries: _Features, runner: Runner) -> _Lists | None: ...

@final
class Sparse:
    def __new__(
        cls, offsets: NDArray[np.uintp], columns: _Nodes, values: NDArray[np.float32], width: int
    ) -> Self: ...
    def apply(
        self, series: Sequence[float] | None, values: NDArray[np.float32], runner: Runner
    ) -> NDArray[np.float32]: ...

def simd_levels() -> list[str]: ...
def block_model(
    sizes: Sequence[int], within: float, between: float, seed: int, runner: Runner
) -> Graph: ...
def query(
    data: _Features, queries: _Features, k: int, metric: str, distinct: bool, runner: Runner
) -> _Lists: ...
def places(data: _Singles | _Floats, directions: _Floats, runner: Runner) -> _Floats: ...
def within(data: _Features, epsilon: float, metric: str, runner: Runner) -> _Rows: ...
def solve(
    graph: Graph,
    nodes: _Nodes,
    values: _Floats,
    start: _Floats | None,
    params: tuple[float, bool, float, int],
    runner: Runner,
) -> _Solution: ...
def solve_linear(
    graph: Graph,
    equation: _Floats | int | float,
    fixed: _Nodes,
    start: _Floats,
    params: tuple[float, int],
    runner: Runner,
) -> tuple[_Floats, bool, int]: ...
def diffuse(
    graph: Graph, rates: _Floats, coefficients: _Floats, values: _Table, runner: Runner
) -> _Table: ...
def fingerprint(data: NDArray[np.uint8], runner: Runner) -> int: ...
def greens(
    problem: _Problem, tol: float, max_iter: int, runner: Runner
) -> tuple[_Singles, bool, int]: ...
def standardize(problem: _Problem, scores: _Singles, runner: Runner) -> _Singles: ...
def vote(
    problem: _Problem,
    start: _Singles,
    shares: _Floats,
    params: tuple[int, list[_Floats], _Three, float],
    runner: Runner,
) -> _Singles: ...
def gaussians(
    problem: _Problem,
    points: _Singles,
    guess: _Singles,
    shares: _Floats,
    params: tuple[int, _Three, float, float, float, list[float], int],
    runner: Runner,
) -> _Singles: ...
def by_likeness(
    graph: Graph, params: tuple[_Floats, float, float, int], runner: Runner
) -> Graph: ...
def cut(graph: Graph, codes: _Nodes, sample: int, runner: Runner) -> float: ...
def triangles(graph: Graph, runner: Runner) -> NDArray[np.uint64]: ...

_Forest = tuple[_Nodes, _Nodes, _Singles, _Nodes, _Nodes, _Nodes, _Singles]

def grow_forest(
    columns: _Singles,
    targets: tuple[_Nodes, _Singles, _Singles, int],
    params: tuple[int, int, bool, bool, int, int],
    runner: Runner,
) -> tuple[_Forest, _Floats]: ...
def predict_forest(arrays: _Forest, rows: _Singles, n_outputs: int, runner: Runner) -> _Singles: ...
def best_columns(scores: _Singles, runner: Runner) -> _Nodes: ...
def combine(
    tables: Sequence[_Singles], weights: _Floats, shape: tuple[int, int], runner: Runner
) -> tuple[_Singles, _Nodes, list[_Singles]]: ...
def spread(
    graph: Graph, start: tuple[_Nodes, _Singles], weights: _Three, steps: int, runner: Runner
) -> tuple[_Nodes, _Singles]: ...
def listed_products(
    points: _Singles, slopes: _Singles, classes: _Nodes, runner: Runner
) -> _Singles: ...
def eikonal(
    graph: Graph, sources: Sequence[Sequence[int]], p: float, runner: Runner
) -> _Floats: ...
def layout(graph: Graph, start: _Singles, epochs: int, runner: Runner) -> _Singles: ...
def assign(
    scores: _Floats, sizes: Sequence[tuple[int, int]], prices: _Floats, runner: Runner
) -> tuple[_Nodes, _Floats, _Floats]: ...
def play(
    graph: Graph,
    labels: tuple[_Nodes, _Floats],
    p: float,
    players: tuple[_Player, _Player],
    plan: tuple[_Nodes, int, int, int, int],
    runner: Runner,
) -> tuple[_Nodes, _Nodes, list[_Nodes]]: ...
def homeward(graph: Graph, nodes: _Nodes, runner: Runner) -> _Nodes: ...
def limits(size: int, runner: Runner) -> dict[str, float]: ...
def sweep_seconds(graph: Graph, nodes: _Nodes, values: _Floats, runner: Runner) -> float: ...

@final
class Part:
    def __new__(
        cls,
        offsets: NDArray[np.uintp],
        columns: _Nodes,
        weights: _Floats,
        free: NDArray[np.bool_],
        params: tuple[float, float | None],
        runner: Runner,
    ) -> Self: ...
    def swept(
        self, values: _Table, payoffs: list[float], sweeps: int, runner: Runner
    ) -> _Table: ...
    def residuals(self, values: _Table, runner: Runner) -> _Table: ...
    def check(self, values: _Floats, is_upper: bool, runner: Runner) -> list[bool]: ...

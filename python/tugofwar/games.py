"""The tug-of-war game whose value solves the p-Laplace equation."""

from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._base import arguments
from ._base.arguments import Floats, Integers, Seed
from ._base.docstrings import documented_like, public
from ._base.messages import warn
from ._base.runtime import Runtime
from .graph import Graph, require_graph
from .solvers import TOL, Solution, solve

Strategy: TypeAlias = str | ArrayLike
MAX_STEPS = 2**32 - 1  # The core counts a game's steps in 32 bits.


@public
@dataclass(frozen=True, eq=False, repr=False)
class Games:
    """The result of :func:`play`, with an entry or a row for each of its s starts.

    Attributes
    ----------
    starts : ndarray of int, shape (s,)
        The nodes that the games started from.
    mean : ndarray of shape (s,)
        The mean payoff.
    stderr : ndarray of shape (s,)
        Its standard error, which is NaN for a single game.
    mean_steps : ndarray of shape (s,)
        The mean length of a game.
    unfinished : ndarray of int, shape (s,)
        How many games the step limit cut off.
    ends : ndarray of int, shape (s, games)
        Where each game stopped.
    steps : ndarray of int, shape (s, games)
        The length of each game.
    endings : scipy.sparse.csr_array of shape (s, n)
        The share of the games that each labelled node ended.
    paths : list of lists of ndarray
        The nodes visited in each recorded game.

    Examples
    --------
    >>> result = play(Graph.from_edges([0, 1], [1, 2]), [2], [5.0], starts=[1, 2], record=1)
    >>> result.mean.tolist(), result.paths[1][0].tolist()
    ([5.0, 5.0], [2])
    """

    starts: Integers
    mean: Floats
    stderr: Floats
    mean_steps: Floats
    unfinished: Integers
    ends: NDArray[np.uint32]
    steps: NDArray[np.uint32]
    endings: sp.csr_array
    paths: list[list[Integers]]

    def __repr__(self) -> str:
        return (
            f"<Games: {self.ends.shape[1]} from each of {self.starts.size} starts, "
            f"{self.unfinished.sum()} unfinished>"
        )


@documented_like(solve)
def play(
    graph: Graph,
    nodes: ArrayLike,
    values: ArrayLike,
    *,
    starts: ArrayLike,
    p: float = 3.0,
    games: int = 10_000,
    maximizer: Strategy = "optimal",
    minimizer: Strategy = "optimal",
    max_steps: int = 1_000_000,
    record: int = 0,
    tol: float = TOL,
    seed: Seed = 0,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Games:
    """Plays ``games`` games from each of ``starts``.

    With chance ``1 / (p - 1)`` the token takes a step of the random walk. Otherwise a fair coin
    says which player moves it to a neighbour. On one of ``nodes`` the game ends, and pays that
    node's entry of ``values``. Under optimal play the mean payoff is the result of :func:`solve`.

    Parameters
    ----------
    values : array-like of shape (m,)
        What each of ``nodes`` pays.
    starts : array-like of int
        The positions of the nodes to start from.
    games : int
        How many games to play from each.
    maximizer : {"optimal", "nearest_label", "random"}, or array-like of int of shape (n,)
        The strategy of the player who wants a high payoff. "nearest_label" steps onto its best
        labelled neighbour, or else toward the nearest label. An array gives the neighbour to move
        to from each unlabelled node.
    minimizer : {"optimal", "nearest_label", "random"}, or array-like of int of shape (n,)
        The strategy of the player who wants a low payoff.
    max_steps : int
        A game is cut off after so many steps, with a warning. It stays in every figure, and pays
        the solution's value where it stopped.
    record : int
        How many games from each start to keep the paths of.
    tol : float
        The tolerance of the solution that optimal players follow.

    Returns
    -------
    Games

    References
    ----------
    [Calder and Drenska].

    Examples
    --------
    >>> path = Graph.from_edges([0, 1, 2, 3], [1, 2, 3, 4])
    >>> result = play(path, [0, 4], [0.0, 1.0], starts=[1], games=100_000)
    >>> result.mean.round(2).tolist(), result.endings[0, 0].round(2).item()
    ([0.25], 0.75)
    """
    require_graph(graph)
    n, runtime = graph.n_nodes, Runtime(n_jobs, progress)
    labeled = arguments.positions("nodes", nodes, n)
    start_nodes = arguments.positions("starts", starts, n)
    given, games = arguments.floats("values", values), arguments.count("games", games)
    payoffs = _payoffs(n, labeled, given)
    if arguments.count("max_steps", max_steps, least=0) > MAX_STEPS:
        raise ValueError(f"max_steps is {max_steps}, but must be at most {MAX_STEPS}.")
    record = min(arguments.count("record", record, least=0), games)
    p, tol = arguments.number("p", p), arguments.positive("tol", tol)

    @cache
    def solution() -> Solution:
        return solve(graph, labeled, given, p=p, tol=tol, n_jobs=n_jobs, progress=progress)

    def player(name: str, strategy: Strategy, bound: str) -> Any:
        if not isinstance(strategy, str):
            return _moves(name, strategy)
        arguments.choice(name, strategy, ["optimal", "nearest_label", "random"])
        if strategy != "optimal":
            return strategy
        # At p = 2 the players never move. Otherwise each is greedy on the bound that guarantees
        # their payoff. That bound drifts their way at every step, so the game must end.
        return "random" if p == 2 else getattr(solution(), bound)

    players = player("maximizer", maximizer, "lower"), player("minimizer", minimizer, "upper")
    plan = start_nodes, games, record, int(max_steps), arguments.seed("seed", seed)
    with runtime.step("Playing") as runner:
        ends, steps, paths = _core.play(graph._core, (labeled, given), p, players, plan, runner)
    ends, steps = ends.reshape(start_nodes.size, games), steps.reshape(start_nodes.size, games)
    paid = payoffs[ends]
    if (is_cut := np.isnan(paid)).any():
        warn(
            f"{is_cut.sum()} of {is_cut.size} games were cut off after {max_steps} steps, and pay "
            "the solution's value where they stopped. Raise max_steps, or change the strategies."
        )
        paid[is_cut] = solution().values[ends[is_cut]]
    finished = games - np.count_nonzero(is_cut, axis=1)
    ones = np.ones(finished.sum()), ends[~is_cut], np.r_[0, np.cumsum(finished)]
    endings = sp.csr_array(ones, shape=(start_nodes.size, n))
    endings.sum_duplicates()
    return Games(
        starts=start_nodes.astype(np.intp),
        mean=paid.mean(axis=1),
        stderr=paid.std(axis=1, ddof=1) / np.sqrt(games) if games > 1 else paid[:, 0] * np.nan,
        mean_steps=steps.mean(axis=1),
        unfinished=games - finished,
        ends=ends,
        steps=steps,
        endings=sp.csr_array(endings / games),
        paths=[
            [path.astype(np.intp) for path in paths[start * record : (start + 1) * record]]
            for start in range(start_nodes.size)
        ],
    )


def _payoffs(n: int, nodes: NDArray[np.uint32], values: Floats) -> Floats:
    """What each node pays, or NaN if the game goes on."""
    if values.shape != nodes.shape or not nodes.size:
        raise ValueError(
            f"values has shape {values.shape}, but a game needs one number for each of nodes, and "
            "at least one. For a class, pay 1 on its labels and 0 on the others."
        )
    if (bad := np.flatnonzero(~np.isfinite(values))).size:
        raise ValueError(f"values[{bad[0]}] is not finite. Leave its node out of nodes.")
    payoffs = np.full(n, np.nan)
    payoffs[nodes] = values
    if len(bad := nodes[payoffs[nodes] != values]):
        raise ValueError(f"nodes lists node {bad[0]} twice, with different values. Keep one.")
    return payoffs


def _moves(name: str, strategy: ArrayLike) -> NDArray[np.int64]:
    moves = np.asarray(strategy)
    if moves.ndim != 1 or moves.dtype.kind not in "iu":
        raise ValueError(
            f"{name} must be the name of a strategy, or list for each node the position of the "
            f"neighbour to move to. It has shape {moves.shape} and type {moves.dtype}."
        )
    return moves.astype(np.int64)

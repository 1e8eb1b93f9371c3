"""Pictures of labels, solutions and games. Needs the extra ``plot``.

Each function draws on ``ax``, or on a new figure, and returns the axes.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._base import arguments
from ._base.arguments import Floats
from ._base.docstrings import documented, documented_like
from ._base.extras import requires_extra
from .games import Games
from .graph.convert.matrices import Matrix
from .graph.layout import flatten

with requires_extra("plot"):
    from matplotlib import colormaps, pyplot
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

__all__ = ["game_paths", "label_map", "learning_curves", "surface"]

MAX_LEGEND = 20  # A judgement: a legend of more classes would not fit beside the picture.


@documented
def label_map(model: Any, points: Matrix | None = None, *, ax: Axes | None = None) -> Axes:
    """Draws a classifier's labels as colours, paler where it is less sure. Stars are given.

    Parameters
    ----------
    model : classifier
        One of this package's, fitted.
    points : array-like of shape (n, 2), or None
        Where to draw each row. None places a sample of up to 3,000 rows by the graph.
    ax : matplotlib.axes.Axes or None
        The axes to draw on. None makes a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import tugofwar as tow
    >>> points = np.random.default_rng(0).random((50, 2))
    >>> model = tow.AutoClassifier().fit(points, ["cat", "dog"] + [None] * 48)
    >>> [text.get_text() for text in label_map(model, points).get_legend().texts]
    ['cat', 'dog']
    """
    given = model.status_ == "given"
    if points is None:
        rows, places = flatten(model.graph_, np.flatnonzero(given))
    else:
        rows, places = np.arange(given.size), _points(points, given.size)
    code = {name: place for place, name in enumerate(model.classes_.tolist())}
    count, codes = len(code), [code.get(name, 0) for name in model.transduction_[rows].tolist()]
    palette = colormaps["tab10" if count <= 10 else "tab20" if count <= 20 else "turbo"]
    colors = palette(np.arange(count) if count <= 20 else np.linspace(0, 1, count))[:, :3]
    strength = 0.2 + 0.8 * model.confidence_[rows, None]
    shades, unreachable = 1 - strength * (1 - colors[codes]), ~model.reachable_[rows]
    ax, size, given = ax or pyplot.subplots()[1], np.clip(20_000 / rows.size, 1, 30), given[rows]
    x, y = places.T
    ax.scatter(x[~unreachable], y[~unreachable], s=size, c=shades[~unreachable], linewidths=0)
    crosses = ax.scatter(
        x[unreachable], y[unreachable], s=size, c="gray", marker="x", linewidths=0.6
    )
    stars = np.clip(8000 / max(given.sum(), 1), 25, 130)
    ax.scatter(x[given], y[given], stars, shades[given], marker="*", edgecolors="k", linewidths=0.6)
    entries: list[tuple[Artist, str]] = [
        (Line2D([], [], marker="o", linestyle="", color=color), str(name))
        for color, name in zip(colors[:MAX_LEGEND], model.classes_, strict=False)
    ]
    title = f"{MAX_LEGEND} of {count} classes" if count > MAX_LEGEND else None
    entries += [(crosses, "(unreachable)")] * int(unreachable.any())
    _legend(ax, entries, title=title, loc="center left", bbox_to_anchor=(1, 0.5))
    ax.set(xticks=[], yticks=[], title="Stars are given; paler is less sure")
    return ax


@documented
def surface(points: Matrix, values: ArrayLike, *, ax: Any = None) -> Any:
    """Draws a function on points in the plane as a surface.

    Parameters
    ----------
    points : array-like of shape (n, 2)
        Where each value lies.
    values : array-like of shape (n,)
        The heights. Those that are not finite are left out.
    ax : mpl_toolkits.mplot3d.Axes3D or None
        Axes made with ``projection="3d"``. None makes a new figure.

    Returns
    -------
    mpl_toolkits.mplot3d.Axes3D

    Examples
    --------
    >>> surface([[0, 0], [0, 1], [1, 0], [1, 1]], [0.0, 0.5, 0.5, 1.0])
    <Axes3D: >
    """
    heights = arguments.floats("values", values)
    if heights.ndim != 1:
        raise ValueError(f"values has shape {heights.shape}. Plot one column at a time.")
    places, known = _points(points, heights.size), np.isfinite(heights)
    ax = ax or pyplot.figure().add_subplot(projection="3d")
    ax.plot_trisurf(
        *places[known].T, heights[known], cmap="coolwarm", linewidth=0, antialiased=False
    )
    return ax


@documented_like(label_map)
def game_paths(points: Matrix, games: Games, *, ax: Axes | None = None) -> Axes:
    """Draws recorded games, each from a dot to a star.

    Parameters
    ----------
    points : array-like of shape (n, 2)
        Where to draw each node.
    games : Games
        The result of ``play(..., record=k)``.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import tugofwar as tow
    >>> points = np.random.default_rng(0).random((50, 2))
    >>> games = tow.play(tow.knn_graph(points), [0, 1], [0.0, 1.0], starts=[2], record=3)
    >>> len(game_paths(points, games).lines)
    3
    """
    places = _points(points, games.endings.shape[1])
    if not (paths := [path for recorded in games.paths for path in recorded]):
        raise ValueError("games holds no path. Pass record=5, say, to play.")
    ax = ax or pyplot.subplots()[1]
    x, y = places.T
    ax.scatter(x, y, s=2, c="lightgray", linewidths=0)
    for path in paths:
        ax.plot(*places[path].T, linewidth=0.8, alpha=0.8)
    for end, marker, size in [(0, "o", 40), (-1, "*", 150)]:
        nodes = [path[end] for path in paths]
        ax.scatter(x[nodes], y[nodes], size, "k", marker=marker, zorder=3)
    ax.set_aspect("equal")
    return ax


@documented_like(label_map)
def learning_curves(
    table: Any, *, x: str, y: str, by: str, log: bool = False, ax: Axes | None = None
) -> Axes:
    """Draws the mean of ``y`` against ``x``, in bands of two standard errors each way.

    Parameters
    ----------
    table : pandas.DataFrame
        A row for each trial.
    x : str
        The column for the horizontal axis.
    y : str
        The column to average.
    by : str
        The column whose values each get a curve.
    log : bool
        Whether to space ``x`` logarithmically.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame({"labels": [1, 1, 5, 5], "error": [30, 34, 11, 13], "p": 3})
    >>> learning_curves(table, x="labels", y="error", by="p")
    <Axes: xlabel='labels', ylabel='error'>
    """
    ax, entries = ax or pyplot.subplots()[1], []
    for name, trials in table.groupby(by, sort=False):
        means = trials.groupby(x)[y].agg(["mean", "sem"])
        (line,) = ax.plot(means.index, means["mean"], marker="o", markersize=3)
        band = means["mean"] - 2 * means["sem"], means["mean"] + 2 * means["sem"]
        ax.fill_between(means.index, *band, color=line.get_color(), alpha=0.2, linewidth=0)
        entries.append((line, f"{name:g}" if isinstance(name, float) else str(name)))
    if log:
        ax.set_xscale("log")
        ax.set_xticks(ticks := sorted(set(table[x])), [f"{tick:g}" for tick in ticks])
        ax.set_xticks([], minor=True)
    ax.set_xlabel(x, parse_math=False)
    ax.set_ylabel(y, parse_math=False)
    _legend(ax, entries, title=by)
    return ax


def _points(points: Matrix, n: int) -> Floats:
    if (places := arguments.floats("points", points)).shape != (n, 2):
        raise ValueError(f"points has shape {places.shape}, but must be ({n}, 2) to be drawn.")
    return places


def _legend(ax: Axes, entries: Sequence[tuple[Artist, str]], **options: Any) -> None:
    legend = ax.legend(
        [mark for mark, _ in entries], ["."] * len(entries), fontsize="small", **options
    )
    # Set afterwards, so that names with $ or a leading _ are shown as they are.
    for text, (_, name) in zip(legend.get_texts(), entries, strict=True):
        text.set(text=name, parse_math=False)

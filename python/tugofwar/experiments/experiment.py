"""What an experiment is, and the steps of measuring and drawing that several of them share."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

import tugofwar as tow

from .._base.arguments import Integers
from .._base.extras import requires_extra

with requires_extra("plot"):
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

__all__ = ["Axes", "Figure"]  # Experiments take these from here, where the extra is checked.
Row: TypeAlias = dict[str, Any]
Draw: TypeAlias = Callable[[pd.DataFrame, Figure, "Settings"], None]
EXPONENTS = (2.0, 2.5, 3.0, 5.0)  # The values of p in Figures 4 and 6 of Calder and Drenska.


@dataclass(frozen=True)
class Settings:
    out: Path = Path("results")
    seed: int = 0
    tiny: bool = False
    embedding: str | None = None
    device: str | None = None
    root: Path | None = None
    reference: Path | None = None
    progress: bool = False


@dataclass(frozen=True)
class Experiment:
    """``trial`` runs once for each of ``cases`` and each trial number, perhaps on another machine.

    It gets what ``prepare`` made, its case, and a random stream that depends only on the seed, the
    case and the trial number. It should use one thread, since the runner spreads the trials. Its
    rows, with the case and the trial number, make the table that ``draw`` plots.
    """

    cases: Callable[[Settings], list[Row]]
    trial: Callable[[Any, Row, np.random.Generator], list[Row]]
    draw: Draw
    trials: int
    prepare: Callable[[Settings], Any] = lambda settings: settings
    options: tuple[str, ...] = ()  # which of embedding, device, root and reference it reads
    alone: bool = False  # whether its trials must have the machine to themselves


def grid(**axes: Any) -> list[Row]:
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def binary_errors(graph: tow.Graph, truth: Integers, nodes: Integers) -> list[Row]:
    """For each p, the share of the unlabelled nodes on the wrong side of 1/2, or unreachable."""
    rows, solution = [], None
    for p in EXPONENTS:
        solution = tow.solve(graph, nodes, truth[nodes], p=p, start=solution, n_jobs=1)
        values = solution.values[: truth.size]  # Any further nodes only stand in for self-loops.
        wrong = np.delete(((values > 0.5) != truth) | np.isnan(values), nodes)
        rows.append({"p": p, "error_percent": 100 * wrong.mean(), "proven": solution.error_bound})
    return rows


def panels_by_data(
    figure: Figure, table: pd.DataFrame, inches: tuple[float, float], sharey: bool
) -> Iterator[tuple[Axes, Any, pd.DataFrame]]:
    """A panel for each data set in the table, with its name and its trials."""
    figure.set_size_inches(*inches)
    axes = figure.subplots(1, table.data.nunique(), sharey=sharey, squeeze=False).flat
    for ax, (name, trials) in zip(axes, table.groupby("data", sort=False), strict=True):
        yield ax, name, trials


def share_legend(figure: Figure, columns: int) -> None:
    """Replaces the panels' legends, which are all alike, with one below them."""
    legends: list[Any] = [ax.get_legend() for ax in figure.axes]
    for legend in legends:
        legend.remove()
    names = [text.get_text() for text in legend.get_texts()]
    figure.legend(legend.legend_handles, names, loc="outside lower center", ncols=columns)


def overlay(ax: Axes, settings: Settings, name: str) -> None:
    """Adds the published curves, if a folder of them was given, in the colours of ours."""
    if settings.reference is not None:
        curves = pd.read_csv(settings.reference / f"{name}.csv").groupby("p")
        for color, (_, curve) in enumerate(curves):
            ax.plot(curve["x"], curve["error_percent"], "x:", color=f"C{color}", linewidth=1)
        ax.set_title(f"{ax.get_title()}\n(dotted: Calder and Drenska)")

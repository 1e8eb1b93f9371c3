"""Tables in which a class's column depends on its own labels alone."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._base.arguments import Singles
from ..problem import Problem


class Columns(NamedTuple):
    values: Singles
    places: dict[bytes, int]  # the column of each set of labelled nodes


def by_class(
    solve: Callable[[Problem], Singles], problem: Problem, earlier: Columns | None
) -> Columns:
    """Solves only the classes whose labels ``earlier`` lacks.

    Those are solved from the start, so no error builds up over refits.
    """
    order = np.argsort(problem.codes, kind="stable")
    ends = np.cumsum(np.bincount(problem.codes, minlength=problem.n_classes))
    keys = [nodes.tobytes() for nodes in np.split(problem.nodes[order], ends[:-1])]
    places = {key: place for place, key in enumerate(keys)}
    known = np.array([-1 if earlier is None else earlier.places.get(key, -1) for key in keys])
    if earlier is None or (known < 0).all():
        return Columns(solve(problem), places)
    values = earlier.values.take(known, axis=1)
    if (new := np.flatnonzero(known < 0)).size:
        own = known[problem.codes] < 0
        nodes, codes = problem.nodes[own], np.searchsorted(new, problem.codes[own])
        values[:, new] = solve(replace(problem, nodes=nodes, codes=codes, n_classes=new.size))
    return Columns(values, places)

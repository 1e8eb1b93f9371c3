"""Assigns rows to classes so that known class sizes are met."""

import numpy as np

from .. import _core
from .._base.arguments import Floats, Integers
from .._base.messages import Argument, Message
from .problem import Problem


class Auction:
    """Assigns the reachable rows to classes of the prior's sizes, with the best total score.

    Each class has a price, and a row takes the class whose score exceeds its price by the most.
    Given labels count toward the sizes. They, or a class's absence from a component, can make the
    sizes impossible to meet, and then the result comes as close as it can.
    """

    def __init__(self, problem: Problem) -> None:
        if problem.shares is None:
            raise ValueError(
                Message(
                    "this method needs ",
                    Argument("class_prior"),
                    ": the share or count of each class, or 'uniform'. If the sizes are unknown, "
                    "use the default method.",
                )
            )
        self._rows = slice(None) if problem.reachable.all() else problem.reachable
        self._barred = np.where(problem.allowed[self._rows], 0.0, -np.inf)
        self._runner = problem.runtime.quiet()
        sizes = problem.shares * len(self._barred)
        # The 1e-6 keeps rounding from widening the bounds on a size that is a whole number.
        self._least = np.floor(sizes * (1 - problem.slack) + 1e-6).astype(int)
        self._most = np.ceil(sizes * (1 + problem.slack) - 1e-6).astype(int)
        self._prices = np.zeros(problem.n_classes)
        self.met = False

    def assign(self, scores: Floats) -> Integers:
        """The class of each row, or 0 if it is unreachable. Starts from the last call's prices."""
        bounds = list(zip(self._least.tolist(), self._most.tolist(), strict=True))
        offers = np.ascontiguousarray(scores[self._rows] + self._barred)
        classes, self._prices, self._losses = _core.assign(
            offers, bounds, self._prices, self._runner
        )
        counts = np.bincount(classes, minlength=len(bounds))
        self.met = bool(np.all((self._least <= counts) & (counts <= self._most)))
        codes = np.zeros(len(scores), dtype=np.intp)
        codes[self._rows] = classes
        return codes

    def central_prices(self) -> Floats:
        """Prices that give the last assignment with as few ties as possible."""
        prices = np.r_[self._prices, 0.0]
        # How much further the price of one class may rise above that of another.
        room = self._losses - prices[:, None] + prices
        room = np.minimum(room, 2 * room.max(where=np.isfinite(room), initial=0.0))
        for via in range(len(room)):  # Floyd and Warshall's shortest paths
            room = np.minimum(room, room[:, [via]] + room[via])
        return (prices + (room - room.T).mean(axis=1) / 2)[:-1]

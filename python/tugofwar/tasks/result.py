"""What every task gives."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.arguments import Flags, Integers
from .._base.messages import Advice, Argument, Message, warn
from ..graph.build.precomputed import Distances
from ..graph.build.space import FeatureSpace
from .data import GraphData
from .new_rows.induction import Induction
from .new_rows.outputs import Columns, Output

STATUSES = np.array(["given", "unreachable", "tied", "predicted"])


class Result(ABC):
    """The attributes speak of rows unless they say otherwise. Copies of a row share a node."""

    targets: Any  # what the task was given, from which it could be run again
    answers: NDArray[Any]  # for every row
    output: Output  # how to read the values of new rows
    codes: Integers | None = None  # of each row's class, if the task has classes
    error_bound, converged, iterations = np.inf, True, 1

    def __init__(
        self,
        data: GraphData,
        reached_nodes: Flags,
        is_given: Flags,
        tied_nodes: Flags | None = None,
    ) -> None:
        self.data, self.reached_nodes, self.is_given = data, reached_nodes, is_given
        self.reachable = data.distinct.expand(reached_nodes, False) | is_given
        tied = False if tied_nodes is None else data.distinct.expand(tied_nodes, False)
        self.status = STATUSES[np.select([is_given, ~self.reachable, tied], [0, 1, 2], 3)]

    @abstractmethod
    def columns(self) -> Columns:
        """Of the table of results, but for the ids and the status."""

    @abstractmethod
    def _make_induction(self) -> Induction: ...

    @cached_property
    def induction(self) -> Induction:
        return self._make_induction()

    def calibrated_output(self) -> Output:
        """The output for a saved model, which also says how sure it is."""
        return self.output

    def warn(self) -> None:
        """Tells the user what is amiss with the result."""
        if n_lost := int(np.count_nonzero(self.data.distinct.expand(~self.reached_nodes, False))):
            self._warn_of_unreachable(n_lost)

    def _warn_of_unreachable(self, n_lost: int) -> None:
        is_built = isinstance(self.data.domain.space, FeatureSpace | Distances)
        warn(
            Message(
                f"{n_lost} of {self.reachable.size} rows are unreachable: their part of the graph "
                "has no label, so they are left blank. Label a row in each part",
                Advice(", or raise ", Argument("n_neighbors")) if is_built else "",
                ".",
            )
        )

"""Which rows of a part's tables it sends to each neighbouring part, and which it gets from them."""

import numpy as np

from ..._base.arguments import Integers


class Borders:
    """Both sides of a border work it out from their own edges, and need not ask one another.

    Every edge is stored at both its ends. So the nodes here that have an edge to another part are
    just that part's ghosts from here, and both parts list them in the order of their numbers.
    """

    def __init__(self, sources: Integers, targets: Integers, part_starts: Integers, n: int) -> None:
        """Takes the edges that leave a part of ``n`` nodes, from its rows to nodes' numbers."""
        self.ghosts, places = np.unique(targets, return_inverse=True)
        self.target_rows = n + places  # The rows of the ghosts follow those of the nodes.
        self._ghost_starts = n + np.searchsorted(self.ghosts, part_starts)
        owners = np.searchsorted(part_starts, targets, "right") - 1
        owners, self._rows = np.divmod(np.unique(owners * n + sources), n)
        self._row_starts = np.searchsorted(owners, np.arange(part_starts.size))
        self.neighbors: list[int] = np.unique(owners).tolist()
        self.n_nodes = np.unique(self._rows).size

    def facing(self, part: int) -> Integers:
        """The rows that ``part`` has as ghosts."""
        return self._rows[slice(*self._row_starts[part : part + 2])]

    def ghosts_of(self, part: int) -> slice:
        """The rows that are copies of the nodes of ``part``."""
        return slice(*self._ghost_starts[part : part + 2])

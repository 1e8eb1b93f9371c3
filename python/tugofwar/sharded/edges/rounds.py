"""Keeps the parts in their workers' memory, and makes rounds of calls to them.

The coordinator says what to do, and gets small summaries back. The values on a border go from the
part that has them to the parts that have them as ghosts, and through no other process.
"""

import uuid
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from ..._base.arguments import Floats, Integers
from ..output import Folder
from ..peers import Peers, Reply, WorkerLostError
from .part import Equation, Part, PartFiles

Call: TypeAlias = tuple[Any, ...]  # The name of a method of Part, and its arguments.


class Key(NamedTuple):
    lease: Path  # of the run
    attempt: str  # A run loads its parts anew for each solve, and after it has lost a worker.
    number: int  # of the part


@dataclass
class _Loaded:
    part: Part
    # By round and sender. A quick neighbour may send again before this part has read the last.
    inbox: dict[int, dict[int, Floats]] = field(default_factory=lambda: defaultdict(dict))


_loaded: dict[Key, _Loaded] = {}  # A worker keeps its parts here from one round to the next.


class Rounds:
    """Loads all parts on their workers, and then runs the coordinator's rounds on them."""

    def __init__(
        self,
        peers: Peers,
        workers: list[str],
        folder: Folder,
        parts: list[PartFiles],
        equation: Equation,
        n_jobs: int | None,
    ) -> None:
        self._peers, self._folder, self._turn, attempt = peers, folder, 0, uuid.uuid4().hex
        self._workers = [workers[part.number % len(workers)] for part in parts]
        self._keys = [Key(folder.lease, attempt, part.number) for part in parts]
        pairs = zip(self._keys, parts, strict=True)
        opens = [partial(_open, key, part, equation, n_jobs) for key, part in pairs]
        sizes, cells, neighbors = zip(*peers.call(self._workers, opens), strict=True)
        self.n_parts, self.n_boundary = len(parts), sum(sizes)
        self.cells: Sequence[Integers] = cells  # of each part's nodes and ghosts
        self._routes = [{number: self._workers[number] for number in near} for near in neighbors]

    def run(self, calls: Sequence[Sequence[Call]], shares_borders: bool) -> tuple[list[Any], int]:
        """Makes each part's calls. Returns their results, and the bytes of the borders that moved.

        With ``shares_borders`` each part then sends its border to its neighbours, which take it in
        before the calls of the next round.
        """
        self._folder.check_lease()
        self._turn += 1
        tasks = [
            partial(_run, key, self._turn, part_calls, routes if shares_borders else {})
            for key, part_calls, routes in zip(self._keys, calls, self._routes, strict=True)
        ]
        results, sizes = zip(*self._peers.call(self._workers, tasks), strict=True)
        return list(results), sum(sizes)


def unload(lease: Path) -> None:
    """Frees the parts of a run on this worker."""
    for key in [key for key in _loaded if key.lease == lease]:
        _loaded.pop(key, None)


def _open(key: Key, files: PartFiles, equation: Equation, n_jobs: int | None) -> Reply:
    for old in list(_loaded):  # A killed run or an earlier attempt leaves parts here.
        if not old.lease.exists() or (old.lease == key.lease and old.attempt != key.attempt):
            _loaded.pop(old, None)
    _loaded[key] = _Loaded(part := Part(files, equation, n_jobs))
    return Reply((part.borders.n_nodes, part.cells, part.borders.neighbors))


def _find(key: Key) -> _Loaded:
    if (loaded := _loaded.get(key)) is None:
        raise WorkerLostError(f"the worker of part {key.number} no longer holds it")
    return loaded


def _run(key: Key, turn: int, calls: Sequence[Call], routes: dict[int, str]) -> Reply:
    loaded = _find(key)
    part, deliveries, size = loaded.part, [], 0
    for sender, values in loaded.inbox.pop(turn - 1, {}).items():
        part.newest[part.borders.ghosts_of(sender)] = values
    results = [getattr(part, name)(*arguments) for name, *arguments in calls]
    for number, worker in routes.items():
        values = part.newest[part.borders.facing(number)]
        deliver = partial(_deliver, key._replace(number=number), turn, key.number, values)
        deliveries.append((worker, deliver))
        size += values.nbytes
    return Reply((results, size), deliveries)


def _deliver(key: Key, turn: int, sender: int, values: Floats) -> None:
    _find(key).inbox[turn][sender] = values

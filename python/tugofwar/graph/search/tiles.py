"""Exact neighbour search on a torch device, a tile of distances at a time.

The device finds a few more candidates than needed, in single precision. Their distances are then
worked out in double precision. A row is settled if rounding cannot have hidden a nearer point.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from ..._base import devices
from ..._base.arguments import Flags, Floats, Integers
from ..._base.extras import needing
from ..._base.runtime import Runtime

with needing("torch"):
    import torch

QUERIES, OTHERS = 8192, 4096  # a tile of 134 MB
NUMBERS = 2**25  # features of either side on the device, at most
SPARE = 8  # candidates


def search(
    table: NDArray[Any], k: int, is_cosine: bool, device: Any, runtime: Runtime
) -> tuple[Integers, Floats, Flags]:
    """Each row's nearest other rows, their distances, and whether they are settled."""
    (n, width), place = table.shape, devices.choose_dense(device)
    unit = float(max(table.max(), -table.min())) or 1.0

    def exact(rows: Any) -> Floats:
        own = table[rows].astype(np.float64)
        own /= np.abs(own).max(axis=-1, keepdims=True) if is_cosine else unit
        return own / np.linalg.norm(own, axis=-1, keepdims=True) if is_cosine else own

    center, count = exact(slice(None, None, 1 + n // 2000)).mean(axis=0), min(k + SPARE, n - 1)
    most, points = 1 + NUMBERS // width, np.empty(table.shape, np.float32)
    for start in range(0, n, min(most, OTHERS)):
        rows = slice(start, start + min(most, OTHERS))
        points[rows] = exact(rows) - center
    indices, distances, settled = np.empty((n, k), np.intp), np.empty((n, k)), np.empty(n, bool)
    rounding = (4 + width**0.5) * (2**-23 if devices.has_full_precision() else 2**-7)
    with devices.threads(runtime), torch.no_grad(), torch.autocast(place.type, enabled=False):
        step = min(most, QUERIES)
        for start in tqdm(range(0, n, step), "Finding neighbours", disable=not runtime.progress):
            rows = slice(start, start + step)
            parts = devices.in_halves(
                lambda queries: _candidates(torch.from_numpy(points), queries, count, most, place),
                range(n)[rows],
            )
            rough, found = map(np.concatenate, zip(*parts, strict=True))
            own = exact(rows)
            gaps = np.transpose([np.linalg.norm(exact(column) - own, axis=1) for column in found.T])
            order = np.lexsort((found, gaps))[:, :k]
            indices[rows], distances[rows] = (
                np.take_along_axis(part, order, 1) for part in (found, gaps)
            )
            reach = distances[rows, -1]
            slack = rounding * (2 * np.linalg.norm(points[rows], axis=1) + reach) ** 2
            settled[rows] = ((rough[:, -1] - slack > reach**2) | (count == n - 1)) & (reach > 1e-18)
    return indices, distances * (1.0 if is_cosine else unit), settled


def _candidates(
    points: Any, rows: range, count: int, most: int, place: Any
) -> tuple[Any, Integers]:
    """Their squared distances in rising order, and their positions."""
    # Fewer queries, after the device ran out of memory, meet fewer other rows at a time too.
    queries, step = points[rows.start : rows.stop].to(place), min(most, OTHERS, 256 + 4 * len(rows))
    squares = queries.new_empty((len(queries), 0))
    found = squares.long()
    for start in range(0, len(points), step):
        others = points[start : start + step].to(place)
        tile = torch.addmm(others.square().sum(dim=1), queries, others.T, alpha=-2)
        tile.diagonal(rows.start - start).fill_(torch.inf)  # a row is not its own neighbour
        best = tile.topk(min(count, len(others)), largest=False, sorted=False)
        squares, found = (
            torch.cat([squares, best.values], 1),
            torch.cat([found, best.indices + start], 1),
        )
        squares, kept = squares.topk(min(count, squares.shape[1]), largest=False)
        found = found.gather(1, kept)
    squares += queries.square().sum(dim=1, keepdim=True)
    return squares.cpu().numpy(), found.cpu().numpy()

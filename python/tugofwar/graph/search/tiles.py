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
from ..._base.extras import requires_extra
from ..._base.runtime import Runtime

with requires_extra("torch"):
    import torch

# These are judgements.
TILE_ROWS, TILE_COLUMNS = 8192, 4096  # A tile of distances takes 134 MB.
MAX_CELLS = 2**25  # The most features that the device holds for either side of a tile.
SPARE_CANDIDATES, SAMPLE_ROWS = 8, 2000
# The machine epsilons of float32 and of bfloat16, the coarsest type that torch may multiply in.
FULL_EPSILON, REDUCED_EPSILON = 2**-23, 2**-7
MIN_DISTANCE = 1e-18  # The square of a smaller one nears the underflow of float32.


def search(
    table: NDArray[Any], k: int, is_cosine: bool, device: Any, runtime: Runtime
) -> tuple[Integers, Floats, Flags]:
    """Each row's nearest other rows, their distances, and whether they are settled."""
    (n, width), target = table.shape, devices.choose_dense(device)
    unit = float(max(table.max(), -table.min())) or 1.0

    def exact(rows: Any) -> Floats:
        block = table[rows].astype(np.float64)
        block /= np.abs(block).max(axis=-1, keepdims=True) if is_cosine else unit
        return block / np.linalg.norm(block, axis=-1, keepdims=True) if is_cosine else block

    center = exact(slice(None, None, 1 + n // SAMPLE_ROWS)).mean(axis=0)
    count = min(k + SPARE_CANDIDATES, n - 1)
    max_rows, points = 1 + MAX_CELLS // width, np.empty(table.shape, np.float32)
    for start in range(0, n, min(max_rows, TILE_COLUMNS)):
        rows = slice(start, start + min(max_rows, TILE_COLUMNS))
        points[rows] = exact(rows) - center
    indices, distances, settled = np.empty((n, k), np.intp), np.empty((n, k)), np.empty(n, bool)
    epsilon = FULL_EPSILON if devices.has_full_precision() else REDUCED_EPSILON
    rounding = (4 + width**0.5) * epsilon
    with devices.threads(runtime), torch.no_grad(), torch.autocast(target.type, enabled=False):
        step = min(max_rows, TILE_ROWS)
        for start in tqdm(range(0, n, step), "Finding neighbours", disable=not runtime.progress):
            rows = slice(start, start + step)
            parts = devices.in_halves(
                lambda queries: _candidates(
                    torch.from_numpy(points), queries, count, max_rows, target
                ),
                range(n)[rows],
            )
            squares, candidates = map(np.concatenate, zip(*parts, strict=True))
            block = exact(rows)
            gaps = np.transpose(
                [np.linalg.norm(exact(column) - block, axis=1) for column in candidates.T]
            )
            order = np.lexsort((candidates, gaps))[:, :k]
            indices[rows] = np.take_along_axis(candidates, order, 1)
            distances[rows] = np.take_along_axis(gaps, order, 1)
            furthest = distances[rows, -1]
            slack = rounding * (2 * np.linalg.norm(points[rows], axis=1) + furthest) ** 2
            is_clear = (squares[:, -1] - slack > furthest**2) | (count == n - 1)
            settled[rows] = is_clear & (furthest > MIN_DISTANCE)
    return indices, distances * (1.0 if is_cosine else unit), settled


def _candidates(
    points: Any, rows: range, count: int, max_rows: int, device: Any
) -> tuple[Any, Integers]:
    """The squared distances, in rising order, and positions of the ``count`` nearest points."""
    # When a lack of memory has halved the queries, the tile's other side shrinks too.
    queries = points[rows.start : rows.stop].to(device)
    step = min(max_rows, TILE_COLUMNS, 256 + 4 * len(rows))
    squares = queries.new_empty((len(queries), 0))
    indices = squares.long()
    for start in range(0, len(points), step):
        others = points[start : start + step].to(device)
        tile = torch.addmm(others.square().sum(dim=1), queries, others.T, alpha=-2)
        tile.diagonal(rows.start - start).fill_(torch.inf)  # a row is not its own neighbour
        best = tile.topk(min(count, len(others)), largest=False, sorted=False)
        squares = torch.cat([squares, best.values], 1)
        indices = torch.cat([indices, best.indices + start], 1)
        squares, kept = squares.topk(min(count, squares.shape[1]), largest=False)
        indices = indices.gather(1, kept)
    squares += queries.square().sum(dim=1, keepdim=True)
    return squares.cpu().numpy(), indices.cpu().numpy()

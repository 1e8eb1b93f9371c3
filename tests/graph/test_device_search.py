"""The search through torch, on its CPU device and on a GPU if there is one."""

import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.spatial.distance import cdist

import tugofwar as tow

torch = pytest.importorskip("torch")
DEVICES = ["cpu", *["cuda"] * torch.cuda.is_available()]
RANDOM = np.random.default_rng(0)
TABLES = {
    "plain": RANDOM.normal(size=(333, 20)),
    "single": RANDOM.normal(size=(333, 70)).astype(np.float32),
    "huge": 1e150 * RANDOM.normal(size=(100, 3)),
    "tight clusters, far apart": RANDOM.normal(size=(200, 4)) + 1e6 * (np.arange(200) % 2)[:, None],
    "copies": RANDOM.integers(1, 3, (200, 3)),
    "tiny": RANDOM.normal(size=(6, 2)),
}


@pytest.fixture(autouse=True)
def small_tiles(monkeypatch):
    monkeypatch.setattr("tugofwar.graph.search.tiles.TILE_ROWS", 50)
    monkeypatch.setattr("tugofwar.graph.search.tiles.TILE_COLUMNS", 11)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("name", TABLES)
def test_it_finds_what_all_distances_show(name, metric, device):
    X = TABLES[name]
    indices, distances = tow.nearest_neighbors(X, 5, metric=metric, device=device)
    X = X / np.linalg.norm(X.astype(float), axis=1, keepdims=True) if metric == "cosine" else X
    gaps = cdist(X, X) + np.diag(np.full(len(X), np.inf))
    assert np.allclose(distances, np.sort(gaps)[:, :5], rtol=1e-6, atol=1e-12)
    assert np.allclose(np.take_along_axis(gaps, indices, 1), distances, rtol=1e-6, atol=1e-12)
    assert np.all(np.diff(np.sort(indices)) > 0)


@pytest.mark.parametrize("device", DEVICES)
def test_the_graph_and_the_estimators_need_no_other_search(device, monkeypatch):
    X, y = TABLES["plain"], {0: "a", 1: "b"}
    graph, labels = tow.knn_graph(X).to_scipy(), tow.AutoClassifier().fit(X, y).transduction_
    for name in "Index", "query":
        monkeypatch.delattr(f"tugofwar._core.{name}")
    assert abs(tow.knn_graph(X, device=device).to_scipy() - graph).max() < 1e-9
    assert np.array_equal(tow.AutoClassifier(device=device).fit(X, y).transduction_, labels)


def test_what_it_cannot_do_is_told():
    with pytest.raises(ValueError, match="device 'nowhere' cannot be used"):
        tow.knn_graph(TABLES["tiny"], device="nowhere")
    with pytest.raises(ValueError, match="row 1"):
        tow.nearest_neighbors([[0], [np.nan], [2]], 1, device="cpu")
    with pytest.raises(ValueError, match="k is 6"):
        tow.nearest_neighbors(TABLES["tiny"], 6, device="cpu")
    with pytest.warns(UserWarning, match="sparse rows are searched on the CPU"):
        tow.knn_graph(sp.csr_array(TABLES["plain"]), device="cpu")


def test_the_search_works_with_a_backend_s_own_precision():
    program = (
        "import numpy as np, torch, tugofwar as tow\n"
        "torch.backends.cuda.matmul.fp32_precision = 'tf32'\n"
        "X = np.random.default_rng(0).normal(size=(200, 8))\n"
        "lists = [tow.nearest_neighbors(X, 5, device=d)[0] for d in ('cpu', None)]\n"
        "assert np.array_equal(*lists)"
    )
    if not hasattr(torch.backends, "fp32_precision"):
        pytest.skip("this torch has no such setting")
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_device_that_is_short_of_memory_gets_smaller_batches(monkeypatch):
    """There is room for less than one tile, which here has 50 by 11 distances."""
    X, addmm, room = np.random.default_rng(0).normal(size=(300, 8)), torch.addmm, [200]
    refused = []

    def short_of_memory(bias, queries, others, **options):
        if len(queries) * others.shape[1] > room[0]:
            refused.append(len(queries))
            raise torch.OutOfMemoryError("CUDA out of memory")
        return addmm(bias, queries, others, **options)

    monkeypatch.setattr(torch, "addmm", short_of_memory)
    assert np.array_equal(
        tow.nearest_neighbors(X, 5, device="cpu")[0], tow.nearest_neighbors(X, 5)[0]
    )
    assert set(refused) == {50, 25}
    room[0] = 0
    with pytest.raises(MemoryError, match="device='cpu'"):
        tow.nearest_neighbors(X, 5, device="cpu")

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal

import tugofwar as tow
from reference import gallery
from tugofwar import _core
from tugofwar._base.runtime import Runtime

POINTS = np.random.default_rng(0).normal(size=(6000, 5)) @ np.random.default_rng(1).random((5, 70))


def everything(n_jobs=None):
    """Runs each kernel, on a graph that is large enough to be cut into blocks."""
    lists = tow.nearest_neighbors(POINTS, 12, method="approximate", n_jobs=n_jobs)
    results = [*lists, *tow.nearest_neighbors(sp.csr_array(POINTS[:300]), 4, n_jobs=n_jobs)]
    for rows, method in (
        (slice(2500), "approximate"),
        (slice(90), "exact"),
    ):  # reduced, and in pieces
        results += tow.nearest_neighbors(np.tile(POINTS[rows], 31), 3, method=method, n_jobs=n_jobs)
    graph = tow.knn_graph(k=12, neighbors=lists, n_jobs=n_jobs)
    for p in (2, 3):
        for columns in (1, 3, 9):
            solution = tow.solve(graph, range(9), np.eye(9, columns), p=p, n_jobs=n_jobs)
            results += [solution.lower, solution.upper]
    strip = tow.knn_graph(np.random.default_rng(0).random((8000, 2)) * [30, 1], n_jobs=n_jobs)
    for columns in (1, 5):  # deep enough for coarse levels
        results.append(tow.solve(strip, range(5), np.eye(5, columns), n_jobs=n_jobs).upper)
    results.append(tow.solve(strip, range(5), np.eye(5, 2), p=np.inf, n_jobs=n_jobs).upper)
    return np.concatenate([result.ravel() for result in results])


@pytest.fixture(scope="module")
def expected():
    return everything(n_jobs=1)


@pytest.mark.parametrize("n_jobs", [2, 7])
def test_threads_change_no_bit(n_jobs, expected):
    assert_array_equal(everything(n_jobs), expected)


@pytest.mark.parametrize("level", _core.simd_levels())
def test_simd_changes_no_bit(level, expected, monkeypatch):
    monkeypatch.setenv("TUGOFWAR_SIMD", level)
    assert_array_equal(everything(), expected)


def test_an_unknown_simd_level_is_refused(monkeypatch):
    monkeypatch.setenv("TUGOFWAR_SIMD", "mmx")
    with pytest.raises(ValueError, match="TUGOFWAR_SIMD"):
        gallery.path(3)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a safe fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_work():
    expected = everything()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(everything).get(timeout=120), expected)


def test_python_threads_can_share_a_graph():
    graph = gallery.planar(2000)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: tow.solve(graph, [0, 1], [0, 1]).values, range(4)))
    assert_array_equal(results, [results[0]] * 4)


@pytest.mark.parametrize(
    "call",
    [
        lambda path: tow.solve(path, range(0, 100_000, 1000), np.eye(100), max_iter=10**9),
        lambda _: tow.nearest_neighbors(np.resize(POINTS, (400_000, 69)), 10, method="exact"),
        lambda path: tow.play(path, [0], [1], starts=[99_999], p=2, max_steps=2**31),
    ],
    ids=["solve", "search", "play"],
)
def test_ctrl_c(call, request):
    """The interrupt comes from a Python thread, so the call must also release the GIL."""
    import _thread

    # A shell's background job starts with SIGINT ignored, and these calls would never end.
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, earlier))
    path = gallery.path(100_000)
    threading.Timer(0.5, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        call(path)
    assert tow.solve(path, [0], [1]).converged


def test_progress_shows_only_on_request(capsys):
    X, _, y = gallery.blobs()
    tow.PLaplaceClassifier().fit(X, y)
    assert capsys.readouterr() == ("", "")
    tow.PLaplaceClassifier(progress=True).fit(X, y)
    out, err = capsys.readouterr()
    assert not out
    assert "Finding neighbours: 100%" in err
    assert "Solving: 100%" in err


def test_importing_loads_nothing_heavy():
    code = "import sys, tugofwar; print({'sklearn', 'torch', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_joblib_worker_keeps_to_its_share_of_the_cores(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert Runtime().threads == joblib.cpu_count()
    with joblib.parallel_config("loky", inner_max_num_threads=1):
        jobs = (joblib.delayed(getattr)(Runtime(n_jobs), "threads") for n_jobs in (None, -1, 3))
        assert joblib.Parallel(2)(jobs) == [1, 1, 3]


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="no affinity masks here")
def test_the_cores_are_counted_at_each_call(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    before, allowed = Runtime().threads, os.sched_getaffinity(0)
    try:
        os.sched_setaffinity(0, {min(allowed)})
        assert Runtime().threads == 1
    finally:
        os.sched_setaffinity(0, allowed)
    assert Runtime().threads == before

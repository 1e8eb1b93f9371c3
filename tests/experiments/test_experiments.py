import os
import signal
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing

import distributed
import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

import tugofwar as tow
from reference.chance import SEED
from tugofwar.cli import main
from tugofwar.experiments import CATALOG, runner

SELF_CONTAINED = {
    *(f"figure{n}" for n in range(1, 5)),
    "bounds",
    "igt-synthetic",
    "igt-concentration",
}
LONG_RUN = ["--trials", "150", "--seed", str(SEED)]


def run(name, out, *flags):
    assert main(["experiment", name, "--tiny", "--out", str(out), *flags]) == 0
    return pd.read_csv(out / f"{name}.csv")


def finished(out):
    try:
        with closing(sqlite3.connect(f"file:{out}/figure4.journal?mode=ro", uri=True)) as db:
            return db.execute("SELECT COUNT(*) - 1 FROM entries").fetchone()[0]
    except sqlite3.OperationalError:
        return 0


def start(out, *flags):
    """Starts 900 trials in another process, and returns once some are finished."""
    flags = ["--tiny", *LONG_RUN, "--out", out, *flags]
    process = subprocess.Popen([sys.executable, "-m", "tugofwar", "experiment", "figure4", *flags])
    while finished(out) < 10 and process.poll() is None:
        time.sleep(0.002)
    return process


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    run("figure4", out := tmp_path_factory.mktemp("local"), *LONG_RUN, "--jobs", "1")
    return (out / "figure4.csv").read_bytes()


@pytest.fixture
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 60}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.mark.parametrize("name", CATALOG)
def test_each_writes_a_table_and_a_figure(name, tmp_path, request):
    flags = ["--root", str(request.getfixturevalue("small_wikics"))] if name == "igt-wikics" else []
    if name not in SELF_CONTAINED and not flags:
        request.getfixturevalue("data_folder")
    table = run(name, tmp_path, *flags)
    assert len(table) > 1
    assert table.notna().all(axis=None)
    assert not table.duplicated().any()
    assert imread(tmp_path / f"{name}.png").std() > 0.05


@pytest.mark.usefixtures("data_folder")
def test_figure_6_says_which_embedding_it_used(tmp_path):
    assert set(run("figure6", tmp_path, "--embedding", "simclr").embedding) == {"vae", "simclr"}


def test_separate_blocks_are_easier_and_a_larger_p_helps(undisturbed, tmp_path):
    """A false alarm has a chance below one in a million.

    That is Chernoff's bound for means of 150 trials, on the distribution of 3,000 or more trials
    of each case. Blocks that cannot be told apart give an error of 51.6%, not 50%, because the
    class with more labels wins most nodes and has fewer unlabelled ones left.
    """
    (tmp_path / "table.csv").write_bytes(undisturbed)
    errors = pd.read_csv(tmp_path / "table.csv").groupby(["size_0", "ratio", "p"]).error_percent
    assert errors.std()[75, 1, 2] > 1  # the trials differ
    assert errors.mean()[75, 1, 2] == pytest.approx(51.6, abs=1.4)
    assert errors.mean()[100, 5.5, 5] < errors.mean()[100, 5.5, 2] < errors.mean()[100, 1, 2]


def test_a_killed_run_resumes_with_nothing_lost_or_repeated(undisturbed, tmp_path, monkeypatch):
    with start(tmp_path) as process:
        process.kill()
    assert 10 <= (kept := finished(tmp_path)) < 900
    drawn, draw = [], tow.sbm_graph
    monkeypatch.setattr(tow, "sbm_graph", lambda *a, **k: drawn.append(a) or draw(*a, **k))
    run("figure4", tmp_path, *LONG_RUN)
    assert len(drawn) == 900 - kept
    assert (tmp_path / "figure4.csv").read_bytes() == undisturbed


def test_trials_can_be_added_but_other_settings_are_refused(tmp_path, capsys):
    few, more = (run("figure4", tmp_path, "--trials", count) for count in ("1", "3"))
    pd.testing.assert_frame_equal(more[more.trial == 0], few)
    assert not run("figure4", tmp_path / "other", "--trials", "1", "--seed", "1").equals(few)
    (tmp_path / "figure1.journal").write_text("not a journal" * 99)
    for flags, message in [
        (["figure4", "--seed", "1"], "seed = 0, not 1"),
        (["figure4", "--device", "cpu"], "no use for --device"),
        (["figure4", "--trials", "0"], "trials is 0"),
        (["figure1"], "Move it away"),
    ]:
        assert main(["experiment", *flags, "--tiny", "--out", str(tmp_path)]) == 1
        assert message in capsys.readouterr().err


@pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)
def test_a_cluster_that_loses_a_worker_gives_the_local_results(cluster, undisturbed, tmp_path):
    victim = min(cluster.run(os.getpid).values())
    with start(tmp_path, "--scheduler", cluster.scheduler.address) as process:
        os.kill(victim, signal.SIGKILL)
        assert finished(tmp_path) < 900
        assert process.wait(timeout=300) == 0
    assert (tmp_path / "figure4.csv").read_bytes() == undisturbed


@pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)
def test_a_graph_goes_to_each_worker_once(cluster):
    def work(graph, key):
        time.sleep(0.1)
        # Every copy that arrives starts without this mark.
        fresh, graph.seen = not hasattr(graph, "seen"), True
        return [{"pid": os.getpid(), "fresh": fresh, "edges": graph.n_edges}]

    graph = tow.knn_graph(np.random.default_rng(0).random((2000, 2)))
    keys = [str(key) for key in range(40)]
    results = dict(runner.on_cluster(work, graph, keys, cluster.scheduler.address))
    rows = [results[key][0] for key in keys]
    assert {row["edges"] for row in rows} == {graph.n_edges}
    assert list(Counter(row["pid"] for row in rows if row["fresh"]).values()) == [1, 1]


@pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)
def test_a_cancelled_trial_is_no_result(cluster, monkeypatch):
    as_completed = distributed.as_completed

    def cancel_first(futures, **options):
        next(iter(futures)).cancel()
        return as_completed(futures, **options)

    monkeypatch.setattr(distributed, "as_completed", cancel_first)
    with pytest.raises(OSError, match="cancelled a trial"):
        dict(runner.on_cluster(lambda *_: [], None, ["a", "b"], cluster.scheduler.address))

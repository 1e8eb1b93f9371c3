"""On a real cluster, with worker processes."""

import os
import re
import signal
import socket
import time
from importlib import metadata
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet
import pytest
import scipy.sparse as sp
from benches.relay import counting_relay

import tugofwar as tow
from tugofwar.sharded.inputs import list_shards
from tugofwar.storage import checkpoints

pytestmark = pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)
EDGES = "label --edges in --labels y.csv --method p-laplace --parts 3"
OFTEN = "from tugofwar.sharded.edges import solving; solving.CHECKPOINT_SECONDS = 0"


@pytest.fixture
def on_cluster(cluster):
    cluster.wait_for_workers(2)
    return f"--scheduler {cluster.scheduler.address} -o out"


@pytest.fixture
def rows(workdir):
    """The command, whose local result is in ``expected``."""
    points = (
        np.random.default_rng(0).normal(size=(60_000, 4)) + 3 * (np.arange(60_000) % 2)[:, None]
    )
    workdir.write(pd.DataFrame(points, columns=list("abcd")), "in", 60)
    workdir.labels({0: "a", 1: "b"})
    workdir.run(f"{(command := 'label in --labels y.csv --memory 470MB')} -o expected")
    return command


@pytest.fixture
def edges(workdir):
    pairs = sp.triu(tow.knn_graph(np.random.default_rng(0).random((15_000, 2))).to_scipy()).tocoo()
    workdir.write(
        pd.DataFrame({"source": pairs.row, "target": pairs.col, "weight": pairs.data}), "in"
    )
    workdir.labels({0: "a", 1: "b", 2: "a", 3: "b"})
    workdir.run(f"{EDGES} -o expected")
    return EDGES


def assert_as_expected():
    assert pd.read_parquet("out").equals(pd.read_parquet("expected"))


def test_a_killed_worker_changes_no_row(workdir, cluster, rows, on_cluster):
    victim = min(cluster.run(os.getpid).values())
    with workdir.start(f"{rows} {on_cluster}", "out/part-*") as process:
        os.kill(victim, signal.SIGKILL)
        assert not Path("out/_SUCCESS").exists()
        assert process.wait(300) == 0
    assert_as_expected()


@pytest.mark.parametrize(
    ("when", "pick"),  # The worker with the lowest address coordinates.
    [("ends-*", min), ("progress", min), ("progress", max), ("fold-1/progress", max)],
)
def test_a_killed_worker_changes_no_bit_of_the_proof(
    workdir, cluster, edges, on_cluster, when, pick
):
    _, victim = pick(cluster.run(os.getpid).items())
    with workdir.start(f"{edges} {on_cluster}", f"out/_work/*/{when}", OFTEN) as process:
        os.kill(victim, signal.SIGKILL)
        assert not Path("out/_SUCCESS").exists()
        assert process.wait(300) == 0
    assert len([*Path("out/_bounds").iterdir()]) == 3
    for name in "lower", "upper":
        one, other = (
            np.stack(pd.read_parquet(f"{folder}/_bounds")[name]) for folder in ("out", "expected")
        )
        assert np.array_equal(one, other)
    assert_as_expected()


@pytest.mark.parametrize(("job", "until"), [("rows", "part-*"), ("edges", "_work/*/progress")])
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_frees_the_cluster_and_goes_on(
    workdir, cluster, on_cluster, job, until, how, request
):
    command = f"{request.getfixturevalue(job)} {on_cluster}"
    with workdir.start(command, f"out/{until}", OFTEN) as process:
        process.send_signal(how)
        assert process.wait(300) == (130 if how == signal.SIGINT else -how)
    while cluster.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)):
        time.sleep(0.01)
    if job == "edges":  # Dask has forgotten the coordinator's task, but that must also stop.
        while any(cluster.run(lambda dask_worker: len(dask_worker.active_keys)).values()):
            time.sleep(0.01)
        assert not any(Path("out").glob("_work/*/bounds-*"))
    assert len([*Path("out").glob("part-*")]) < len([*Path("expected").glob("part-*")])
    workdir.run(command)
    assert_as_expected()


def test_the_traffic_of_the_command_does_not_grow_with_the_borders(workdir, cluster, on_cluster):
    """Two rings of one size. In the second, each node also has links to anywhere, not to nearby."""
    n, random, traffic, proofs = 20_000, np.random.default_rng(0), [], []
    sources = np.tile(np.arange(n), 5)
    workdir.labels({node: "abcdefgh"[node % 8] for node in range(0, n, 125)})
    for reach in 20, n:
        steps = np.r_[np.ones(n, int), random.integers(1, reach, 4 * n)]
        workdir.write(pd.DataFrame({"source": sources, "target": (sources + steps) % n}), "in")
        with counting_relay(cluster.scheduler.address) as relay:
            workdir.run(f"{EDGES} --scheduler {relay.address} -o out-{reach}")
        traffic.append(relay.n_bytes)
        proofs.append(checkpoints.load_proof(Path(f"out-{reach}/_proof")))
    short, long = proofs
    assert long.n_boundary > 20 * short.n_boundary
    assert long.exchanged > 10 * max(traffic)
    assert 4 * n < traffic[1] < 1.2 * traffic[0]  # The relay must at least see each node's cell.


def test_an_error_in_a_round_is_not_taken_for_a_lost_worker(workdir, cluster, edges, on_cluster):
    def fill_the_disk(is_full):
        from tugofwar.sharded.edges.part import Part

        def fail(part, batch):
            raise OSError("the disk is full")

        if is_full:
            Part.working, Part.finish = Part.finish, fail
        else:
            Part.finish = Part.working
            del Part.working

    follower = [max(cluster.nthreads())]
    cluster.run(fill_the_disk, True, workers=follower)
    try:
        assert workdir.run(f"{edges} {on_cluster}", 1) == "error: the disk is full\n"
    finally:
        cluster.run(fill_the_disk, False, workers=follower)


def test_an_error_on_a_worker_names_the_shard(workdir, rows, on_cluster):
    # The command itself reads only the footer and the start of each column, which stay whole.
    table = pd.concat([pd.read_parquet(path := Path("in/s9.parquet"))] * 4)
    table.to_parquet(path, index=False, row_group_size=2000)
    start = pyarrow.parquet.read_metadata(path).row_group(1).column(0).data_page_offset
    path.write_bytes((data := path.read_bytes())[:start] + bytes(100) + data[start + 100 :])
    list_shards(Path("in"))
    assert re.search(r"s9\.parquet.*damaged", workdir.run(f"{rows} {on_cluster}", 1))


def test_a_missing_scheduler(workdir, edges, monkeypatch):
    monkeypatch.setattr("tugofwar._base.cluster.CONNECT_TIMEOUT", 0.5)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        said = workdir.run(f"{edges} --scheduler {address} -o out", 1)
    assert said == f"error: no Dask scheduler answers at {address}. Check the address.\n"


def test_another_version_on_a_worker(workdir, cluster, edges, on_cluster, tmp_path):
    (other := tmp_path / "other" / "tugofwar-0.0.1.dist-info").mkdir(parents=True)
    (other / "METADATA").write_text("Name: tugofwar\nVersion: 0.0.1\n")
    worker, place = [min(cluster.nthreads())], str(other.parent)
    cluster.run(lambda: __import__("sys").path.insert(0, place), workers=worker)
    try:
        (line,) = workdir.run(f"{edges} {on_cluster}", 1).splitlines()
    finally:
        cluster.run(lambda: __import__("sys").path.remove(place), workers=worker)
    assert (
        f"{worker[0]} has tugofwar 0.0.1, and this machine has {metadata.version('tugofwar')}"
        in line
    )


@pytest.mark.skipif(not Path("/proc/self/cwd").exists(), reason="needs Linux's /proc")
@pytest.mark.parametrize("has_another", [False, True])
def test_a_path_that_the_workers_cannot_see(workdir, cluster, edges, on_cluster, has_another):
    Path("elsewhere").mkdir()
    if has_another:
        workdir.write(pd.read_parquet("in").assign(weight=1.0), "elsewhere/in")
    cluster.run(os.chdir, Path("elsewhere").resolve())
    # This path leads each process to its own working folder.
    command = f"{edges.replace(' in ', ' /proc/self/cwd/in ')} {on_cluster}"
    (line,) = workdir.run(command, 1).splitlines()
    assert ("is another file" if has_another else "cannot see /proc/self/cwd/in.") in line

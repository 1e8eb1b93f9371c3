"""Shards give what one file gives, however their writers laid them out and typed them."""

import os
import threading
import uuid
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from tugofwar._base.messages import collected_warnings, warn
from tugofwar.sharded import pools
from tugofwar.sharded.rows import repeats

N = 60
X = np.random.default_rng(0).normal(6.0 * (np.arange(N) % 2)[:, None], size=(N, 2))
LABELS = ["a", "b"] * 2 + [None] * (N - 4)
LABEL = "label in --label-column y -o out"


def table(ids, **columns):
    return pa.table({"id": ids, "u": X[:, 0], "v": X[:, 1], "y": LABELS} | columns)


def write(*parts):
    Path("in").mkdir(exist_ok=True)
    for k, part in enumerate(parts):
        pyarrow.parquet.write_table(part, f"in/s{k}.parquet")


def assert_as_in_one_file(workdir, whole):
    pyarrow.parquet.write_table(whole, "one.parquet")
    workdir.run("label one.parquet --label-column y -o one-out.parquet")
    workdir.run(LABEL)
    result, expected = pd.read_parquet("out"), pd.read_parquet("one-out.parquet")
    assert result.id.tolist() == expected.id.tolist()
    assert result.label.tolist() == expected.label.tolist() == ["a", "b"] * (N // 2)


def test_linked_folders_and_files_without_a_suffix_count(workdir):
    whole = table(np.arange(N))
    write(whole[:20])
    Path("elsewhere").mkdir()
    pyarrow.parquet.write_table(whole[20:40], "in/t-000")
    pyarrow.parquet.write_table(whole[40:], "elsewhere/u.parquet")
    os.symlink("../elsewhere", "in/u")
    assert len(pd.read_parquet("in")) == N
    assert_as_in_one_file(workdir, whole)


@pytest.mark.parametrize(
    "ids",
    [
        12345678900.0 + np.arange(N),
        np.arange(N) / 3,
        pd.date_range("2020-01-01", periods=N, freq="h"),
        [f" d{k} " for k in range(N)],
        pytest.param(
            pa.array([f"d{k}" for k in range(N)], pa.string_view()),
            marks=pytest.mark.skipif(
                int(pa.__version__.split(".")[0]) < 21, reason="pyarrow cannot write views"
            ),
        ),
        pa.array([uuid.UUID(int=k + 2**100).bytes for k in range(N)], pa.uuid()),
    ],
    ids=["large doubles", "fractions", "times", "padding", "views", "UUIDs"],
)
def test_ids_are_spelt_as_in_one_file(workdir, ids):
    write((whole := table(ids))[:30], whole[30:])
    assert_as_in_one_file(workdir, whole)


def test_shards_may_type_a_column_differently(workdir):
    seen = pa.array(pd.date_range("2020-01-01", periods=N, freq="D")).cast(pa.timestamp("ms"))
    whole = table(np.arange(N), seen=seen)
    second = table(np.arange(N), seen=seen.cast(pa.timestamp("ns")), y=np.full(N, np.nan))
    write(whole[:30], second[30:])
    assert_as_in_one_file(workdir, whole)


def test_integer_sources_meet_double_targets(workdir):
    ends = 12345678900 + np.arange(5)
    write(pa.table({"source": ends[:-1], "target": ends[1:].astype(float)}))
    workdir.labels({ends[0]: "a", ends[4]: "b"})
    workdir.run("label --edges in --labels y.csv --method p-laplace -o out")
    assert sorted(pd.read_parquet("out").id) == list(map(str, ends))


def test_a_repeated_id_is_found_among_all_rows(workdir, monkeypatch):
    monkeypatch.setattr(repeats, "PER_BUCKET", 7)
    write((whole := table([*range(N - 1), 17]))[:30], whole[30:])
    assert "the id '17' is in s0.parquet and again in s1.parquet" in workdir.run(LABEL, 1)


def test_a_shard_that_was_edited_in_the_middle_is_refused(workdir):
    wide = np.random.default_rng(0).normal(np.arange(N)[:, None] % 2, size=(N, 800))
    whole = pa.table({"vector": list(wide), "y": LABELS})
    Path("in").mkdir()
    pyarrow.parquet.write_table(whole, "in/s.parquet", compression="none", use_dictionary=False)
    workdir.run(LABEL)
    data = bytearray(Path("in/s.parquet").read_bytes())
    data[data.index(wide[N // 2, 400].tobytes())] ^= 1
    Path("in/s.parquet").write_bytes(data)
    assert "s.parquet has changed" in workdir.run(LABEL, 1)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_the_output_is_no_more_readable_than_the_shards(workdir):
    write(table(np.arange(N)))
    Path("in/s0.parquet").chmod(0o600)
    workdir.run(f"{LABEL} --save-model m.tow")
    assert not any(
        path.stat().st_mode & 0o077 for path in [Path("m.tow"), Path("out"), *Path("out").iterdir()]
    )


def test_each_thread_collects_its_own_warnings():
    barrier, collected = threading.Barrier(4), {}

    def work(name):
        with collected_warnings() as collected[name]:
            barrier.wait()
            warn(name)
            barrier.wait()

    threads = [threading.Thread(target=work, args=[name]) for name in "abcd"]
    for step in threading.Thread.start, threading.Thread.join:
        list(map(step, threads))
    assert collected == {name: [name] for name in "abcd"}


def test_a_paused_worker_is_named_and_ends_the_job(monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(pools, "MAX_PAUSE", 1.0)

    def pause(dask_worker):
        dask_worker.status = distributed.core.Status.paused

    options = {"processes": False, "dashboard_address": None, "memory_limit": None}
    with (
        distributed.LocalCluster(n_workers=1, **options) as cluster,
        cluster.get_client() as client,
    ):
        client.run(pause)
        with pytest.warns(UserWarning, match="is paused"), pytest.raises(OSError, match="memory"):
            pools.ClusterPool(client, [], False).map("Working", abs, [1, 2])

"""Folders of shards, here and on worker processes of this machine. Each run is the real command."""

import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import distributed
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import scipy.sparse as sp

import tugofwar as tow
from tugofwar._base.arguments import Integers

from .data import load
from .harness import header, race, row
from .relay import counting_relay

PEAK = "print(re.search(r'VmHWM:\\s*(\\d+)', open('/proc/self/status').read())[1])"
COMMAND = f"import re, sys, tugofwar.cli as cli; code = cli.main(); {PEAK}; sys.exit(code)"
SOLVE = "import re, sys, tugofwar as t; t.solve(t.Graph.load(sys.argv[1]), [0, 1], [0, 1]); " + PEAK
BUDGET, WIDTH, SHARD = 700, 384, 57_000  # MB; forty such shards hold five times that


class Run(NamedTuple):
    seconds: float
    peak: float  # MB, of the command's own process
    said: str


def command(*words: object, code: str = COMMAND) -> Run:
    began = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", code, *map(str, words)], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return Run(time.perf_counter() - began, int(done.stdout) * 1024 / 1e6, done.stderr)


def fresh(folder: Path) -> Path:
    shutil.rmtree(folder / "out", ignore_errors=True)
    return folder / "out"


@contextmanager
def cluster(n_workers: int) -> Iterator[Any]:
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "memory_limit": 0}
    with (
        distributed.LocalCluster(
            n_workers=n_workers, threads_per_worker=1, silence_logs=60, **options
        ) as own,
        distributed.Client(own, set_as_default=False) as client,
    ):
        yield client


def write_vectors(path: Path, points: Any) -> None:
    path.parent.mkdir(exist_ok=True)
    column = pa.FixedSizeListArray.from_arrays(points.ravel(), points.shape[1])
    pyarrow.parquet.write_table(pa.table({"vector": column}), path, use_dictionary=False)


def write_labels(folder: Path, y: Integers) -> Path:
    rows = np.flatnonzero(y >= 0)
    pd.DataFrame({"id": rows, "label": y[rows]}).to_csv(folder / "y.csv", index=False)
    return folder / "y.csv"


def accuracy(folder: Path) -> None:
    data, found = load("fashion-mnist"), dict[str, list[tuple[float, ...]]]()
    X = np.asarray(data.features, np.float32)
    for number, points in enumerate(np.split(X, 14)):
        write_vectors(folder / "in" / f"{number}.parquet", points)
    for seed in range(3):
        labels = write_labels(folder, y := data.few_labels(5, seed=seed))
        own = tow.AutoClassifier().fit(X, y).transduction_
        found.setdefault("In memory", []).append(
            (len(X), np.mean(own == data.labels), np.nan, np.nan)
        )
        for memory in "4GB", "770MB":
            run = command(
                "label", folder / "in", "--labels", labels, "--memory", memory, "-o", fresh(folder)
            )
            right = np.mean(pd.read_parquet(folder / "out").label.astype(int) == data.labels)
            size = len(pd.read_parquet(folder / "out" / "_fitted.parquet"))
            found.setdefault(f"`--memory {memory}`", []).append(
                (size, right, run.seconds, run.peak)
            )
    header("Fashion-MNIST in 14 shards", "Rows fitted", "Accuracy", "Time", "Peak")
    for name, runs in found.items():
        rows, right, seconds, peak = np.mean(runs, axis=0)
        row(
            name,
            f"{rows:,.0f}",
            f"{right:.1%}",
            *([f"{seconds:.0f} s", f"{peak:,.0f} MB"] if peak > 0 else ["", ""]),
        )


def streaming(folder: Path) -> None:
    random = np.random.default_rng(0)
    centers, axes = 1.2 * random.normal(size=(10, 16)), random.normal(size=(16, WIDTH))
    truth, count = np.arange(SHARD) % 10, 0
    labels = write_labels(folder, truth[:50])
    header("Shards", "Size", "Rows", "Time", "Peak", "Accuracy")
    for wanted in 4, 40:
        for number in range(count, count := wanted):
            points = (centers[truth] + random.normal(size=(SHARD, 16))) @ axes
            write_vectors(folder / "in" / f"{number}.parquet", points.astype(np.float32))
        run = command(
            "label",
            folder / "in",
            "--labels",
            labels,
            "--memory",
            f"{BUDGET}MB",
            "-o",
            fresh(folder),
            "--save-model",
            folder / "m.tow",
        )
        size = sum(own.stat().st_size for own in (folder / "in").iterdir())
        right = np.mean(pd.read_parquet(folder / "out").label.astype(int) == np.tile(truth, count))
        row(
            count,
            f"{size / 1e6:,.0f} MB",
            f"{count * SHARD:,}",
            f"{run.seconds:.0f} s",
            f"{run.peak:.0f} MB",
            f"{right:.1%}",
        )
    times = []
    for n_workers in 1, 2:
        with cluster(n_workers) as client:
            words = (
                "predict",
                folder / "m.tow",
                folder / "in",
                "--scheduler",
                client.scheduler.address,
            )
            times.append(command(*words, "-o", fresh(folder)).seconds)
    one, two = times
    print(f"\n`predict` on them all: one worker {one:.1f} s, two {two:.1f} s, {one / two:.2f}×.")


def write_graph(folder: Path, graph: tow.Graph) -> pd.DataFrame:
    pairs = sp.triu(graph.to_scipy()).tocoo()
    table = pd.DataFrame({"source": pairs.row, "target": pairs.col, "weight": pairs.data})
    table = table.sample(frac=1, random_state=0)
    shutil.rmtree(folder / "in", ignore_errors=True)
    (folder / "in").mkdir()
    for number, rows in enumerate(np.array_split(np.arange(len(table)), 8)):
        table.iloc[rows].to_parquet(folder / "in" / f"{number}.parquet", index=False)
    return table


def planar(n: int) -> tuple[tow.Graph, Integers]:
    return tow.knn_graph(np.random.default_rng(0).random((n, 2))), np.r_[0, 1, np.full(n - 2, -1)]


def in_parts(folder: Path, scheduler: str) -> Run:
    words = "--labels", folder / "y.csv", "--method", "p-laplace", "--scheduler", scheduler
    return command("label", "--edges", folder / "in", *words, "-o", fresh(folder))


def graphs(folder: Path) -> None:
    mnist = load("mnist")
    cases = {
        "MNIST": (tow.knn_graph(mnist.features), mnist.few_labels(1)),
        "A million points": planar(10**6),
    }
    header(
        "Graph",
        "Command",
        "On one machine",
        "Ratio",
        "Its rounds",
        "`fit` on one machine",
        "Ratio",
        "Rounds",
        "Between the parts",
        "Through the command",
        "Proven",
        "Certified",
    )
    for name, (graph, y) in cases.items():
        write_graph(folder, graph).to_parquet(folder / "one.parquet", index=False)
        words = (
            "--labels",
            write_labels(folder, y),
            "--method",
            "p-laplace",
            "-o",
            folder / "o.parquet",
        )
        one, weights = command("label", "--edges", folder / "one.parquet", *words), graph.to_scipy()
        (fit,) = race(lambda: tow.PLaplaceClassifier().fit(tow.Graph(weights), y))  # noqa: B023
        with cluster(4) as client:
            in_parts(folder, client.scheduler.address)  # the workers import the package
            with counting_relay(client.scheduler.address) as relay:
                run = in_parts(folder, relay.address)
        rounds, seconds, size, bound, count = re.findall(
            r"rounds +(\S+) in (\S+) s.*ged (.*)\n.*bound +(\S+),.*; (\S+)", run.said
        )[0]
        labels = pd.read_parquet(folder / "out").astype({"id": int}).set_index("id").sort_index()
        sure = fit.result.certified_ & (labels.status != "tied")
        assert np.array_equal(labels.label[sure].astype(int), fit.result.transduction_[sure])
        times = [(run.seconds, one.seconds), (float(seconds), fit.seconds)]
        cells = [text for a, b in times for text in (f"{a:.1f} s", f"{b:.1f} s", f"{a / b:.1f}×")]
        traffic = size, f"{relay.n_bytes / 1e6:,.1f} MB"
        row(name, *cells, rounds, *traffic, bound, f"{count} ({fit.result.certified_.sum():,})")


def memory(folder: Path) -> None:
    graph, y = planar(4 * 10**6)
    write_graph(folder, graph)
    write_labels(folder, y)
    graph.save(folder / "graph.npz")
    del graph
    one = command(folder / "graph.npz", code=SOLVE)
    with cluster(4) as client:
        run, processes = in_parts(folder, client.scheduler.address), client.run(os.getpid).values()
        texts = [Path(f"/proc/{own}/status").read_text() for own in processes]
    peak = max(int(re.findall(r"VmHWM:\s*(\d+)", own)[0]) for own in texts) * 1024 / 1e6
    header("Four million points", "Peak", "Share", "Time")
    row("`solve` on one machine", f"{one.peak:,.0f} MB", "", f"{one.seconds:.0f} s")
    row(
        "The largest of four workers",
        f"{peak:,.0f} MB",
        f"{peak / one.peak:.0%}",
        f"{run.seconds:.0f} s",
    )
    row("The command", f"{run.peak:,.0f} MB", f"{run.peak / one.peak:.0%}", "")
    print(f"\n{run.said}")


def run() -> None:
    for table in accuracy, streaming, graphs, memory:
        with TemporaryDirectory() as folder:
            table(Path(folder))
        print()

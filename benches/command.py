"""The command line: its start, MNIST from file to file, and reading ten times the rows."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from .data import load
from .harness import header, race, row
from .process import measure

OURS = """
from tugofwar.cli import main
assert main(["label", "mnist.npy", "--labels", "known.csv", "-o", "out.csv"]) == 0
"""
THEIRS = """
import graphlearning as gl, numpy as np, pandas as pd
known, W = pd.read_csv("known.csv"), gl.weightmatrix.knn(np.load("mnist.npy"), 10)
labels = gl.ssl.poisson(W).fit_predict(known.id.values, known.label.values)
pd.DataFrame({"label": labels}).to_csv("out.csv", index_label="id")
"""
READ = """
import time
from pathlib import Path
from tugofwar.io import input_file, options
from tugofwar.io.graphs.reader import read_network
from tugofwar.io.rows.points import read_points
start, file, columns = time.perf_counter(), input_file.InputFile(Path("in.csv")), options.Columns()
{}
print(time.perf_counter() - start)
"""
READERS = {
    "Points, 20 columns": "read_points(file, columns, options.Context())",
    "Edge list": "read_network(file, columns, options.EdgeOptions(), options.Context())",
}


def _mnist(folder: Path) -> None:
    data = load("mnist")
    np.save(folder / "mnist.npy", np.asarray(data.features, np.float32))
    nodes = np.flatnonzero(data.few_labels(1) >= 0)
    known = pd.DataFrame({"id": nodes, "label": data.labels[nodes]})
    known.to_csv(folder / "known.csv", index=False)
    header("MNIST, .npy to .csv, ten labels", "Time", "Ratio", "Peak memory", "Accuracy")

    def job(script: str) -> tuple[float, float]:
        (folder / "out.csv").unlink(missing_ok=True)  # The command replaces only its own results.
        peak = measure(script, folder).megabytes
        return peak, np.mean(pd.read_csv(folder / "out.csv").label == data.labels)

    timed = race(lambda: job(OURS), lambda: job(THEIRS))
    for name, (seconds, (peak, right)) in zip(["tugofwar", "GraphLearning"], timed, strict=True):
        ratio = f"{seconds / timed[0].seconds:.1f}×"
        row(name, f"{seconds:.1f} s", ratio, f"{peak:.0f} MB", f"{right:.1%}")


def _reading(folder: Path) -> None:
    random = np.random.default_rng(0)
    header("Reading a CSV file", "Rows", "Time", "Peak memory")
    for (name, call), least in zip(READERS.items(), [100_000, 500_000], strict=True):
        for rows in least, 10 * least:
            if name == "Edge list":
                table = pd.DataFrame(random.integers(rows // 10, size=(rows, 2)))
            else:
                table = pd.DataFrame(random.normal(size=(rows, 20)).round(4))
            table.add_prefix("x").to_csv(folder / "in.csv", index=False)
            seconds, peak = min(
                (cost.printed[0], cost.megabytes)
                for cost in (measure(READ.format(call), folder) for _ in range(3))
            )
            row(name, f"{rows:,}", f"{seconds:.2f} s", f"{peak:.0f} MB")


def run() -> None:
    command = [str(Path(sys.executable).with_name("tugofwar")), "--help"]
    (timed,) = race(lambda: subprocess.check_output(command), rounds=11)
    print(f"`tugofwar --help` takes {timed.seconds:.3f} s.\n")
    with tempfile.TemporaryDirectory() as folder:
        _mnist(Path(folder))
        print()
        _reading(Path(folder))

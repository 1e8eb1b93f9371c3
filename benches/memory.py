"""MNIST from pixels to labels in a fresh process, with its peak resident memory. Linux only."""

import subprocess
import sys

from .harness import header, row

JOB = """
import pathlib, re, time
import tugofwar as tow
data, model = tow.datasets.load("mnist"), tow.PLaplaceClassifier()
X, start = data.features.astype("{}"), time.perf_counter()
model.fit(X, data.few_labels(1))
assert model.converged_
peak = re.search(r"VmHWM:\\s+(\\d+)", pathlib.Path("/proc/self/status").read_text())[1]
print(time.perf_counter() - start, int(peak) * 1024, (model.transduction_ == data.labels).mean())
"""


def run() -> None:
    header("Pixels as", "fit", "Peak memory of the process", "Accuracy")
    for dtype in ("uint8", "float32", "float64"):
        printed = subprocess.check_output([sys.executable, "-c", JOB.format(dtype)])
        seconds, peak, accuracy = map(float, printed.split())
        row(dtype, f"{seconds:.2f} s", f"{peak / 1e6:.0f} MB", f"{accuracy:.1%}")

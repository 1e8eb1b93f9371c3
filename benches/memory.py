"""MNIST from pixels to labels in a fresh process, with its peak resident memory."""

from .harness import header, row
from .process import measure

JOB = """
import time
import tugofwar as tow
data, model = tow.datasets.load("mnist"), tow.PLaplaceClassifier()
X, start = data.features.astype("{}"), time.perf_counter()
model.fit(X, data.few_labels(1))
assert model.converged_
print(time.perf_counter() - start, (model.transduction_ == data.labels).mean())
"""


def run() -> None:
    header("Pixels as", "fit", "Peak memory of the process", "Accuracy")
    for dtype in ("uint8", "float32", "float64"):
        _, peak, (seconds, accuracy) = measure(JOB.format(dtype))
        row(dtype, f"{seconds:.2f} s", f"{peak:.0f} MB", f"{accuracy:.1%}")

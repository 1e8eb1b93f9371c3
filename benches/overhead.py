"""The whole command in a fresh process, against the fit inside it and against plain scripts.

``TUGOFWAR_BASELINE`` may name the ``python`` folder of another built checkout, to time it as well.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from .data import load
from .harness import header, race, row

ROUNDS = 5
# It prints the seconds from the features to the labels, and for the default their confidence.
FIT = """
import time, numpy as np, pandas as pd, tugofwar as tow
X, known = np.load("{0}.npy"), pd.read_csv("{0}.csv")
y = np.full(len(X), -1)
y[known.id] = known.label
model, began = tow.{1}(), time.perf_counter()
model.fit(X, y).{2}
print(time.perf_counter() - began)
"""
PANDAS_SCRIPT = """
import pandas as pd, tugofwar as tow
table = pd.read_csv("wide.csv")
y = table.pop("y")
model = tow.AutoClassifier().fit(((table - table.mean()) / table.std()).to_numpy(), y)
pd.DataFrame({"label": model.transduction_, "confidence": model.confidence_}).to_csv("script.csv")
"""


def _write_inputs(folder: Path) -> dict[str, np.ndarray]:
    """Returns the true classes."""
    fashion, random = load("fashion-mnist"), np.random.default_rng(0)
    plane = random.random((200_000, 2))
    truth = {"fashion": fashion.labels, "plane": 1 * (plane[:, 0] > 0.5)}
    for name, X, rows in [
        (
            "fashion",
            np.asarray(fashion.features, np.float32),
            np.flatnonzero(fashion.few_labels(5) >= 0),
        ),
        ("plane", plane, np.arange(20)),
    ]:
        np.save(folder / f"{name}.npy", np.asarray(X))
        known = pd.DataFrame({"id": rows, "label": truth[name][rows]})
        known.to_csv(folder / f"{name}.csv", index=False)
    truth["wide"] = codes = np.arange(10_000) % 5
    X = random.normal(0.5 * random.normal(size=(5, 320))[codes]) * 10 ** random.uniform(-1, 3, 320)
    table = pd.DataFrame(X.round(4)).add_prefix("x")
    table["y"] = np.where(table.index < 25, codes.astype(str), "")
    table.to_csv(folder / "wide.csv", index=False)
    table = table[["x0", "x1", "x2", "y"]][:2000].assign(plan=random.choice(list("abc"), 2000))
    table.to_csv(folder / "small.csv", index=False)
    table.drop(columns="y")[:100].to_csv(folder / "new.csv", index=False)
    return truth


def _python(folder: Path, source: str | None, *arguments: str) -> Callable[[], str]:
    """A call that has run once, so that its modules are compiled as those of a wheel are."""
    changes = {"PYTHONPYCACHEPREFIX": str(folder / "compiled"), "PYTHONDONTWRITEBYTECODE": ""}
    env = os.environ | changes | ({"PYTHONPATH": source} if source else {})

    def call() -> str:
        command = [sys.executable, *arguments]
        return subprocess.run(
            command, cwd=folder, env=env, capture_output=True, text=True, check=True
        ).stdout

    call()
    return call


def _command(folder: Path, source: str | None, words: str) -> Callable[[], str]:
    output = "baseline.csv" if source else "out.csv"
    return _python(folder, source, "-m", "tugofwar", *words.split(), "-o", output)


def _accuracy(path: Path, truth: np.ndarray) -> str:
    return f"{np.mean(pd.read_csv(path).label == truth):.1%}"


def _beyond_the_fit(folder: Path, sources: list[str | None], truth: dict[str, np.ndarray]) -> None:
    header("`label`", "The command", "The fit alone", "Beyond the fit", "Accuracy")
    for title, name, flags, estimator, attribute in [
        ("Fashion-MNIST, the default", "fashion", "", "AutoClassifier", "confidence_"),
        (
            "200,000 planar points, p-Laplace",
            "plane",
            "--method p-laplace",
            "PLaplaceClassifier",
            "classes_",
        ),
    ]:
        words, fits = (
            f"label {name}.npy --labels {name}.csv {flags}",
            {k: list[float]() for k in sources},
        )

        def fit(source: str | None, script: str, times: list[float]) -> Callable[[], None]:
            call = _python(folder, source, "-c", script)
            return lambda: times.append(float(call()))

        script = FIT.format(name, estimator, attribute)
        commands = [_command(folder, source, words) for source in sources]
        timed = race(*commands, *(fit(k, script, fits[k]) for k in sources), rounds=ROUNDS)
        for source, (whole, _) in zip(sources, timed, strict=False):
            inside = float(np.median(fits[source]))
            right = _accuracy(folder / ("baseline.csv" if source else "out.csv"), truth[name])
            times = (f"{seconds:.2f} s" for seconds in (whole, inside, whole - inside))
            row("the baseline" if source else title, *times, right)


def run() -> None:
    sources = [None, *filter(None, [os.environ.get("TUGOFWAR_BASELINE")])]
    with tempfile.TemporaryDirectory() as name:
        truth = _write_inputs(folder := Path(name))
        _beyond_the_fit(folder, sources, truth)
        print()
        header("Command", "Time", "Against", "Time", "Ratio")
        _command(folder, None, "label small.csv --label-column y --save-model m.tow")
        for title, words, peer, script in [
            ("`predict`, 100 rows", "predict m.tow new.csv", "`import pandas`", "import pandas"),
            (
                "`label`, a CSV of 10,000 by 320",
                "label wide.csv --label-column y --encoder table",
                "a pandas script that standardises and fits",
                PANDAS_SCRIPT,
            ),
        ]:
            calls = _command(folder, None, words), _python(folder, None, "-c", script)
            ours, theirs = (one.seconds for one in race(*calls, rounds=2 * ROUNDS - 1))
            row(title, f"{ours:.2f} s", peer, f"{theirs:.2f} s", f"{ours / theirs:.2f}×")
        right = (_accuracy(folder / file, truth["wide"]) for file in ("out.csv", "script.csv"))
        print("\nOn the wide table the command is {} right, and the script {}.".format(*right))

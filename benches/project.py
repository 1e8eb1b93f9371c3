"""A session that goes on, on Fashion-MNIST's 70,000 images: adds, and work in bulk."""

import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import tugofwar as tow
from tugofwar.review.refitter import Snapshot
from tugofwar.review.selection import Filter, Selector

from .data import load
from .harness import header, row

BATCH, N_ADDS, ROUNDS = 1000, 20, 3
LABEL_SETS = range(5)  # seeds, each for ten labels a class


def timed(call: Callable[..., Any], *arguments: Any) -> float:
    began = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - began


def accuracy(session: tow.Session, truth: Any) -> float:
    """The mean over some sets of labels, all from the rows that every session starts with."""
    shares = []
    for seed in LABEL_SETS:
        rows = np.random.default_rng(seed).permutation(truth.size - N_ADDS * BATCH)
        rows = np.concatenate([rows[truth[rows] == k][:10] for k in np.unique(truth)])
        session.label(dict(zip(rows.tolist(), truth[rows].tolist(), strict=True)))
        shares.append(np.mean(session.table().label == truth))
        session.undo()
    return 100 * float(np.mean(shares))


def adds(folder: Path, points: Any, truth: Any) -> None:
    anew, single, reopening = [], [], []
    for turn in range(ROUNDS):
        anew.append(timed(tow.Session.create, folder / f"whole{turn}.tow", points))
        once = tow.Session.create(folder / f"once{turn}.tow", points[:-BATCH])
        single.append(timed(once.add, points[-BATCH:]))
        reopening.append(timed(repr, once))
    often = tow.Session.create(folder / "often.tow", points[: -N_ADDS * BATCH])
    for batch in np.split(points[-N_ADDS * BATCH :], N_ADDS):
        repr(often)  # It reads what the last add wrote, which is timed above.
        last = timed(often.add, batch)
    header("70,000 rows", "Time", "Share of making it anew", "Accuracy")
    for title, seconds, session in [
        ("Made at once", median(anew), tow.Session(folder / "whole0.tow")),
        ("The last 1,000 added", median(single), once),
        ("The last of twenty such adds", last, often),
    ]:
        share = f"{seconds / median(anew):.2f}"
        row(title, f"{seconds:.2f} s", share, f"{accuracy(session, truth):.2f}%")
    print(f"\nThe first call after an add reads the session again, in {median(reopening):.2f} s.\n")


def bulk(session: tow.Session, truth: Any) -> None:
    session.label(dict(enumerate(truth[:100].tolist())))
    work, times = session._work, dict[str, list[float]]()
    lasso = 0.5 + 0.3 * np.array([[np.cos(a), np.sin(a)] for a in np.linspace(0, 6.2, 400)])
    wanted = Filter(number=1, status="predicted", least=0.5, text="1", lasso=lasso.tolist())
    session.table(), work.map_points()

    def select() -> None:
        guesses = work.guesses(answers := work.answers(), work.fit(answers))
        snapshot = Snapshot(work, guesses=guesses, map_points=work.map_points())
        assert Selector(work).select(wanted, snapshot, answers).size

    def accept() -> None:
        session.accept(range(1000, 11_000))
        assert work.answers().n_labels > 10_000

    for turn in range(100, 105):
        session.label({turn: int(truth[turn])})
        for title, call in [
            ("A refit", lambda: work.fit(work.answers())),
            ("Filtering by class, confidence, status, a word and a lasso", select),
            ("Accepting 10,000 rows", accept),
        ]:
            times.setdefault(title, []).append(timed(call))
        session.undo()
    header("Work on 70,000 rows", "Time", "Share of a refit")
    for title, own in times.items():
        row(title, f"{median(own):.3f} s", f"{median(own) / median(times['A refit']):.2f}")


def run() -> None:
    data = load("fashion-mnist")
    with TemporaryDirectory() as folder:
        adds(Path(folder), np.asarray(data.features, np.float32), data.labels)
        bulk(tow.Session(Path(folder, "whole0.tow")), data.labels)

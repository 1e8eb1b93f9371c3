"""The audit: how often it claims too much, how many answers it spares, and how fast it asks."""

import pickle
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

import tugofwar as tow
from tugofwar._base.arguments import Floats, Integers

from . import corpus, derived
from .harness import header, row

TARGET, RUNS, N_ROWS, N_CLASSES, BATCH = 0.95, 2000, 1000, 3, 50
PUBLISHED = {"stance": 28.1, "imagenetv2": 39.1}  # Candès, Ilyas and Zrnic
PUBLISHED_RUNS = 200
EARLY_LABELS = 3  # for each class, with which a model is frozen early


class Case(NamedTuple):
    accuracy: float
    telling: float  # the slope of the errors' log odds in the confidence's normal score
    user: str = "careful"


CASES = {
    "one point under the target": Case(0.94, -1.5),
    "three points under": Case(0.92, -1.5),
    "errors among the most confident rows": Case(0.92, 1.5),
    "a constant confidence": Case(0.92, 0.0),
    "a user who skips hard rows": Case(0.92, -1.5, "skips"),
    "one who answers out of order": Case(0.92, -1.5, "shuffles"),
    "one who errs and undoes": Case(0.92, -1.5, "undoes"),
    "one who reopens": Case(0.92, -1.5, "reopens"),
}


def predictions(case: Case, n_rows: int, random: np.random.Generator) -> tuple[Any, Floats, Any]:
    """Labels, confidences and the truth. Most errors are of one class, so the shares are off."""
    scores, labels = random.normal(size=n_rows), random.integers(N_CLASSES, size=n_rows)
    odds = np.exp(case.telling * scores + (labels == 0))
    wrong = random.choice(n_rows, round((1 - case.accuracy) * n_rows), False, odds / odds.sum())
    truth = labels.copy()
    truth[wrong] = (truth[wrong] + 1) % N_CLASSES
    return labels, expit(3 + scores * bool(case.telling)), truth


def simulate(case: Case, seed: int, n_rows: int = N_ROWS) -> dict[str, float]:
    random = np.random.default_rng(seed)
    labels, confidence, truth = predictions(case, n_rows, random)
    audit, is_above = tow.Audit(labels, confidence, accuracy=TARGET, seed=seed), False
    is_hard = (labels != truth) & (random.random(n_rows) < 0.3) & (case.user == "skips")
    while rows := audit.ask(BATCH):
        if case.user == "shuffles":
            rows = random.permutation(rows)[: 1 + len(rows) // 2].tolist()
        if case.user == "undoes":  # The slip is mended before the audit is read.
            audit.answer({rows[0]: labels[rows[0]]})
            audit.ask(BATCH)
        audit.skip([one for one in rows if is_hard[one]])
        audit.answer({one: truth[one] for one in rows if not is_hard[one]})
        if case.user == "undoes" and len(rows) > 1:
            audit.answer({rows[-1]: None})
        if case.user == "reopens":
            audit = pickle.loads(pickle.dumps(audit))
        is_above |= bool(audit.lower_bound > np.mean(audit.labels == truth))
    is_false = audit.proven and np.mean(audit.labels == truth) < TARGET
    return {"false": is_false, "above": is_above} | _coverage(audit, truth)


def _coverage(audit: tow.Audit, truth: Any) -> dict[str, float]:
    table, labels = audit.classes(), np.asarray(audit.labels)
    shares = pd.Series(truth).value_counts(normalize=True).reindex(table.index, fill_value=0)
    precisions = pd.Series(labels == truth).groupby(labels).mean().reindex(table.index)
    return {
        "share": shares.between(table.share_low - 1e-12, table.share_high + 1e-12).mean(),
        "precision": precisions.between(
            table.precision_low - 1e-12, table.precision_high + 1e-12
        ).mean(),
    }


def validity() -> None:
    header(
        f"Of {RUNS:,} runs", "False proofs", "Bound ever too high", "Shares hold", "Precisions hold"
    )
    for title, case in CASES.items():
        means = pd.DataFrame(simulate(case, seed) for seed in range(RUNS)).mean()
        row(title, *(f"{value:.1%}" for value in means))


def finish(audit: tow.Audit, truth: Any, batch: int) -> tow.Audit:
    while not audit.proven:
        audit.answer({one: truth[one] for one in audit.ask(batch)})
    return audit


def spared() -> None:
    header("Predictions", "Rows that need no answer", "Published", "False proofs", "Shares hold")
    for name, published in PUBLISHED.items():
        table, runs = pd.read_csv(corpus.path(f"suite/predictions/{name}.csv")), []
        labels, truth = table.label.to_numpy(), table.truth.to_numpy()
        for seed in range(PUBLISHED_RUNS):
            audit = tow.Audit(labels, table.confidence, accuracy=TARGET, seed=seed)
            finish(audit, truth, len(table) // 200)
            is_false = np.mean(audit.labels == truth) < TARGET
            share = 100 * (1 - audit.n_answers / len(table))
            runs.append([share, is_false, _coverage(audit, truth)["share"]])
        (share, false, holds), error = np.mean(runs, 0), np.std(runs, 0)[0] / len(runs) ** 0.5
        row(name, f"{share:.1f}% ± {error:.1f}", f"{published}%", f"{false:.1%}", f"{holds:.1%}")


def proving(X: Any, truth: Integers, seed: int, early: bool) -> tuple[float, float]:
    """From no labels: the share of the rows that is answered, and the share then right."""
    with tempfile.TemporaryDirectory() as folder:
        session, n_labels = tow.Session.create(Path(folder, "work.tow"), X, seed=seed), 0
        if not early:
            session.prove(TARGET)
        while n_labels < EARLY_LABELS * (truth.max() + 1) if early else not session.proven:
            rows = session.suggest(max(10, n_labels // 20))
            session.label({one: truth[one] for one in rows})
            n_labels += len(rows)
        table = session.table()
    if not early:
        return n_labels / truth.size, np.mean(table.label == truth)
    audit = tow.Audit(table.label, table.confidence, accuracy=TARGET, seed=seed)
    audit.answer(table.label[table.status == "given"])
    finish(audit, truth, max(10, truth.size // 1000))
    return audit.n_answers / truth.size, np.mean(audit.labels == truth)


def _banking(*parts: str) -> tuple[Any, Integers]:
    table = pd.concat([pd.read_csv(corpus.path(f"text/banking77/{part}.csv")) for part in parts])
    model = tow.Encoder("sentence-transformers/all-MiniLM-L12-v2")
    return model.fit_transform(table.text.tolist()), corpus.codes(table.category)


def _mnist() -> tuple[Any, Integers]:
    return (task := derived.task("mnist")).X, task.truth


SESSIONS: dict[str, tuple[Callable[[], tuple[Any, Integers]], int]] = {
    "Banking77's test part": (lambda: _banking("test"), 3),
    "all of Banking77": (lambda: _banking("train", "test"), 1),
    "MNIST": (_mnist, 3),
}


def sessions() -> None:
    header("From no labels", "Rows", "Answered with `prove`", "Then right", "Frozen early")
    for title, (load, n_seeds) in SESSIONS.items():
        X, truth = load()
        ours, early = (
            np.array([proving(X, truth, seed, early) for seed in range(n_seeds)])
            for early in (False, True)
        )
        cells = (", ".join(f"{share:.1%}" for share in one) for one in (*ours.T, early[:, 0]))
        row(title, f"{truth.size:,}", *cells)


def speed(n_rows: int = 10**6) -> None:
    random = np.random.default_rng(0)
    truth = random.integers(N_CLASSES, size=n_rows)
    X = random.normal(np.c_[truth == 1, truth == 2] * 4.5).astype(np.float32)

    def seconds(answer: Callable[[Any], None], ask: Callable[[int], list[Any]]) -> list[float]:
        times, rows = list[float](), ask(1)
        while rows and len(times) < 60:
            began = time.perf_counter()
            answer({rows[0]: truth[rows[0]]})
            rows = ask(1)
            times.append(time.perf_counter() - began)
        return times

    with tempfile.TemporaryDirectory() as folder:
        session = tow.Session.create(Path(folder, "work.tow"), X)
        session.label(dict(enumerate(truth[:300])))
        table, refits = session.table(), []
        for one in range(300, 303):
            began = time.perf_counter()
            session.label({one: truth[one]})
            session._work.fit(session._work.answers())
            refits.append(time.perf_counter() - began)
        session.prove(TARGET)
        audit = tow.Audit(table.label, table.confidence, accuracy=TARGET)
        runs = {"`Session`": seconds(session.label, session.suggest)}
        runs["`Audit`"] = seconds(audit.answer, audit.ask)
    refit = np.median(refits)
    header(
        f"An answer and the next question, on {n_rows:,} rows", "Median", "Slowest", "Of a refit"
    )
    for title, times in runs.items():
        median = np.median(times)
        row(
            title,
            f"{median:.3f} s",
            f"{max(times):.3f} s",
            f"{median / refit:.3f} of {refit:.1f} s",
        )


def run() -> None:
    for part in validity, spared, sessions, speed:
        part()
        print()

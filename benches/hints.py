"""Class names and guesses, with and without labels, and the search for wrong labels."""

import warnings
from functools import partial
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import normalize, scale

import tugofwar as tow

from . import hints_data, suite
from .corpus import codes
from .harness import header, race, row
from .hints_data import Texts

DRAWS, FEW_DRAWS, MANY_CLASSES = 10, 3, 50
WITH_NAMES = [("each", 1), ("each", 5), ("each", 20)]
WITH_GUESSES = [("random", 30), ("random", 100), ("random", 300)]
NOISY = ["texts:sst2", "texts:trec", "texts:sib-en", "texts:bbc", "optdigits", "segment", "vehicle"]
NOISY_LABELS, NOISE = 300, 0.15


def _labels(data: Texts, how: str, count: int, seed: int) -> dict[int, Any]:
    return {
        one: data.truth[one] for one in suite.picked(codes(data.truth), how, count, seed).tolist()
    }


def _judged(model: tow.AutoClassifier, data: Texts, y: Any, **hints: Any) -> list[float]:
    """In percent: the accuracy on the unlabelled rows, and whether the range holds it."""
    model.fit(data.X, y, **hints)
    accuracy = np.mean((model.transduction_ == data.truth)[model.status_ != "given"])
    low, _, high = model.expected_accuracy_
    return [100 * accuracy, 100 * (low <= accuracy <= high)]


def _beside_labels(data: Texts, plans: list[tuple[str, int]], *variants: dict[str, Any]) -> Any:
    """By plan and variant, the means of ``_judged``. The first variant has no hints."""
    model = tow.AutoClassifier(warm_start=True)
    seeds = range(FEW_DRAWS if len(data.prototypes) > MANY_CLASSES else DRAWS)
    return np.mean(
        [
            [
                [
                    _judged(model, data, _labels(data, *plan, seed), **hints)
                    for hints in ({}, *variants)
                ]
                for plan in plans
            ]
            for seed in seeds
        ],
        axis=0,
    )


def _cells(results: Any, alone: float) -> list[str]:
    leads = [
        f"{both:.1f} ({both - max(labels, alone):+.1f})" for labels, both, _ in results[..., 0]
    ]
    return [*leads, f"{np.min(results[:, 2, 0] - results[:, 0, 0]):+.1f}"]


def _holds(results: list[Any]) -> None:
    without, with_them, _ = np.concatenate(results)[..., 1].mean(axis=0)
    print(
        f"\nThe range holds in {with_them:.0f}% of the runs, and in {without:.0f}% without them.\n"
    )


def names() -> None:
    titles = (f"{count} a class" for _, count in WITH_NAMES)
    header("Texts", "Nearest name", "Names alone", *titles, "Meaningless names")
    tables = []
    for name in hints_data.NAMED:
        data = hints_data.load(name)
        classes, vectors = np.array([*data.prototypes]), np.array([*data.prototypes.values()])
        cosines = (
            normalize(scale(data.X, with_std=False)) @ normalize(scale(vectors, with_std=False)).T
        )
        nearest = 100 * np.mean(classes[cosines.argmax(axis=1)] == data.truth)
        alone = _judged(tow.AutoClassifier(), data, None, prototypes=data.prototypes)[0]
        codes_only = data.encoder.transform([f"cat {k:02}" for k in range(classes.size)])
        meaningless = {"prototypes": dict(zip(classes.tolist(), codes_only, strict=True))}
        plans = [
            plan for plan in WITH_NAMES if 2 * plan[1] * classes.size <= data.truth.size * 1.01
        ]
        tables.append(_beside_labels(data, plans, {"prototypes": data.prototypes}, meaningless))
        *leads, cost = _cells(tables[-1], alone)
        row(
            name,
            f"{nearest:.1f}",
            f"{alone:.1f}",
            *leads,
            *[""] * (len(WITH_NAMES) - len(plans)),
            cost,
        )
    _holds(tables)


def guesses() -> None:
    titles = (f"{count} labels" for _, count in WITH_GUESSES)
    header("Texts", "The guesses", "Fitted alone", *titles, "Random guesses")
    tables = []
    for name in hints_data.GUESSED:
        data = hints_data.load(name)
        assert data.guesses is not None
        hints = {"guesses": data.guesses, "guess_confidence": data.guess_confidence}
        first = data.guesses.apply(lambda cells: next(iter(cells.dropna()), None), axis=1)
        raw, alone = (
            100 * np.mean(first == data.truth),
            _judged(tow.AutoClassifier(), data, None, **hints)[0],
        )
        noise = np.random.default_rng(0).choice([*data.prototypes], data.truth.size)
        tables.append(_beside_labels(data, WITH_GUESSES, hints, {"guesses": noise}))
        row(name, f"{raw:.1f}", f"{alone:.1f}", *_cells(tables[-1], max(raw, alone)))
    _holds(tables)


def doubts() -> None:
    """cleanlab ranks by the cross-validated probabilities of a logistic regression."""
    from cleanlab.rank import get_label_quality_scores

    header("Data", "`doubts`", "cleanlab", "Mean `chance_wrong`")
    for name in NOISY:
        task, runs = suite.task(name), []
        for seed in range(DRAWS // 2):
            random, rows = (
                np.random.default_rng(seed),
                np.sort(suite.picked(task.truth, "random", NOISY_LABELS, seed)),
            )
            is_wrong, n_classes = random.random(rows.size) < NOISE, task.truth.max() + 1
            noisy = (
                task.truth[rows] + is_wrong * random.integers(1, n_classes, rows.size)
            ) % n_classes
            model = tow.AutoClassifier().fit(task.X, dict(zip(rows.tolist(), noisy, strict=True)))
            ours = model.doubts().sort_values("row").chance_wrong
            peers = (LogisticRegression(C=c, max_iter=1000) for c in (0.1, 1, 10, 100))
            chances = (
                cross_val_predict(peer, task.X[rows], noisy, method="predict_proba")
                for peer in peers
            )
            scores = [ours, *(-get_label_quality_scores(noisy, some) for some in chances)]
            runs.append(
                [*(average_precision_score(is_wrong, some) for some in scores), ours.mean()]
            )
        ours, *theirs, mean = 100 * np.mean(runs, axis=0)
        row(name.removeprefix("texts:"), f"{ours:.1f}", f"{max(theirs):.1f}", f"{mean:.1f}")
    print()


def speed() -> None:
    def fit(data: Texts, y: Any, **hints: Any) -> Any:
        return tow.AutoClassifier().fit(data.X, y, **hints).confidence_

    header(
        "Texts, with five labels a class", "Hint", "A fit with confidence", "With the hint", "More"
    )
    for name, kind in [(name, "names") for name in hints_data.NAMED[:4]] + [
        (name, "guesses") for name in hints_data.GUESSED
    ]:
        data = hints_data.load(name)
        hints = (
            {"prototypes": data.prototypes}
            if kind == "names"
            else {"guesses": data.guesses, "guess_confidence": data.guess_confidence}
        )
        plain = partial(fit, data, _labels(data, "each", 5, 0))
        without, with_it = (
            timed.seconds for timed in race(plain, partial(plain, **hints), rounds=7)
        )
        row(name, kind, f"{without:.3f} s", f"{with_it:.3f} s", f"{with_it / without - 1:.0%}")


def run() -> None:
    warnings.simplefilter("ignore")
    for table in names, guesses, doubts, speed:
        table()

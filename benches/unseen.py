"""The default on data sets that its priors were not fitted on.

Each set is run with the priors that ``benches.tune`` fitted without that set's fold.
"""

import json
import warnings
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

import tugofwar as tow
from tugofwar.auto.diagnostics import PRIORS

from . import suite, supervised
from .corpus import Task
from .harness import header, row
from .tune import LEFT_OUT

DRAWS = 10
RANDOM = [30, 100, 400]
PLANS = [*(("random", count) for count in RANDOM), ("each", 1), ("each", 5), ("suggested", 40)]
GROUPS = {"tables": suite.TABLES, "networks": suite.NETWORKS}
GROUPS["texts"] = [f"texts:{name}" for name in suite.TEXTS]
HARD_CASES = ["car", "mushroom", "segment", "vehicle", "optdigits", "cora", "texts:sib-en"]


def use_priors_without(name: str) -> None:
    PRIORS.update(json.loads(LEFT_OUT.read_text())[suite.fold_of(name)])


def ours(name: str) -> Iterator[dict[str, Any]]:
    """In percent. A row that stays blank is wrong."""
    use_priors_without(name)
    task, model = suite.task(name), tow.AutoClassifier(warm_start=True)
    for (how, count), seed in product(PLANS, range(DRAWS)):
        rows = suite.fitted(model, task, how, count, seed) < 0
        accuracy = 100 * np.mean((model.transduction_ == task.truth)[rows & (task.truth >= 0)])
        low, estimate, high = 100 * np.array(model.expected_accuracy_)
        yield {"name": name, "how": how, "count": count, "accuracy": accuracy} | {
            "excess": estimate - accuracy,
            "holds": 100 * (low <= accuracy <= high),
            "width": high - low,
        }


def theirs(name: str, count: int) -> dict[str, float]:
    """The mean accuracy of each simple learner. For texts there is only the commonest class."""
    task = suite.task(name)
    learners = supervised.FOR_TABLES if name in suite.TABLES else supervised.FOR_NETWORKS
    table, scores = supervised.columns(task), []
    for seed in range(DRAWS):
        given = np.isin(np.arange(len(table)), suite.picked(task.truth, "random", count, seed))
        rest, is_single = ~given & (task.truth >= 0), np.ptp(task.truth[given]) == 0
        fits = {
            title: (learners["commonest class"] if is_single else make)().fit(
                table[given], task.truth[given]
            )
            for title, make in learners.items()
            if not name.startswith("texts:") or title == "commonest class"
        }
        scores.append(
            {title: 100 * fit.score(table[rest], task.truth[rest]) for title, fit in fits.items()}
        )
    return dict(pd.DataFrame(scores).mean())


def report(runs: pd.DataFrame) -> None:
    means = (
        runs[runs.how == "random"].groupby(["group", "name", "count"], sort=False).accuracy.mean()
    )
    peers = pd.DataFrame([theirs(name, count) for _, name, count in means.index], means.index)
    leads, over_commonest = means - peers.max(axis=1), means - peers["commonest class"]
    header("Accuracy, and its lead over the best simple learner", *map(str, RANDOM))
    for group in "tables", "networks":
        for name in GROUPS[group]:
            row(
                name,
                *(f"{means[group, name, n]:.1f} ({leads[group, name, n]:+.1f})" for n in RANDOM),
            )
        for title, summary in ("Mean", np.mean), ("Least", np.min):
            cells = (f"{summary(leads[group].xs(n, level=1)):+.1f}" for n in RANDOM)
            row(f"**{title} lead, {group}**", *cells)
    role_leads = leads["networks"][suite.ROLE_NETWORKS].groupby("count").mean()
    row("**Mean lead, first six networks**", *(f"{lead:+.1f}" for lead in role_leads))
    print("\nBelow the commonest class:", _listed(over_commonest[over_commonest < -1]), "\n")
    header("The range holds, and its width", *(f"{how}, {count}" for how, count in PLANS))
    for group, some in runs.groupby("group", sort=False):
        by_plan = some.groupby(["how", "count"])[["holds", "width"]].mean()
        row(group, *(f"{by_plan.holds[plan]:.0f}%, {by_plan.width[plan]:.0f}" for plan in PLANS))
    excess = runs.groupby(["how", "name", "count"]).excess.mean()
    for how in "random", "suggested":
        far = excess[how][excess[how].abs() > 6]
        print(f"\nConfidence less accuracy beyond 6, of {excess[how].size} {how}:", _listed(far))
    print(
        "\nThe same at one label a class, on average: "
        f"{excess['each'].xs(1, level=1).mean():+.1f}\n"
    )


def _listed(values: pd.Series) -> str:
    return (
        ", ".join(f"{key[-2]} at {key[-1]} {value:+.1f}" for key, value in values.items()) or "none"
    )


def hard_cases() -> None:
    """With 100 random labels and two of the rare class, or with a tenth of the labels wrong."""
    header("Data", "With a class of 1%", "Found of that class", "With wrong labels")
    for name in HARD_CASES:
        use_priors_without(name)
        results = [
            [*_with_rare_class(suite.task(name), seed), _with_noise(suite.task(name), seed)]
            for seed in range(DRAWS)
        ]
        row(name, *(f"{100 * value:.1f}" for value in np.mean(results, axis=0)))


def _with_rare_class(task: Task, seed: int) -> tuple[float, float]:
    random, truth = np.random.default_rng(seed), task.truth
    members = random.permutation(np.flatnonzero(truth == seed % (truth.max() + 1)))
    n_rare = max((truth.size - members.size) // 99, 5)
    kept = np.r_[members[:n_rare], random.permutation(np.delete(np.arange(truth.size), members))]
    y = np.full(kept.size, -1)
    given = np.r_[:2, n_rare : n_rare + 100]
    y[given] = truth[kept[given]]
    right = tow.AutoClassifier().fit(task.X[kept], y).transduction_ == truth[kept]
    return right[y < 0].mean(), right[2:n_rare].mean()


def _with_noise(task: Task, seed: int) -> float:
    rows, n_classes = suite.picked(task.truth, "random", 100, seed), task.truth.max() + 1
    y = np.full_like(task.truth, -1)
    y[rows] = task.truth[rows]
    y[rows[:10]] = (
        y[rows[:10]] + np.random.default_rng(seed).integers(1, n_classes, 10)
    ) % n_classes
    model = tow.AutoClassifier().fit(task.X, y, graph=task.links)
    return np.mean((model.transduction_ == task.truth)[y < 0])


def directions() -> None:
    """Without their direction, the links of these networks are wholly random."""
    header("Classes that differ by direction", *map(str, RANDOM))
    for title, n_classes in ("senders and receivers", 2), ("three groups in a circle", 3):
        accuracies = np.zeros((DRAWS, len(RANDOM)))
        for seed in range(DRAWS):
            random = np.random.default_rng(seed)
            truth, ends = (
                random.integers(n_classes, size=1500),
                random.integers(1500, size=(2, 15_000)),
            )
            step = (truth[ends[1]] - truth[ends[0]]) % n_classes
            is_backward = truth[ends[0]] > truth[ends[1]] if n_classes == 2 else step == 2
            ends[:, is_backward] = ends[::-1, is_backward]
            task = Task(
                None, tow.Graph.from_edges(ends[0], ends[1], ids=range(1500), directed=True), truth
            )
            for place, count in enumerate(RANDOM):
                y = suite.fitted(model := tow.AutoClassifier(), task, "random", count, seed)
                accuracies[seed, place] = np.mean((model.transduction_ == truth)[y < 0])
        row(title, *(f"{100 * value:.1f}" for value in accuracies.mean(axis=0)))


def run() -> None:
    warnings.simplefilter("ignore")  # of unreachable rows, and the peers' own
    shipped = dict(PRIORS)
    runs = (
        run | {"group": group}
        for group, names in GROUPS.items()
        for name in names
        for run in ours(name)
    )
    report(pd.DataFrame(runs))
    hard_cases()
    PRIORS.update(shipped)
    print()
    directions()

"""Fits the default's priors, and writes ``auto/priors.json``.

Run ``python -m benches.tune`` after changing a source or a diagnostic. It takes half an hour
and 16 GB. The sources run once on each problem. The starting weights are then fitted to their
scores, with a penalty that leaves most slopes at 0. Last, the rest of the default's fit runs with
those weights, and the prior odds of being right are fitted to its results.

The same is done again without each fold of the data sets, for the benchmark ``unseen``.
"""

import json
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression

import tugofwar as tow
from tugofwar._base.arguments import Floats, Integers
from tugofwar._base.runtime import serial_blas
from tugofwar.auto import diagnostics
from tugofwar.auto.confidence import signs_of_being_right
from tugofwar.auto.diagnostics import PRIORS, Diagnostics
from tugofwar.auto.fit import Scored, score_sources, weigh
from tugofwar.auto.scores import EVERY_ROW
from tugofwar.auto.sources import all_sources
from tugofwar.auto.sources.class_sizes import CLASS_SIZES
from tugofwar.auto.sources.source import Solves
from tugofwar.auto.weights import EVERY_SOURCE, MAX_SIZES_WEIGHT, starting_weights
from tugofwar.methods.arrays import softmax
from tugofwar.validation.folds import importance_weights

from . import corpus, derived, suite

LEFT_OUT = Path(__file__).with_name("priors_by_fold.json")
# How the labels are picked, how many, the number of draws, and what those draws count for. With
# many labels the prior matters less.
PLAN = [("each", 1, 24, 1.0), ("each", 2, 6, 0.5), ("each", 5, 4, 1.0), ("each", 20, 2, 0.5)]
PLAN += [("random", 30, 6, 1.5), ("random", 100, 3, 0.8), ("random", 400, 1, 0.3)]
PLAN += [("suggested", 40, 1, 0.4)]
FIRST_SEED = 100  # The benchmarks use the seeds below it.
# What a problem counts for if it is derived from another, and if its kind has few real sets here.
DERIVED, SCARCE = 0.3, 2.5
SCARCE_KINDS = [*suite.NETWORKS, "pubmed", "facebook", "mnist", "mnist-10k", "digits", "trec"]
# No real set is of these kinds, so they count as whole ones.
RARE_KINDS = ["moons", "circles", "cora unlike links", "overlapping unlike links"]
SCORES, MIN_ROWS = 2000, 120  # So many rows times classes of each draw are judged.
FLOOR = 0.25  # It is added to the true class's chance, so the loss is close to the error rate.
# The penalty that chooses the slopes, the least slope that is kept, and the penalty of the refit.
LASSO, LEAST_SLOPE, RIDGE = 1.2e-4, 0.1, 1e-4


class Draw(NamedTuple):
    name: str
    worth: float
    scored: Scored  # on a sample of the unlabelled nodes whose class has a label
    truth: Integers


def problems() -> list[str]:
    return [
        *suite.TABLES,
        *suite.NETWORKS,
        *(f"texts:{name}" for name in suite.TEXTS),
        *derived.TASKS,
    ]


def collect(name: str) -> Iterator[Draw]:
    task, model = suite.task(name), tow.AutoClassifier(warm_start=True)
    is_whole = name not in derived.TASKS or name.split(" classes=")[0] in [
        *corpus.DEVELOPMENT,
        "mnist",
    ]
    is_whole = (is_whole and "tail" not in name) or name in RARE_KINDS
    worth = SCARCE if name in SCARCE_KINDS else 1.0 if is_whole else DERIVED
    for how, count, n_draws, share in PLAN:
        n_draws = n_draws if is_whole else -(-n_draws // 3)
        for seed in range(FIRST_SEED, FIRST_SEED + n_draws):
            y, result = suite.fitted(model, task, how, count, seed), model._result
            problem, nodes = result.fit.problem, result.data.distinct.nodes
            is_usable = (nodes >= 0) & (problem.reachable & problem.free)[nodes]
            rows = np.flatnonzero(is_usable & np.isin(task.truth, y[y >= 0]))
            rows = np.random.default_rng(seed).permutation(rows)
            rows = rows[: max(SCORES // problem.n_classes, MIN_ROWS)]
            if problem.n_classes < 2 or not rows.size:
                continue
            scored = score_sources(result.fit.views, problem)
            tables = dict(
                zip(scored.scores.tables, scored.scores.stacked(nodes[rows]), strict=True)
            )
            sample = replace(scored.scores, tables=tables, n_rows=rows.size)
            scored = replace(
                scored, nodes=nodes[rows], scores=sample, solves=Solves(), tree_models={}
            )
            truth = np.searchsorted(model.classes_, task.truth[rows])
            yield Draw(name, worth * share / n_draws, scored, truth)


def fit_weights(draws: list[Draw]) -> dict[str, dict[str, float]]:
    names = [EVERY_SOURCE, *(source.name for source in all_sources())]
    shape, total_worth = (len(names), len(Diagnostics._fields)), sum(d.worth for d in draws)
    PRIORS["weights"] = {EVERY_SOURCE: {}}
    cases = [
        (
            draw,
            [names.index(source.name) for source in draw.scored.sources],
            np.array(draw.scored.diagnostics),
            starting_weights(draw.scored.views, draw.scored.sources, draw.scored.diagnostics),
            draw.scored.scores.stacked().reshape(len(draw.scored.sources), -1),
        )
        for draw in draws
    ]

    def loss(halves: Floats, lasso: float) -> tuple[float, Floats]:
        """A slope is its positive half less its negative one, which makes the lasso smooth."""
        slopes = np.subtract(*halves.reshape(2, *shape))
        value, gradient = RIDGE * np.sum(slopes**2) + lasso * halves.sum(), 2 * RIDGE * slopes
        for draw, lines, signs, untuned, scores in cases:
            weights = untuned * np.exp((slopes[0] + slopes[lines]) @ signs)
            is_capped = (np.array(lines) == names.index(CLASS_SIZES.name)) & (
                weights > MAX_SIZES_WEIGHT
            )
            weights[is_capped] = MAX_SIZES_WEIGHT
            errors = softmax((weights.astype(np.float32) @ scores).reshape(draw.truth.size, -1))
            right = errors[given := (np.arange(draw.truth.size), draw.truth)]
            errors[given] -= 1
            errors *= (right / (right + FLOOR))[:, None]
            worth = draw.worth / total_worth / draw.truth.size
            value -= worth * float(np.log(right + FLOOR).sum())
            changes = np.outer(~is_capped * worth * weights * (scores @ errors.ravel()), signs)
            gradient[lines] += changes
            gradient[0] += changes.sum(axis=0)
        return value, np.r_[gradient.ravel(), -gradient.ravel()] + lasso

    options: Any = {"maxiter": 60, "gtol": 0}
    halves = np.zeros(2 * shape[0] * shape[1])
    # The size of a class matters only to walks. Any other source would learn from it which data set
    # it is looking at.
    walks = [False, *(source.walks_the_graph for source in all_sources())]
    is_size = [name in ("class_largeness", "class_hugeness") for name in Diagnostics._fields]
    is_free = np.tile(np.logical_or.outer(walks, np.logical_not(is_size)).ravel(), 2)
    for lasso in LASSO, LASSO / 4:
        bounds: Any = [(0, None if free else 0) for free in is_free]
        halves = minimize(
            loss, halves * is_free, (lasso,), jac=True, bounds=bounds, options=options
        ).x
        is_free = halves >= LEAST_SLOPE
    slopes = np.subtract(*(halves * is_free).reshape(2, *shape)).round(1).tolist()
    return {
        name: {sign: slope for sign, slope in zip(Diagnostics._fields, line, strict=True) if slope}
        for name, line in zip(names, slopes, strict=True)
    }


def fit_right(draws: list[Draw]) -> dict[str, float]:
    """A logistic regression, over the sampled rows and the hidden labels of all draws."""
    tables, outcomes, worths = [], [], []
    for draw in draws:
        fit = weigh(draw.scored)
        hidden = fit.checks.held_out.codes
        importance = importance_weights(hidden, fit.shares)
        for scores, truth, worth in (
            (fit.combined, draw.truth, np.full(draw.truth.size, 1 / draw.truth.size)),
            (fit.hidden, hidden, importance / (importance.sum() + 20)),
        ):
            signs = signs_of_being_right(fit, scores, EVERY_ROW)
            tables.append(np.column_stack(np.broadcast_arrays(*signs.values())))
            outcomes.append(scores.codes == truth)
            worths.append(draw.worth * worth)
    weights = np.concatenate(worths)
    model = LogisticRegression(C=3000, fit_intercept=False, solver="newton-cholesky")
    model.fit(np.vstack(tables), np.concatenate(outcomes), weights / weights.sum())
    return dict(zip(signs, model.coef_[0].round(2).tolist(), strict=True))


@serial_blas()
def fit(draws: list[Draw]) -> dict[str, Any]:
    """The second step runs the default, which reads the first step's result from ``PRIORS``."""
    PRIORS["weights"] = fit_weights(draws)
    PRIORS["right"] = fit_right(draws)
    return dict(PRIORS)


def write(draws: list[Draw]) -> None:
    text = json.dumps(fit(draws), indent=2)
    Path(diagnostics.__file__).with_name("priors.json").write_text(text + "\n")
    by_fold = [
        json.dumps(fit([draw for draw in draws if suite.fold_of(draw.name) != fold]))
        for fold in range(suite.N_FOLDS)
    ]
    LEFT_OUT.write_text("[\n" + ",\n".join(by_fold) + "\n]\n")


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # of unreachable rows, and results near chance
    write([draw for name in problems() for draw in collect(name)])

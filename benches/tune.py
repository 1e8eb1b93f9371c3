"""Fits the default's priors on the development sets, and writes ``auto/priors.json``.

Run ``python -m benches.tune`` after changing a source or a diagnostic. It takes half an
hour. Three things are fitted in turn: each source's part, for accuracy; the total weight, for
likelihood; and the log odds that a prediction is right.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, get_args

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

import tugofwar as tow
from tugofwar import _core
from tugofwar._base.arguments import Floats, Integers, Singles
from tugofwar._base.runtime import Runtime
from tugofwar.auto import confidence, diagnostics, weights
from tugofwar.auto.diagnostics import PRIORS, Diagnostics
from tugofwar.auto.scoring import Scorer
from tugofwar.auto.sources.source import Source
from tugofwar.auto.views import Kind, NodeFeatures, Views
from tugofwar.graph.build.copies import DistinctRows
from tugofwar.graph.build.domain import Domain
from tugofwar.graph.build.space import FeatureSpace
from tugofwar.graph.convert import matrices
from tugofwar.graph.search.neighbors import Index
from tugofwar.methods import arrays
from tugofwar.methods.problem import Problem
from tugofwar.tasks.data import GraphData
from tugofwar.tasks.learners import DefaultFit
from tugofwar.tasks.suggestions import typical_nodes
from tugofwar.validation.folds import importance_weights

from . import corpus, derived

# Labels a class, how they are chosen, and the number of draws.
PLAN = [(1, "even", 8), (2, "even", 2), (5, "even", 3), (20, "even", 2), (2, "random", 1)]
PLAN += [
    (5, "random", 3),
    (20, "random", 1),
    (2, "first", 1),
    (5, "suggested", 1),
    (5, "uneven", 1),
]
MORE = {"cora": 3, "citeseer": 3, "trec": 2, "mnist-10k": 2, "banking77": 0.4}  # times the draws
MORE |= {"clinc150 classes=50": 0.5}
ROWS = 400  # of each draw, to judge on
WHOLE = 4.0  # what a data set as it is counts for, against a derived one
SHARPNESS = 7.0  # the logits' spread while the parts are fitted, so that chances are near 0 or 1
PENALTY = 1e-4


class Draw(NamedTuple):
    cell: tuple[str, int, str]
    kind: Kind
    sources: list[Source]
    diagnostics: Diagnostics
    shares: Floats
    counts: Integers
    scores: Singles
    truth: Integers  # -1 where the class has no label
    centrality: Floats
    novelty: Floats
    hidden: Singles
    hidden_truth: Integers
    hidden_centrality: Floats


def _data(task: corpus.Task) -> GraphData:
    """With a node for each row, copies too."""
    graph, space, features = task.links or tow.knn_graph(task.X, 10), None, None
    if task.X is not None and task.links is None:
        space = FeatureSpace(
            matrices.features(task.X), Index(10, "euclidean", "auto", 0), "gaussian", 0
        )
    elif task.X is not None:
        features = NodeFeatures(matrices.features(task.X), np.ones(graph.n_nodes, bool))
    domain = Domain.of(graph, DistinctRows.identity(graph.n_nodes), space, None)
    return GraphData(domain, features, None, 0, Runtime())


def _fit(views: Views, truth: Integers, nodes: Integers) -> DefaultFit:
    nodes = np.sort(nodes[truth[nodes] >= 0])
    classes, codes = np.unique(truth[nodes], return_inverse=True)
    return DefaultFit(views, Problem(views.graph, nodes, codes, classes.size, Runtime()))


def _labeled(views: Views, truth: Integers, per_class: int, how: str, seed: int) -> DefaultFit:
    n_classes = truth.max() + 1
    if how == "first":
        nodes = typical_nodes(views.graph, views.graph.degrees, per_class * n_classes, seed)
    elif how == "uneven":
        nodes = corpus.draw(truth, 3 * per_class, False, seed)
        random = np.random.default_rng([seed, truth.size])
        nodes = nodes[
            random.random(nodes.size) < random.uniform(0.35, 1, n_classes)[truth[nodes]] ** 2
        ]
    else:
        nodes = corpus.draw(truth, 1 if how == "suggested" else per_class, how == "random", seed)
    fit = _fit(views, truth, nodes)
    for _ in range(2 * (how == "suggested")):
        more = fit.suggest((per_class - 1) * n_classes // 2)
        fit = _fit(views, truth, np.r_[fit.problem.nodes, more])
    return fit


def collect(name: str) -> Iterator[Draw]:
    truth = derived.task(name).truth
    views = _data(derived.task(name)).views(truth.max() + 1)
    for per_class, how, draws in PLAN:
        for seed in range(int(draws * MORE.get(name, 1))):
            if (
                problem := (fit := _labeled(views, truth, per_class, how, seed)).problem
            ).n_classes < 2:
                continue
            auto, codes = fit.auto, np.full(truth.max() + 1, -1)
            codes[truth[problem.nodes]] = problem.codes
            rows = np.setdiff1d(np.flatnonzero(problem.reachable & (truth >= 0)), problem.nodes)
            rows = np.resize(np.random.default_rng(seed).permutation(rows), ROWS)
            scores, hidden = Scorer(views, problem, auto.shares).score(), auto.checks.held_out
            yield Draw(
                *((name, per_class, how), views.kind, auto.sources, auto.diagnostics),
                *(auto.shares, problem.label_counts, scores.stacked(rows)),
                *(codes[truth[rows]], views.centrality[rows], fit.novelty.log_odds(rows)),
                *(hidden.answers.stacked(), hidden.codes, views.centrality[hidden.nodes]),
            )


def _worth(draws: list[Draw]) -> Floats:
    sizes = Counter(draw.cell for draw in draws)
    worth = [WHOLE ** (d.cell[0] in corpus.DEVELOPMENT) / sizes[d.cell] for d in draws]
    return np.array(worth) / sum(worth)


def _misfit(draw: Draw, own: Floats, floor: float) -> tuple[float, Floats]:
    """The mean of -log(chance of the truth + floor) under these weights, and its gradient."""
    chances = arrays.softmax(np.tensordot(own.astype(np.float32), draw.scores, 1))
    given, known = (np.arange(ROWS), draw.truth), draw.truth >= 0
    right = chances[given] * known
    chances[given] -= 1
    gradient = np.tensordot(draw.scores, chances * (right / (right + floor))[:, None], 2)
    return -float(np.log(right + floor).mean()), gradient / ROWS


def _minimum(loss: Callable[[Floats], tuple[float, Floats]], shape: tuple[int, ...]) -> Floats:
    def penalized(flat: Floats) -> tuple[float, Floats]:
        value, gradient = loss(flat.reshape(shape))
        return value + PENALTY * float(flat @ flat), gradient.ravel() + 2 * PENALTY * flat

    start = np.zeros(shape).ravel()
    options: Any = {"maxiter": 60}
    return minimize(penalized, start, jac=True, method="L-BFGS-B", options=options).x.reshape(shape)


def fit_parts(draws: list[Draw]) -> Floats:
    """So high a floor makes the misfit little else than the share of wrong rows.

    The logits keep one spread, or sources with large scores would win by their size alone.
    """
    centered = (draw.scores - draw.scores.mean(axis=2, keepdims=True) for draw in draws)
    grams = [np.tensordot(own, own, ((1, 2), (1, 2))) / own[0].size for own in centered]

    def loss(slopes: Floats) -> tuple[float, Floats]:
        total, gradient = 0.0, np.zeros_like(slopes)
        for draw, gram, worth in zip(draws, grams, _worth(draws), strict=True):
            own = softmax(slopes @ np.array(draw.diagnostics))
            own *= SHARPNESS / np.sqrt(own @ gram @ own + 1e-12)
            value, change = _misfit(draw, own, 1.0)
            change -= gram @ own * (change @ own) / SHARPNESS**2
            total, gradient = (
                total + worth * value,
                gradient + worth * np.outer(own * change, np.array(draw.diagnostics)),
            )
        return total, gradient

    return _minimum(loss, (len(draws[0].sources), len(Diagnostics._fields)))


def fit_total(draws: list[Draw], parts: Floats) -> Floats:
    def loss(slopes: Floats) -> tuple[float, Floats]:
        total, gradient = 0.0, np.zeros_like(slopes)
        for draw, worth in zip(draws, _worth(draws), strict=True):
            own = softmax(parts @ np.array(draw.diagnostics)) * np.exp(
                slopes @ np.array(draw.diagnostics)
            )
            value, change = _misfit(draw, own, 0.02 / draw.counts.size)
            total, gradient = (
                total + worth * value,
                gradient + worth * (change @ own) * np.array(draw.diagnostics),
            )
        return total / 20, gradient / 20  # this misfit varies so much more than the other

    return _minimum(loss, (len(Diagnostics._fields),))


def outcomes(draw: Draw) -> Iterator[tuple[Floats, Any, Any]]:
    """The design, what was right and the truth: of the rows, and then of the hidden labels."""
    prior, codes = (
        weights.tuned_weights(draw.kind, draw.sources, draw.diagnostics),
        draw.hidden_truth,
    )
    updated = weights.updated_weights(prior, draw.sources, draw.hidden, codes, codes, draw.shares)
    final = weights.hedged(updated, draw.kind, draw.sources, draw.counts.mean())
    for scores, truth, central, among in (
        (draw.scores, draw.truth, draw.centrality, None),
        (draw.hidden, draw.hidden_truth, draw.hidden_centrality, float(draw.counts.mean())),
    ):
        tables, runner = list(map(np.ascontiguousarray, scores)), Runtime().quiet()
        _, picks, (_, tops, agreeing) = _core.combine(tables, final, scores[0].shape, runner)
        terms = confidence.row_terms(tops, agreeing / np.float32(final.sum()), central)
        yield confidence.design(terms, draw.diagnostics, draw.kind, among), picks == truth, truth


def _logistic(cases: list[tuple[Floats, Any, Floats]]) -> Floats:
    design, outcome, worth = map(np.concatenate, zip(*cases, strict=True))
    model = LogisticRegression(C=2000, fit_intercept=False, solver="newton-cholesky")
    return model.fit(design, outcome, worth / worth.sum()).coef_[0]


def fit(draws: list[Draw]) -> None:
    """Into ``PRIORS``, from which the later steps read the earlier ones."""
    PRIORS.update(parts={}, total={})
    for kind in get_args(Kind):
        own = [draw for draw in draws if draw.kind == kind]
        parts = fit_parts(own)
        PRIORS["parts"][kind] = dict(
            zip([source.name for source in own[0].sources], parts.round(2).tolist(), strict=True)
        )
        PRIORS["total"][kind] = fit_total(own, parts).round(2).tolist()
    right, known = [], []
    for draw, worth in zip(draws, _worth(draws), strict=True):
        (design, outcome, truth), (hidden, hidden_outcome, codes) = outcomes(draw)
        right.append((design, outcome, worth / ROWS * (truth >= 0)))
        importance = importance_weights(codes, draw.shares)
        right.append((hidden, hidden_outcome, worth * importance / (importance.sum() + 20)))
        if confidence.unseen_share(draw.counts):
            design = confidence.known_class_design(draw.novelty, draw.counts)
            known.append((design, truth >= 0, np.full(ROWS, worth)))
    PRIORS.update(
        right=_logistic(right).round(3).tolist(), known=_logistic(known).round(2).tolist()
    )


def write() -> None:
    text = json.dumps(PRIORS).replace("], ", "],\n ").replace("}, ", "},\n ")
    Path(diagnostics.__file__).with_name("priors.json").write_text(text + "\n")


if __name__ == "__main__":
    fit([draw for name in derived.TASKS for draw in collect(name)])
    write()

"""Fits the default's priors on the development sets, and writes ``inference/priors.json``.

Run ``python -m benches.tune`` after changing a source, a sign or a clue. It takes half an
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
from tugofwar.graph.convert import matrices
from tugofwar.graph.prepared import PreparedGraph
from tugofwar.inference import clues, priors, weights
from tugofwar.inference.confidence import Confidence
from tugofwar.inference.ensemble import Ensemble
from tugofwar.inference.evidence import Evidence
from tugofwar.inference.first_labels import first_labels
from tugofwar.inference.novelty import Novelty
from tugofwar.inference.reach import bridged
from tugofwar.methods.problem import Problem
from tugofwar.methods.sources import tables, views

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
    kind: views.Kind
    names: list[str]
    signs: Floats
    shares: Floats
    counts: Integers
    scores: Singles
    truth: Integers  # -1 where the class has no label
    centrality: Floats
    novelty: Floats
    hidden: Singles
    hidden_truth: Integers
    hidden_centrality: Floats


def _views(task: corpus.Task) -> views.Views:
    n_classes = task.truth.max() + 1
    graph = PreparedGraph(task.links or tow.knn_graph(task.X, 10), None)
    if task.X is None:
        return views.of_links(graph, n_classes, 0)
    if task.links is None:
        return views.of_features(graph, matrices.features(task.X), "euclidean", n_classes, 0)
    nodes = views.Described(matrices.features(task.X), np.ones(graph.n_nodes, bool))
    return views.of_both(graph, nodes, 0, Runtime())


def _problem(seen: views.Views, truth: Integers, nodes: Integers) -> Problem:
    nodes = np.sort(nodes[truth[nodes] >= 0])
    classes, codes = np.unique(truth[nodes], return_inverse=True)
    return Problem(seen.graph, nodes, codes, classes.size, Runtime())


def _labeled(seen: views.Views, truth: Integers, per_class: int, how: str, seed: int) -> Problem:
    n_classes = truth.max() + 1
    if how == "first":
        nodes = first_labels(seen.graph, seen.graph.degrees, per_class * n_classes, seed)
    elif how == "uneven":
        nodes = corpus.draw(truth, 3 * per_class, False, seed)
        random = np.random.default_rng([seed, truth.size])
        nodes = nodes[
            random.random(nodes.size) < random.uniform(0.35, 1, n_classes)[truth[nodes]] ** 2
        ]
    else:
        nodes = corpus.draw(truth, 1 if how == "suggested" else per_class, how == "random", seed)
    problem = _problem(seen, truth, nodes)
    for _ in range(2 * (how == "suggested")):
        confidence = Confidence(Ensemble(seen, bridged(seen, problem)))
        more = confidence.suggestions((per_class - 1) * n_classes // 2)
        problem = _problem(seen, truth, np.r_[problem.nodes, more])
    return bridged(seen, problem)


def collect(name: str) -> Iterator[Draw]:
    seen, truth = _views(derived.task(name)), derived.task(name).truth
    central = seen.centrality
    for per_class, how, draws in PLAN:
        for seed in range(int(draws * MORE.get(name, 1))):
            if (problem := _labeled(seen, truth, per_class, how, seed)).n_classes < 2:
                continue
            found, codes = Evidence.gather(seen, problem), np.full(truth.max() + 1, -1)
            codes[truth[problem.nodes]] = problem.codes
            rows = np.setdiff1d(np.flatnonzero(problem.reachable & (truth >= 0)), problem.nodes)
            rows = np.resize(np.random.default_rng(seed).permutation(rows), ROWS)
            trial = found.trial
            yield Draw(
                *((name, per_class, how), seen.kind, found.names, weights.signs(found)),
                *(found.shares, np.bincount(problem.codes), found.opinions.stacked(rows)),
                *(codes[truth[rows]], central[rows], Novelty(seen, problem).odds(rows)),
                *(trial.opinions.stacked(), trial.codes, central[trial.nodes]),
            )


def _worth(draws: list[Draw]) -> Floats:
    sizes = Counter(draw.cell for draw in draws)
    worth = [WHOLE ** (d.cell[0] in corpus.DEVELOPMENT) / sizes[d.cell] for d in draws]
    return np.array(worth) / sum(worth)


def _misfit(draw: Draw, own: Floats, floor: float) -> tuple[float, Floats]:
    """The mean of -log(chance of the truth + floor) under these weights, and its gradient."""
    chances = tables.softmax(np.tensordot(own.astype(np.float32), draw.scores, 1))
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
            own = softmax(slopes @ draw.signs)
            own *= SHARPNESS / np.sqrt(own @ gram @ own + 1e-12)
            value, change = _misfit(draw, own, 1.0)
            change -= gram @ own * (change @ own) / SHARPNESS**2
            total, gradient = (
                total + worth * value,
                gradient + worth * np.outer(own * change, draw.signs),
            )
        return total, gradient

    return _minimum(loss, (len(draws[0].names), draws[0].signs.size))


def fit_total(draws: list[Draw], parts: Floats) -> Floats:
    def loss(slopes: Floats) -> tuple[float, Floats]:
        total, gradient = 0.0, np.zeros_like(slopes)
        for draw, worth in zip(draws, _worth(draws), strict=True):
            own = softmax(parts @ draw.signs) * np.exp(slopes @ draw.signs)
            value, change = _misfit(draw, own, 0.02 / draw.counts.size)
            total, gradient = total + worth * value, gradient + worth * (change @ own) * draw.signs
        return total / 20, gradient / 20  # this misfit varies so much more than the other

    return _minimum(loss, draws[0].signs.shape)


def outcomes(draw: Draw) -> Iterator[tuple[Floats, Any, Any]]:
    """The design, what was right and the truth: of the rows, and then of the hidden labels."""
    prior = weights.prior_weights(draw.kind, draw.names, draw.signs)
    own = weights.updated_weights(
        prior, draw.hidden, draw.hidden_truth, draw.hidden_truth, draw.shares
    )
    own = weights.hedged(own, draw.kind, draw.names, draw.counts.mean())
    for scores, truth, central, among in (
        (draw.scores, draw.truth, draw.centrality, None),
        (draw.hidden, draw.hidden_truth, draw.hidden_centrality, float(draw.counts.mean())),
    ):
        tables = list(map(np.ascontiguousarray, scores))
        _, picks, (_, tops, agreeing) = _core.combine(
            tables, own, scores[0].shape, Runtime().quiet()
        )
        found = clues.row_clues(tops, agreeing / np.float32(own.sum()))
        design = clues.design(found, central, draw.signs, draw.kind, among)
        yield design, picks == truth, truth


def _logistic(cases: list[tuple[Floats, Any, Floats]]) -> Floats:
    design, outcome, worth = map(np.concatenate, zip(*cases, strict=True))
    model = LogisticRegression(C=2000, fit_intercept=False, solver="newton-cholesky")
    return model.fit(design, outcome, worth / worth.sum()).coef_[0]


def fit(draws: list[Draw]) -> None:
    """Into ``PRIORS``, from which the later steps read the earlier ones."""
    found = priors.PRIORS
    found.update(parts={}, total={})
    for kind in get_args(views.Kind):
        own = [draw for draw in draws if draw.kind == kind]
        parts = fit_parts(own)
        found["parts"][kind] = dict(zip(own[0].names, parts.round(2).tolist(), strict=True))
        found["total"][kind] = fit_total(own, parts).round(2).tolist()
    right, known = [], []
    for draw, worth in zip(draws, _worth(draws), strict=True):
        (design, outcome, truth), (hidden, hidden_outcome, codes) = outcomes(draw)
        right.append((design, outcome, worth / ROWS * (truth >= 0)))
        importance = weights.importance(codes, draw.shares)
        right.append((hidden, hidden_outcome, worth * importance / (importance.sum() + 20)))
        if clues.lone_share(draw.counts):
            design = clues.known_design(draw.novelty, draw.counts)
            known.append((design, truth >= 0, np.full(ROWS, worth)))
    found.update(right=_logistic(right).round(3).tolist(), known=_logistic(known).round(2).tolist())


def write() -> None:
    text = json.dumps(priors.PRIORS).replace("], ", "],\n ").replace("}, ", "},\n ")
    Path(priors.__file__).with_suffix(".json").write_text(text + "\n")


if __name__ == "__main__":
    fit([draw for name in derived.TASKS for draw in collect(name)])
    write()

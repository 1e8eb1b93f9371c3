"""What each source weighs: a prior from the diagnostics, updated by hidden labels."""

from dataclasses import replace

import numpy as np
import scipy
from scipy.special import expit, logit

from .._base.arguments import Flags, Floats, Integers, Singles
from ..methods.arrays import softmax
from ..validation.folds import HeldOut, importance_weights
from .diagnostics import PRIORS, Diagnostics
from .scores import SourceScores
from .sources.class_sizes import CLASS_SIZES
from .sources.gaussians import GAUSSIANS
from .sources.graph_vote import GRAPH_VOTE
from .sources.source import Source
from .views import Views

USUAL_WEIGHT = 0.2  # of a source for which ``priors.json`` has no line
EVERY_SOURCE = "every source"  # the line of ``priors.json`` that is added to each source's own
# A vote that cuts next to no edge, and that comes back from other labels, has found true clusters.
# Few real sets are like that, so the tuner would not learn it.
CLEAN_BOOST = 3.0
# In a network of links alone, a vote that comes back nearly whole from other labels has found clear
# communities, even if it cuts more edges. Its boost rises over this range of ``vote_stability``.
COMMUNITY_BOOST, COMMUNITY_STABILITIES = 9.0, (0.85, 0.95)
# The prior spread of a weight: this share of all the weights, and this share of its own. The class
# sizes have a spread of their own, since their scores mean the same on all data.
COMMON_SPREAD, OWN_SPREAD, SIZES_SPREAD = 0.1, 0.3, 0.2
LEAST_TOTAL = 2.0  # A smaller sum counts as this, so that the labels can overrule a timid prior.
LABEL_NOISE = 0.01  # added to a hidden label's chance, so that a wrong one cannot sway the weights
# The floor of a weight starts at half its prior, and so many hidden labels halve that again.
FLOOR_LABELS = 5
NO_SKILL = 0.4  # the prior chance that nothing beats the class sizes
MAX_LOG_ODDS = 3.0  # of that view, so that the sources always keep some weight
GAIN_TRUST = 0.5  # The hidden labels' log-likelihood counts in part, as it is not calibrated.
# Hidden labels count less by this number over the labels a class, but by at most this share.
SCARCE_LABELS, MAX_DISCOUNT = 1.5, 0.75
# Bayes' rule gives the class sizes a weight of 1. On unusual data the tuned line may ask for far
# more.
MAX_SIZES_WEIGHT = 1.2
HEDGE = 0.25  # the share of their weight that ``hedged`` takes from the Gaussians
# Below so many nodes, the graph keeps this share of the other sources' weight. That fades over this
# range of ``vote_cut``, and as the labels grow.
SMALL_GRAPH, GRAPH_FLOOR, CLEAR_CUTS = 1000, 0.33, (-0.15, 0.0)
MAX_HIDDEN_SCORES = 2**19  # hidden labels times classes that are used
LOWEST_SCORE = -1e3  # stands in for NO_CLASS, whose square would swamp the sums


def starting_weights(views: Views, sources: list[Source], diagnostics: Diagnostics) -> Floats:
    """The logarithm of a weight is linear in a few of the diagnostics."""
    lines = PRIORS["weights"]
    logs = [diagnostics.total(lines.get(source.name, {})) for source in sources]
    factors = np.array([source.weight_factor(views) for source in sources])
    factors[sources.index(GRAPH_VOTE)] *= 1 + CLEAN_BOOST * diagnostics.clean_cut * max(
        diagnostics.vote_stability, 0
    )
    if views.kind == "links" and not views.is_neighbor_graph:
        boost = np.interp(diagnostics.vote_stability, COMMUNITY_STABILITIES, [0, COMMUNITY_BOOST])
        factors[sources.index(GRAPH_VOTE)] *= 1 + boost
    weights = (
        USUAL_WEIGHT * factors * np.exp(np.array(logs) + diagnostics.total(lines[EVERY_SOURCE]))
    )
    sizes = sources.index(CLASS_SIZES)
    weights[sizes] = min(weights[sizes], MAX_SIZES_WEIGHT)
    return weights


def updated_weights(
    prior: Floats, held_out: HeldOut[SourceScores], shares: Floats, representativeness: float = 1.0
) -> tuple[Floats, SourceScores]:
    """The most probable weights given the hidden labels, and impartial scores for those labels.

    Each label counts as ``representativeness`` of one. Each weight has a floor, so that a few
    unlucky labels cannot switch a source off.

    A label that helped to choose the weights is predicted too well by them. So its scores are
    rescaled to what they would weigh without it, which one step of Newton's method tells.
    """
    answers = held_out.answers
    columns = answers.columns.column_of(held_out.codes)  # -1 for a class that is on no shortlist
    rows = np.flatnonzero(columns >= 0)[:: 1 + np.prod(answers.shape) // MAX_HIDDEN_SCORES]
    if not rows.size:
        return prior, answers
    scores = np.maximum(answers.stacked(rows), LOWEST_SCORE)
    given = np.arange(rows.size), columns[rows]
    flat, importance = (
        scores.reshape(prior.size, -1),
        importance_weights(held_out.codes[rows], shares),
    )
    # With two labels a class, a fold is left with one, and says little of how the sources do now.
    importance *= representativeness * (
        1 - min(SCARCE_LABELS * shares.size / held_out.codes.size, MAX_DISCOUNT)
    )
    is_sizes = _is_class_sizes(answers)
    spread = COMMON_SPREAD * max(prior[~is_sizes].sum(), LEAST_TOTAL) + OWN_SPREAD * prior
    spread[is_sizes] = SIZES_SPREAD

    def evaluate(steps: Floats) -> tuple[Singles, Floats, Floats]:
        """The chances, those of the given classes, and how hard each label pulls on the weights."""
        logits = (prior + spread * steps).astype(np.float32) @ flat
        chances = softmax(logits.reshape(scores.shape[1:]))
        right = chances[given].astype(np.float64)
        return chances, right, importance * right / (right + LABEL_NOISE)

    def loss(steps: Floats) -> tuple[float, Floats]:
        errors, right, pulls = evaluate(steps)
        errors[given] -= 1
        gradient = spread * (flat @ (errors * pulls[:, None].astype(np.float32)).ravel()) + steps
        return float(steps @ steps / 2 - importance @ np.log(right + LABEL_NOISE)), gradient

    lowest = prior * (FLOOR_LABELS / (FLOOR_LABELS + rows.size) / 2 - 1) / spread
    bounds = [(step, None) for step in lowest]
    steps = scipy.optimize.minimize(loss, 0 * prior, jac=True, bounds=bounds, tol=1e-5).x
    weights, (chances, _, pulls) = prior + spread * steps, evaluate(steps)

    deviations = scores - np.einsum("srk,rk->sr", scores, chances)[:, :, None]
    roots = (deviations * np.sqrt(chances * pulls[:, None])).reshape(prior.size, -1)
    curvature = roots @ roots.T + np.diag(spread**-2.0)
    changes = np.linalg.solve(curvature, -deviations[:, *given] * pulls)
    factors = np.ones((prior.size, answers.n_rows, 1), np.float32)
    factors[:, rows, 0] = np.maximum(1 + changes / weights[:, None], 0.01)
    tables = dict(zip(answers.tables, answers.stacked() * factors, strict=True))
    return weights, replace(answers, tables=tables)


def toward_class_sizes(
    weights: Floats,
    hidden: SourceScores,
    codes: Integers,
    shares: Floats,
    reliance_on_counts: float,
) -> Floats:
    """Mixes in the view that nothing beats the class sizes, as far as hidden labels allow.

    That view needs shares that rest on the labels' counts, since it trusts no labelling.
    """
    columns, importance = hidden.columns.column_of(codes), importance_weights(codes, shares)
    if not codes.size:
        return weights
    chances = softmax(np.tensordot(weights.astype(np.float32), hidden.stacked(), 1))
    right = chances[np.arange(codes.size), columns] * (columns >= 0)
    gain = importance @ np.log((right + LABEL_NOISE) / (shares[codes] + LABEL_NOISE))
    belief = expit(min(logit(NO_SKILL * reliance_on_counts) - GAIN_TRUST * gain, MAX_LOG_ODDS))
    is_sizes = _is_class_sizes(hidden)
    return (1 - belief) * weights + belief * is_sizes


def hedged(
    weights: Floats, views: Views, sources: list[Source], diagnostics: Diagnostics
) -> Floats:
    """Takes some weight from the Gaussians, where the graph was built from the same features.

    On average they do as well as the graph, and hidden labels can seldom tell the two apart. But
    where classes are not round, the Gaussians fall well behind. And a small set of embeddings or
    pixels has few rows to fit any model to, so a graph with clear clusters gets a least weight.
    """
    if views.kind != "features" or GAUSSIANS not in sources:
        return weights
    weights, graph = weights.copy(), sources.index(GRAPH_VOTE)
    weights[sources.index(GAUSSIANS)] *= 1 - HEDGE
    if views.graph.n_nodes < SMALL_GRAPH and not diagnostics.is_table:
        floor = np.interp(diagnostics.vote_cut, CLEAR_CUTS, [GRAPH_FLOOR, 0])
        floor *= min(FLOOR_LABELS * diagnostics.scarcity, 1)
        weights[graph] = max(weights[graph], floor * (weights.sum() - weights[graph]))
    return weights


def _is_class_sizes(scores: SourceScores) -> Flags:
    return np.array([name == CLASS_SIZES.name for name in scores.tables])

"""What each source weighs: a prior from the diagnostics, updated by hidden labels."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from .._base.arguments import Floats, Integers, Singles
from ..validation.folds import importance_weights
from .diagnostics import PRIORS, Diagnostics
from .sources.class_sizes import CLASS_SIZES
from .sources.gaussians import GAUSSIANS
from .sources.graph_vote import GRAPH_VOTE
from .sources.logistic import LOGISTIC
from .sources.nearby_labels import NEARBY_LABELS
from .sources.source import Source
from .views import Kind, Views

# The prior spread of a weight: this share of all the weights, and this share of its own.
COMMON_SPREAD, OWN_SPREAD = 0.1, 0.3
LABEL_NOISE = 0.02  # added to a hidden label's chance, so that a wrong one cannot sway the weights
QUARTERING = 15  # so many hidden labels can cut a weight to a quarter, and more can cut it further
MAX_HIDDEN_SCORES = 2**21  # hidden labels times classes that are used
# The share that ``hedged`` moves with many labels, and the labels per class at which it moves half.
HEDGE, HEDGE_LABELS = 0.45, 10
# The prior was not tuned on classes of thousands of rows, of which short walks reach little. Over
# this range of rows a class, up to this share of the nearby labels' weight goes to the vote.
HUGE_CLASS, FAR_SHARE = (1000, 5000), 0.6


def tuned_weights(kind: Kind, sources: list[Source], diagnostics: Diagnostics) -> Floats:
    """The diagnostics set each source's share, and how sure the whole is."""
    slopes, values = PRIORS["parts"][kind], np.array(diagnostics)
    shares = np.array([source.untuned_share for source in sources])
    is_tuned = np.array([source.name in slopes for source in sources])
    tuned = np.array([slopes[source.name] for source in sources if source.name in slopes])
    shares[is_tuned] = softmax(tuned @ values)
    return shares * np.exp(PRIORS["total"][kind] @ values)


def starting_weights(
    views: Views, sources: list[Source], diagnostics: Diagnostics, n_classes: int
) -> Floats:
    weights = tuned_weights(views.kind, sources, diagnostics)
    weights *= [source.weight_factor(views) for source in sources]
    if views.is_neighbor_graph:
        size = np.log(views.graph.n_nodes / n_classes)
        nearby, vote = sources.index(NEARBY_LABELS), sources.index(GRAPH_VOTE)
        moved = weights[nearby] * np.interp(size, np.log(HUGE_CLASS), [0, FAR_SHARE])
        weights[[nearby, vote]] += -moved, moved
    return weights


def updated_weights(
    prior: Floats,
    sources: list[Source],
    hidden: Singles,
    codes: Integers,
    columns: Integers,
    shares: Floats,
) -> Floats:
    """The most probable weights, given the sources' scores for hidden labels of classes ``codes``.

    ``columns`` says where those classes are among the scores, or has -1 for one that is on no
    shortlist. Each weight has a floor, so that a few unlucky labels cannot switch every source
    off and leave the class sizes to decide alone.
    """
    if not (rows := np.flatnonzero(columns >= 0)[:: 1 + hidden[0].size // MAX_HIDDEN_SCORES]).size:
        return prior
    scores, codes = hidden[:, rows].astype(np.float64), codes[rows]
    importance, given = importance_weights(codes, shares), (np.arange(rows.size), columns[rows])
    total = np.delete(prior, sources.index(CLASS_SIZES)).sum()
    spread = COMMON_SPREAD * total + OWN_SPREAD * prior

    def loss(weights: Floats) -> tuple[float, Floats]:
        chances = softmax(np.tensordot(weights, scores, 1), axis=1)
        right, gaps = chances[given], (weights - prior) / spread
        chances[given] -= 1
        chances *= (importance * right / (right + LABEL_NOISE))[:, None]
        gradient = np.tensordot(scores, chances, 2) + gaps / spread
        return gaps @ gaps / 2 - importance @ np.log(right + LABEL_NOISE), gradient

    floors = prior * QUARTERING / (QUARTERING + codes.size) / 2
    return minimize(loss, prior, jac=True, bounds=[(floor, None) for floor in floors]).x


def hedged(weights: Floats, kind: Kind, sources: list[Source], per_class: float) -> Floats:
    """Moves some of the Gaussians' weight to logistic regression, whose scores are half as large.

    Hidden labels can seldom tell the two apart. On average they do alike, but where classes are
    not round the Gaussians fall well behind, and more labels do not help them.
    """
    if kind != "features" or LOGISTIC not in sources:
        return weights
    weights, gaussians = weights.copy(), sources.index(GAUSSIANS)
    moved = HEDGE * per_class / (per_class + HEDGE_LABELS) * weights[gaussians]
    weights[[gaussians, sources.index(LOGISTIC)]] += -moved, 2 * moved
    return weights

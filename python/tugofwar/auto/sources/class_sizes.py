"""The sizes of the classes: a source that says the same of every row, and their estimate."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtr, expit, gammaln

from ..._base.arguments import Flags, Floats, Integers, Singles
from ...validation.folds import importance_weights
from ..scores import NO_CLASS
from ..views import Views
from .source import Context, Source

# At one label a class, the variance that chance alone gives the logarithms of the shares.
NOISE = 0.8
# Mistakes make a labelling more even than the truth, so its log sizes are stretched by this. At
# one label a class they are stretched by half as much.
GAIN = 1.3
# What that estimate is worth in random labels a class, by its skill. Only a labelling with full
# skill can show that uneven counts were chosen, and not drawn.
WORTH = {0.0: 0.45, 0.9: 1.4, 1.0: 3.0}
# A labelling has full skill if it gets this far from guessing toward all hidden labels right.
# Before any is hidden we assume that it has, and that belief is worth so many labels.
FULL_SKILL, SKILL_PRIOR_LABELS = 0.6, 4
RANDOM_ODDS = 3.0  # that labels with uneven counts were drawn at random, before they are seen
TOO_EVEN = 0.01  # counts that a random draw makes this even so seldom were chosen to be even


class ClassSizes(Source):
    name = "class sizes"
    gives_log_odds = uses_shares = True

    def applies(self, views: Views) -> bool:
        return True

    def score(self, context: Context, rows: Integers | None) -> Singles:
        return log_shares(context.shares)[None]

    def for_other_shares(self, scores: Singles, factors: Floats) -> Singles:
        return scores + log_shares(factors)

    def shortlist_weight(self, views: Views) -> float:
        return 0.5

    def score_shortlists(self, context: Context, classes: NDArray[np.int32]) -> Singles:
        return np.append(log_shares(context.shares), np.float32(NO_CLASS))[classes]


CLASS_SIZES = ClassSizes()


def log_shares(shares: Floats) -> Singles:
    logs = np.log(shares)
    return (logs - logs.mean()).astype(np.float32)


def estimate_shares(
    classified: Floats, voted: Floats, counts: Integers, skill: float = 1.0
) -> tuple[Floats, float]:
    """The share of each class, and from 0 to 1 how far that rests on the labels' ``counts``.

    ``classified`` and ``voted`` are the class sizes by the classifiers and by the graph's vote.
    The first is the better from three labels a class. Sizes that differ no more than chance would
    make them are shrunk toward equal, in the manner of James and Stein, and so are those of
    classifiers with little ``skill``. The counts then add to
    that, as far as the labels look drawn at random.
    """
    per_class = counts.mean()
    trust = per_class / (per_class + 2)
    logs = trust * _centered_logs(classified) + (1 - trust) * _centered_logs(voted)
    scarcity = np.mean(1 / np.maximum(counts, 1))
    shrinkage = logs.var() / (logs.var() + NOISE * scarcity**1.5)
    shares = np.exp(GAIN * (1 - scarcity / 2) * shrinkage * skill * logs)
    worth = np.interp(skill, [*WORTH], [*WORTH.values()])
    belief = worth * counts.size * shares / shares.sum()
    counted, drawn = (belief + counts) / (belief + counts).sum(), chance_of_random(counts, belief)
    reliance_on_counts = float(drawn * per_class / (per_class + worth))
    return drawn * counted + (1 - drawn) * belief / belief.sum(), reliance_on_counts


def skill_of(codes: Integers, right: Flags, n_classes: int) -> float:
    """From 0 for a labelling that guesses to 1 for a good one, to judge by hidden labels."""
    if n_classes == 1:
        return 1.0
    weights, chance = importance_weights(codes, np.ones(n_classes)), 1 / n_classes
    lead = weights @ (right - chance) / (1 - chance) / FULL_SKILL
    return float(np.clip((lead + SKILL_PRIOR_LABELS) / (weights.sum() + SKILL_PRIOR_LABELS), 0, 1))


def chance_of_random(counts: Integers, belief: Floats) -> float:
    """That the labels were drawn at random, if the shares have the Dirichlet prior ``belief``.

    Otherwise someone chose about as many of each class, or any numbers that they liked.
    """
    unevenness = np.sum((counts - counts.mean()) ** 2) / counts.mean()
    if not unevenness or chdtr(counts.size - 1, unevenness) < TOO_EVEN:
        return 0.0
    even = -counts.sum() * np.log(counts.size)
    chosen = np.logaddexp(even, _log_evidence(counts, np.ones(counts.size))) - np.log(2)
    return float(expit(_log_evidence(counts, belief) - chosen + np.log(RANDOM_ODDS)))


def _log_evidence(counts: Integers, belief: Floats) -> float:
    totals = gammaln(belief.sum()) - gammaln((belief + counts).sum())
    return float(totals + np.sum(gammaln(belief + counts) - gammaln(belief)))


def _centered_logs(sizes: Floats) -> Floats:
    logs = np.log(sizes + 0.02 * sizes.mean() + 0.5)
    return logs - logs.mean()

"""What a column of guesses says of the true class.

Each column first gets one trust, from the labels and from its agreement with the other columns, as
in Dawid and Skene, "Maximum likelihood estimation of observer error-rates using the EM algorithm".
That is the prior of a table with the chance of each class given each guess, which then follows the
labels. A blank is a guess too, since a rule that stays silent may tell something.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.special import gammaln, ndtri, softmax

from ..._base.arguments import Floats, Integers, Singles
from ...graph.prepared import PreparedGraph
from ...methods.arrays import class_counts, evenly
from ...methods.problem import BLANK
from .trust import OF_GUESSES, log_likelihoods, trust

# These were set by hand, on guesses of language models, rules and weak classifiers.
# What the trust is worth, in labels for each guess. The labels choose among these.
STRENGTHS = np.array([6.0, 20.0, 100.0])
# The agreement of the columns on all rows counts as much as so many labels, in so many rounds.
AGREEMENT_WORTH, AGREEMENT_ROUNDS = 20, 3
# Guesses are probably random if neighbours share them no more often than by chance. Over this range
# of standard errors, the prior chance of that falls between the two values below.
SHARED, USELESS = (2.0, 5.0), (0.97, 0.03)
SAMPLE = 4096  # rows
LEVELS = np.linspace(0, 1, 41)  # the quantiles at which a column's confidence is kept
MAX_SCORE = 2.0  # of a confidence, in standard deviations


class Guesses(NamedTuple):
    """With a row for each row, and a column for each guesser."""

    codes: Integers  # BLANK where there is none
    confidence: Floats  # NaN where there is none

    def of(self, rows: Integers | slice) -> "Guesses":
        return Guesses(self.codes[rows], self.confidence[rows])


@dataclass(frozen=True)
class GuessTables:
    """What was learned of each column. A saved model holds it."""

    lifts: Singles  # by column, guess and class: the log of the class's chance over its share
    quantiles: Floats  # of each column's confidence, at ``LEVELS``
    trusts: Floats

    def scores(self, guesses: Guesses) -> Singles:
        """Columns that speak at once seldom err independently, so each of them counts less."""
        total = sum(lifts[codes] for lifts, codes in zip(self.lifts, guesses.codes.T, strict=True))
        return total * _overlap(guesses.codes, self.trusts)

    def confidence_scores(self, guesses: Guesses) -> Singles:
        """What is added to the scores of a guess that is surer than most of its column's."""
        scores = np.zeros((len(guesses.codes), self.lifts.shape[2]), np.float32)
        columns = zip(
            guesses.codes.T, guesses.confidence.T, self.quantiles, self.lifts, strict=True
        )
        for codes, values, ends, lifts in columns:
            rows = np.flatnonzero((codes != BLANK) & ~np.isnan(values + ends[0]))
            # Twice the middle rank, which equal values share.
            ranks = ends.searchsorted(values[rows]) + ends.searchsorted(values[rows], "right")
            normal = np.clip(ndtri((ranks + 1) / (2 * ends.size + 2)) / MAX_SCORE, -1, 1)
            scores[rows] += normal[:, None] * lifts[codes[rows]]
        return scores * _overlap(guesses.codes, self.trusts)


def _overlap(codes: Integers, trusts: Floats) -> Singles:
    votes = (codes != BLANK) * trusts
    n_speaking = np.maximum(votes.sum(axis=1) / (votes.max(axis=1) + 1e-12), 1)
    return n_speaking[:, None].astype(np.float32) ** -0.25


class Labeled(NamedTuple):
    guesses: Guesses  # of the labelled rows
    codes: Integers  # their labels
    weights: Floats  # under which they stand for all rows
    existence: Floats  # by class: 1, or without a label the share of its guesses that may be right


def learn(
    guesses: Guesses, labeled: Labeled, shares: Floats, graph: PreparedGraph, firsts: Integers
) -> tuple[GuessTables, Singles]:
    """The tables, and the scores that each label's guesses would have had without that label.

    ``firsts`` has a row for each node of the graph.
    """
    n_classes, n_labels = shares.size, labeled.codes.size
    useless = [_chance_of_useless(codes, graph) for codes in guesses.codes[firsts].T]
    if not n_labels:  # Nothing could take the place of the guesses, so they are taken on trust.
        useless = [USELESS[1]] * len(useless)
    has_label = np.bincount(labeled.codes, minlength=n_classes) > 0
    trusts = _trusts(guesses.codes[evenly(len(guesses.codes), SAMPLE)], labeled, shares, useless)
    lifts, hidden = [], np.zeros((n_labels, n_classes))
    for t, codes in zip(trusts, labeled.guesses.codes.T, strict=True):
        right = t * np.append(labeled.existence, 0.0)[:, None]  # The last row is that of BLANK.
        prior = right * np.eye(n_classes + 1, n_classes) + (1 - right) * shares
        counts = np.zeros(prior.shape)
        np.add.at(counts, (codes, labeled.codes), labeled.weights)
        # The labels may have been picked from some classes only, so they say nothing of the others.
        known = prior[:, has_label].sum(axis=1, keepdims=True)
        strength = _strength(prior[:, has_label] / known, counts[:, has_label]) if n_labels else 1.0
        counts[:, ~has_label] = (
            counts.sum(axis=1, keepdims=True) * prior[:, ~has_label] / np.maximum(known, 1e-9)
        )
        counts += strength * prior
        lifts.append(_lifts(counts, shares))
        others = counts[codes]
        others[np.arange(n_labels), labeled.codes] -= labeled.weights
        hidden += _lifts(others, shares)
    quantiles = [_quantiles(values) for values in guesses.confidence.T]
    tables = GuessTables(np.array(lifts, np.float32), np.array(quantiles), trusts)
    return tables, (hidden * _overlap(labeled.guesses.codes, trusts)).astype(np.float32)


def _lifts(counts: Floats, shares: Floats) -> Floats:
    return np.log(np.maximum(counts, 1e-9) / counts.sum(axis=1, keepdims=True) / shares)


def _quantiles(values: Floats) -> Floats:
    known = values[~np.isnan(values)]
    return np.quantile(known, LEVELS, method="nearest") if known.size else LEVELS * np.nan


def _chance_of_useless(codes: Integers, graph: PreparedGraph) -> float:
    """A blank counts as a value, since a rule for one class says nothing else."""
    links = sp.coo_array(graph.matrix[nodes := evenly(codes.size, SAMPLE)])
    shares, ours = (np.bincount(codes + 1) / codes.size)[codes + 1], nodes[links.row]
    # A rare value counts more. A link may be seen from both ends, which doubles the variance.
    excess = ((codes[ours] == codes[links.col]) - shares[ours]) / np.sqrt(shares[ours])
    error = np.sqrt(2 * np.sum(1 - shares[ours])) + 1
    return float(np.interp(abs(excess.sum()) / error, SHARED, USELESS))


def _trusts(codes: Integers, labeled: Labeled, shares: Floats, useless: list[float]) -> Floats:
    """``codes`` are the guesses of a sample of all rows."""
    by_labels = [
        log_likelihoods(
            ((column == labeled.codes) / shares[labeled.codes])[said], labeled.weights[said]
        )
        for column in labeled.guesses.codes.T
        for said in [np.isin(column, labeled.codes)]
    ]
    trusts = np.array([trust(*pair, OF_GUESSES) for pair in zip(by_labels, useless, strict=True)])
    for _ in range(AGREEMENT_ROUNDS * (trusts.size > 1)):
        gains = np.log1p(trusts / (1 - trusts) / shares[codes]) * (codes != BLANK)
        totals = np.tile(np.log(shares), (len(codes), 1))
        np.add.at(totals, (np.arange(len(codes))[:, None], codes), gains)
        for k, column in enumerate(codes.T):
            rows = np.flatnonzero((column != BLANK) & (np.sum(codes != BLANK, axis=1) > 1))
            others, said = totals[rows], (np.arange(rows.size), column[rows])
            others[said] -= gains[rows, k]
            ratios = softmax(others, axis=1) / shares
            weights = np.full(rows.size, min(AGREEMENT_WORTH / max(rows.size, 1), 1))
            # The column chose among its usual values. One with a single value had no choice.
            usual = class_counts(column, shares.size) / max(np.sum(column != BLANK), 1)
            agreement = log_likelihoods(ratios[said], weights) - log_likelihoods(
                ratios @ usual, weights
            )
            trusts[k] = trust(by_labels[k] + agreement, useless[k], OF_GUESSES)
    return trusts


def _strength(prior: Floats, counts: Floats) -> float:
    """The mean of ``STRENGTHS`` in logarithms, by how well each explains the counts."""
    beliefs = STRENGTHS[:, None, None] * prior
    evidence = np.sum(gammaln(beliefs + counts) - gammaln(beliefs), axis=(1, 2))
    totals = STRENGTHS[:, None] + counts.sum(axis=1)
    evidence -= np.sum(gammaln(totals) - gammaln(STRENGTHS)[:, None], axis=1)
    return float(np.exp(softmax(evidence) @ np.log(STRENGTHS)))

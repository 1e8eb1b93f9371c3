"""The fit with hints, from top to bottom. ``confidence.py`` then says how far to trust it."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from sklearn.preprocessing import normalize

from ..._base.arguments import Flags, Floats, Singles
from ..._base.runtime import serial_blas
from ...graph.build.copies import DistinctRows
from ...graph.convert.matrices import Features, as_dense
from ...methods.arrays import centered, evenly, floored_log, softmax
from ...methods.problem import BLANK, BridgedProblem, Problem
from ...validation.folds import HeldOut, importance_weights
from ..fit import AutoFit, evidence_of
from ..scores import AllClasses, CombinedScores, SourceScores
from ..sources.class_sizes import CLASS_SIZES, log_shares
from ..views import Views
from ..weights import updated_weights
from . import guesses as guessing
from .guesses import Guesses, GuessTables, Labeled
from .names import Named, by_names
from .others import by_other_rows
from .trust import OF_NAMES, log_likelihoods, trust

LABELS, NAMES, GUESSES = "labels", "class names", "guesses"
SURENESS, OTHERS, FILLING = "the guesses' confidence", "other rows' guesses", "guesses nearby"
# The starting weights were set by hand, on the development texts that the manual lists. That of the
# names falls by this power of the labels a class.
WEIGHTS = {LABELS: 0.85, NAMES: 1.3, GUESSES: 1.0, SURENESS: 0.6, OTHERS: 0.1, FILLING: 0.6}
NAMES_DECAY = 0.25
OTHERS_LABELS = 20  # with which the other rows' guesses get half their weight
SCARCE_DISCOUNT = 0.7  # of the labels' weight beside a trusted hint, at one label a class
FLOOR = 0.02  # over the number of classes, it is added to each chance, so that none is a veto
EVEN_SHARE = 0.1  # of equal shares in those that guesses suggest, since they may neglect a class
SAMPLE = 1024  # rows


class NodeHints(NamedTuple):
    prototypes: Features | None  # a row for each class that is named
    is_named: Flags
    guesses: Guesses | None  # of the rows
    distinct: DistinctRows


@dataclass(frozen=True, kw_only=True)
class HintedProblem(BridgedProblem):
    """Every class may be given to every node that is reached, whether or not it has a label."""

    @cached_property
    def present(self) -> Flags:
        present = np.zeros((self.component.max() + 1, self.n_classes), bool)
        present[0] = True
        return present

    @cached_property
    def reachable(self) -> Flags:
        return self.reached


@dataclass(frozen=True, eq=False)
class HintedFit:
    problem: HintedProblem
    combined: CombinedScores  # for every node
    hidden: CombinedScores  # for every label, in the order of ``problem.nodes``
    was_hidden: Flags  # the labels that the fit on the labels could hide; only hints judge the rest
    shares: Floats
    weights: dict[str, float]
    evidence: dict[str, float]
    is_disputed: Flags  # the nodes for which labels, names and guesses favour different classes
    named: Named | None
    best_trust: float  # in any of the hints
    guess_tables: GuessTables | None
    # Of the scores that a new row gets from the fitted ones, the share that is not from guesses.
    data_share: float

    @property
    def all_hidden(self) -> CombinedScores:
        return self.hidden


@serial_blas()
def fit_hinted(
    views: Views, problem: Problem, hints: NodeHints, base: AutoFit | None, named: Named | None
) -> HintedFit:
    """``base`` is the fit on the classes that have labels. ``named`` may be an earlier fit's."""
    n_nodes, nodes, codes = problem.graph.n_nodes, problem.nodes, problem.codes
    reached, runtime = np.zeros(n_nodes, bool), problem.runtime
    tables: dict[str, Singles] = {}
    hidden: dict[str, Singles] = {}

    # 1. The names need no label. They, the guesses and the labels tell the classes' shares.
    if hints.prototypes is not None:
        named = named or by_names(views, hints.prototypes, hints.is_named, runtime)
    shares = _shares(problem, base, named, hints)
    importance = importance_weights(codes, shares)

    # 2. Each source says how much likelier than its share each class is.
    was_hidden, trusts = np.zeros(nodes.size, bool), list[float]()
    if base is not None:
        tables[LABELS], hidden[LABELS], was_hidden = _by_labels(problem, base)
        reached |= base.problem.reachable
    if named is not None:
        ratios = named.chances * problem.n_classes
        evidence = log_likelihoods(ratios[nodes, codes].astype(np.float64), importance)
        trusts.append(t := trust(evidence, named.useless, OF_NAMES))
        tables[NAMES] = np.log(1 - t + t * ratios, dtype=np.float32)
        reached |= True if views.has_features is None else views.has_features
    guess_tables = None
    if hints.guesses is not None:
        guesses, firsts = hints.guesses, hints.distinct.firsts
        labeled = Labeled(guesses.of(firsts[nodes]), codes, importance)
        guess_tables, hidden[GUESSES] = guessing.learn(
            guesses, labeled, shares, views.graph, firsts
        )
        trusts += guess_tables.trusts.tolist()
        by_guesses, is_reached = _by_guesses(views, problem, hints, guess_tables, shares)
        tables, reached = tables | by_guesses, reached | is_reached
    tables[CLASS_SIZES.name] = np.broadcast_to(log_shares(shares), (n_nodes, shares.size))

    # 3. The weights follow the labels, each of them judged as if it were hidden.
    starting = _starting_weights(problem, max(trusts))
    columns = AllClasses(problem.n_classes)
    of_labels = {name: hidden.get(name, table[nodes]) for name, table in tables.items()}
    record = HeldOut(nodes, codes, SourceScores(of_labels, columns, nodes.size), True)
    representativeness = base.diagnostics.representativeness if base else 1.0
    prior = np.array([starting[name] for name in tables])
    weights, impartial = updated_weights(prior, record, shares, representativeness)

    # 4. Add the scores up.
    reached[nodes] = True
    hinted = HintedProblem(
        **{f.name: getattr(problem, f.name) for f in fields(Problem)}, reached=reached
    )
    scores = SourceScores(tables, columns, n_nodes)
    combined = CombinedScores.of(scores, weights, hinted, np.arange(n_nodes))
    return HintedFit(
        *(hinted, combined, CombinedScores.of(impartial, weights, hinted, nodes), was_hidden),
        shares=shares,
        weights=dict(zip(tables, weights.tolist(), strict=True)),
        evidence=evidence_of(scores, weights, combined),
        is_disputed=_is_disputed(tables),
        named=named,
        best_trust=max(trusts),
        guess_tables=guess_tables,
        data_share=_data_share(tables, weights),
    )


def _starting_weights(problem: Problem, best_trust: float) -> dict[str, float]:
    """Beside hints that say nothing, the labels' fit keeps its own weight on the class sizes."""
    weights, per_class = dict(WEIGHTS), max(problem.labels_per_class, 1)
    weights[OTHERS] *= (problem.nodes.size + 1) / (problem.nodes.size + OTHERS_LABELS)
    weights[NAMES] *= per_class**-NAMES_DECAY
    weights[LABELS] *= 1 - best_trust * SCARCE_DISCOUNT / per_class**0.5
    return weights | {CLASS_SIZES.name: weights[LABELS] + best_trust * (1 - weights[LABELS])}


def _shares(
    problem: Problem, base: AutoFit | None, named: Named | None, hints: NodeHints
) -> Floats:
    """The hints say what the classes without a label have, and the labels share out the rest."""
    if problem.shares is not None:
        return problem.shares
    n_classes, has_label = problem.n_classes, problem.label_counts > 0
    opinions, claims = [], []  # by class: its share, and the labelled rows that a hint put in it
    if named is not None:
        opinions.append(np.full(n_classes, 1 / n_classes))
        claims.append(named.chances[problem.nodes].sum(axis=0))
    if hints.guesses is not None:
        counts, of_labels = (
            np.bincount(codes.ravel() + 1, minlength=n_classes + 1)[1:]
            for codes in (
                hints.guesses.codes,
                hints.guesses.codes[hints.distinct.firsts[problem.nodes]],
            )
        )
        opinions.append(
            (1 - EVEN_SHARE) * (counts + 1) / (counts + 1).sum() + EVEN_SHARE / n_classes
        )
        claims.append(of_labels)
    shares = np.mean(opinions, axis=0)
    if base is not None:
        # A class without a label is the smaller, the more often the hints were wrong about it.
        shares[~has_label] /= 1 + np.mean(claims, axis=0)[~has_label]
        shares[has_label] = base.shares * (1 - shares[~has_label].sum())
    return shares / shares.sum()


def _by_labels(problem: Problem, base: AutoFit) -> tuple[Singles, Singles, Flags]:
    """The scores of all nodes and of the labels while hidden, and which of those could be hidden.

    The labels say nothing for or against a class that has none.
    """
    classes, floor = np.flatnonzero(problem.label_counts), FLOOR / base.problem.n_classes

    def lifts(scores: CombinedScores) -> Singles:
        chances = as_dense(scores.columns.by_class(scores.chances()))
        table = np.zeros((len(chances), problem.n_classes), np.float32)
        table[:, classes] = floored_log(chances.astype(np.float32), floor) - np.log(
            base.shares + floor
        )
        table[~base.problem.reachable[scores.nodes]] = 0.0
        return table

    hidden, place = (
        np.zeros((problem.nodes.size, problem.n_classes), np.float32),
        np.argsort(problem.nodes),
    )
    places = place[np.searchsorted(problem.nodes, base.hidden.nodes, sorter=place)]
    hidden[places] = lifts(base.hidden)
    return lifts(base.combined), hidden, np.isin(np.arange(problem.nodes.size), places)


def _by_guesses(
    views: Views, problem: Problem, hints: NodeHints, learned: GuessTables, shares: Floats
) -> tuple[dict[str, Singles], Flags]:
    """Their tables, and the nodes that they reach. Copies of a row share their guesses."""
    guesses, distinct = hints.guesses, hints.distinct
    assert guesses is not None
    rows = np.flatnonzero(distinct.nodes >= 0)
    shape = distinct.firsts.size, distinct.nodes.size
    mean = normalize(
        sp.csr_array((np.ones(rows.size, np.float32), (distinct.nodes[rows], rows)), shape), "l1"
    )
    tables = {GUESSES: mean @ learned.scores(guesses)}
    if not np.isnan(learned.quantiles).all():
        tables[SURENESS] = mean @ learned.confidence_scores(guesses)
    has_guess = mean @ (guesses.codes != BLANK).any(axis=1) > 0
    if has_guess.any():
        chances = softmax(tables[GUESSES] + log_shares(shares))
        others = by_other_rows(views, chances, has_guess, problem.runtime)
        tables[OTHERS] = others * has_guess[:, None]
        if not has_guess.all():
            tables[FILLING] = others * ~has_guess[:, None]
    reached = np.isin(views.graph.component, views.graph.component[has_guess])
    if views.points is not None and has_guess.any():
        reached |= True if views.has_features is None else views.has_features
    return tables, reached


def _is_disputed(tables: dict[str, Singles]) -> Flags:
    sizes = tables[CLASS_SIZES.name]
    voices = [tables[name] for name in (LABELS, NAMES, GUESSES, OTHERS) if name in tables]
    picks = np.array([np.where(t.any(axis=1), (t + sizes).argmax(axis=1), BLANK) for t in voices])
    return np.any((picks != picks.max(axis=0)) & (picks != BLANK), axis=0)


def _data_share(tables: dict[str, Singles], weights: Floats) -> float:
    """A new row's own guess takes the place of what the fitted rows' guesses say of it."""
    if OTHERS not in tables:
        return 1.0
    rows, own = evenly(len(tables[OTHERS]), SAMPLE), (GUESSES, SURENESS, CLASS_SIZES.name)
    weighted = (w * tables[k][rows] for k, w in zip(tables, weights, strict=True) if k not in own)
    data = centered(sum(weighted, np.zeros(1)))
    both = data + centered(tables[OTHERS][rows])
    return float(np.clip(np.sum(data * both) / (np.sum(both**2) + 1e-12), 0, 1))

"""The fit with hints, from top to bottom. ``confidence.py`` then says how far to trust it."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from ..._base.arguments import Flags, Floats, Integers, Singles
from ..._base.runtime import serial_blas
from ...graph.build.copies import DistinctRows
from ...graph.convert.matrices import Features, as_dense, normalize
from ...methods.arrays import centered, class_counts, evenly, floored_log, softmax
from ...methods.problem import BLANK, BridgedProblem, Problem
from ...validation.folds import HeldOut, importance_weights
from ..fit import AutoFit, evidence_of
from ..scores import AllClasses, CombinedScores, SourceScores
from ..sources.class_sizes import CLASS_SIZES, log_shares
from ..views import Views
from ..weights import updated_weights
from . import guesses as guessing
from .guesses import Guesses, GuessTables, Labeled
from .names import NameChances, by_names
from .others import by_other_rows
from .trust import OF_NAMES, log_likelihoods, trust

# The sources of this stage, by the names that ``evidence_`` shows.
LABELS, NAMES, GUESSES = "labels", "class names", "guesses"
NAMES_BESIDE, GUESS_CONFIDENCE = "class names, beside a guess", "the guesses' confidence"
OTHERS, FILLING = "other rows' guesses", "guesses nearby"  # for rows with a guess, and without
# The constants were set by hand, on the texts of the benchmark ``hints``.
WEIGHTS = {LABELS: 0.85, NAMES: 1.3, NAMES_BESIDE: 1.0, GUESSES: 1.0, GUESS_CONFIDENCE: 0.6}
WEIGHTS |= {OTHERS: 0.1, FILLING: 0.6}
NAMES_DECAY = 0.25  # The names' weight falls by this power of the labels a class.
# Nothing overrules a guess until labels show that this pays. With so many labels, the sources that
# could overrule one start from half their weight.
OVERRULING_LABELS = {OTHERS: 20, NAMES_BESIDE: 60}
SCARCE_DISCOUNT = 0.7  # of the labels' weight beside a trusted hint, at one label a class
FLOOR = 0.02  # over the number of classes, it is added to each chance, so that none is a veto
# Guesses may neglect a class, so their shares are moved this far toward equal ones.
EVEN_SHARE = 0.1
PRIOR_CLAIMS = 2.0  # labelled rows; see ``_existence``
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
    named: NameChances | None
    best_trust: float  # in any of the hints
    guess_tables: GuessTables | None
    # Of the scores that a new row gets from the fitted ones, the share that is not from guesses.
    data_share: float

    @property
    def all_hidden(self) -> CombinedScores:
        return self.hidden


@serial_blas()
def fit_hinted(
    views: Views,
    problem: Problem,
    hints: NodeHints,
    base: AutoFit | None,
    named: NameChances | None,
) -> HintedFit:
    """``base`` is the fit on the classes that have labels. ``named`` may be an earlier fit's."""
    n_nodes, nodes, codes = problem.graph.n_nodes, problem.nodes, problem.codes
    reached, runtime = np.zeros(n_nodes, bool), problem.runtime
    tables: dict[str, Singles] = {}
    hidden: dict[str, Singles] = {}

    # 1. The names need no label. They, the guesses and the labels tell the classes' shares.
    if hints.prototypes is not None:
        named = named or by_names(views, hints.prototypes, hints.is_named, runtime)
    existence = _existence(problem, named, hints)
    shares = _shares(problem, base, hints, existence)
    importance = importance_weights(codes, shares)

    # 2. Each source says how much likelier than its share each class is.
    was_hidden, trusts = np.zeros(nodes.size, bool), list[float]()
    if base is not None:
        tables[LABELS], hidden[LABELS], was_hidden = _by_labels(problem, base)
        reached |= base.problem.reachable
    if named is not None:
        ratios = named.chances * problem.n_classes
        by_labels = log_likelihoods(ratios[nodes, codes].astype(np.float64), importance)
        trusts.append(t := trust(by_labels, named.useless, OF_NAMES))
        tables[NAMES] = np.log(1 - t + t * ratios, dtype=np.float32)
        reached |= _with_features(views)
    guess_tables = None
    if hints.guesses is not None:
        guesses, firsts = hints.guesses, hints.distinct.firsts
        labeled = Labeled(guesses.of(firsts[nodes]), codes, importance, existence)
        guess_tables, hidden[GUESSES] = guessing.learn(
            guesses, labeled, shares, views.graph, firsts
        )
        trusts += guess_tables.trusts.tolist()
        by_guesses, is_reached = _by_guesses(views, problem, hints, guess_tables, shares)
        tables, reached = tables | by_guesses, reached | is_reached
        if named is not None:
            has_guess = (guesses.codes[firsts] != BLANK).any(axis=1)[:, None]
            tables[NAMES_BESIDE], tables[NAMES] = (
                tables[NAMES] * has_guess,
                tables[NAMES] * ~has_guess,
            )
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
        problem=hinted,
        combined=combined,
        hidden=CombinedScores.of(impartial, weights, hinted, nodes),
        was_hidden=was_hidden,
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
    weights = dict(WEIGHTS)
    n_labels, per_class = problem.nodes.size, max(problem.labels_per_class, 1)
    for name, half in OVERRULING_LABELS.items():
        weights[name] *= (n_labels + 1) / (n_labels + half)
    for name in NAMES, NAMES_BESIDE:
        weights[name] *= per_class**-NAMES_DECAY
    weights[LABELS] *= 1 - best_trust * SCARCE_DISCOUNT / per_class**0.5
    # If no hint is trusted, the class sizes weigh as the labels do, which leaves their fit as it
    # is.
    return weights | {CLASS_SIZES.name: weights[LABELS] + best_trust * (1 - weights[LABELS])}


def _claims(n_classes: int, named: NameChances | None, hints: NodeHints, nodes: Integers) -> Floats:
    """How many of these nodes the hints put into each class. Guesses count, or else the names."""
    if hints.guesses is None:
        assert named is not None
        return named.chances[nodes].sum(axis=0, dtype=np.float64)
    codes = hints.guesses.codes[hints.distinct.firsts[nodes]]
    return class_counts(codes, n_classes).astype(np.float64)


def _existence(problem: Problem, named: NameChances | None, hints: NodeHints) -> Floats:
    """For a class without a label: the share of the hints' claims for it that may be right.

    All its claims on labelled rows are wrong. If those are as frequent as on other rows, the class
    is probably empty. If they are rare, the user has only not labelled it yet.
    """
    sample = evenly(problem.graph.n_nodes, SAMPLE)
    usual = _claims(problem.n_classes, named, hints, sample) * problem.nodes.size / sample.size
    wrong = _claims(problem.n_classes, named, hints, problem.nodes)
    share = np.maximum(usual - wrong, 0) + PRIOR_CLAIMS
    return np.where(
        problem.label_counts > 0, 1.0, share / (np.maximum(usual, wrong) + PRIOR_CLAIMS)
    )


def _shares(problem: Problem, base: AutoFit | None, hints: NodeHints, existence: Floats) -> Floats:
    """The hints say what the classes without a label have, and the labels share out the rest."""
    if problem.shares is not None:
        return problem.shares
    n_classes, has_label = problem.n_classes, problem.label_counts > 0
    shares = np.full(n_classes, 1 / n_classes)
    if hints.guesses is not None:
        counts = 1 + class_counts(hints.guesses.codes, n_classes)
        shares += (1 - EVEN_SHARE) * (counts / counts.sum() - shares)
    shares *= existence
    if base is not None:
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

    hidden = np.zeros((problem.nodes.size, problem.n_classes), np.float32)
    order = np.argsort(problem.nodes)
    places = order[np.searchsorted(problem.nodes, base.hidden.nodes, sorter=order)]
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
        tables[GUESS_CONFIDENCE] = mean @ learned.confidence_scores(guesses)
    has_guess = mean @ (guesses.codes != BLANK).any(axis=1) > 0
    if has_guess.any():
        chances = softmax(tables[GUESSES] + log_shares(shares))
        others = by_other_rows(views, chances, has_guess, problem.runtime)
        tables[OTHERS] = others * has_guess[:, None]
        if not has_guess.all():
            tables[FILLING] = others * ~has_guess[:, None]
    reached = np.isin(views.graph.component, views.graph.component[has_guess])
    if views.points is not None and has_guess.any():
        reached |= _with_features(views)
    return tables, reached


def _with_features(views: Views) -> Flags:
    return np.ones(views.graph.n_nodes, bool) if views.has_features is None else views.has_features


def _is_disputed(tables: dict[str, Singles]) -> Flags:
    sizes = tables[CLASS_SIZES.name]
    sources = [
        tables[name] for name in (LABELS, NAMES, NAMES_BESIDE, GUESSES, OTHERS) if name in tables
    ]
    picks = np.array([np.where(t.any(axis=1), (t + sizes).argmax(axis=1), BLANK) for t in sources])
    return np.any((picks != picks.max(axis=0)) & (picks != BLANK), axis=0)


def _data_share(tables: dict[str, Singles], weights: Floats) -> float:
    """A new row's own guess takes the place of what the fitted rows' guesses say of it."""
    if OTHERS not in tables:
        return 1.0
    rows, own = evenly(len(tables[OTHERS]), SAMPLE), (GUESSES, GUESS_CONFIDENCE, CLASS_SIZES.name)
    weighted = (w * tables[k][rows] for k, w in zip(tables, weights, strict=True) if k not in own)
    data = centered(sum(weighted, np.zeros(1)))
    both = data + centered(tables[OTHERS][rows])
    return float(np.clip(np.sum(data * both) / (np.sum(both**2) + 1e-12), 0, 1))

"""The default's confidence: log odds from clues, corrected by the hidden labels."""

from functools import cached_property

import numpy as np
from scipy.special import expit

from .._base.arguments import Floats, Integers
from . import clues
from .calibration import Calibrator, Outcomes
from .ensemble import Ensemble
from .novelty import Novelty
from .priors import PRIORS
from .suggestion import Limits, suggest
from .verdict import Verdict
from .weights import CHOSEN, importance

CAUTION = 0.55  # in log odds at one label a class, where nothing can correct too high a claim


class Confidence(Calibrator):
    """A row's lead is its prior log odds of being right."""

    def __init__(self, ensemble: Ensemble) -> None:
        self.ensemble, self.problem = ensemble, ensemble.problem

    @cached_property
    def novelty(self) -> Novelty:
        return Novelty(self.ensemble.views, self.problem)

    def chance_of(self, nodes: Integers, codes: Integers) -> Floats:
        problem, verdict = self.problem, self.ensemble.verdict
        chances = self._chance_of(verdict, nodes, codes) * self._known(nodes)
        given = problem.given[nodes]
        return np.where(given < 0, chances * problem.reachable[nodes], given == codes)

    @cached_property
    def agreement(self) -> Floats:
        hidden, agreement = self._every_label, np.full(self.problem.graph.n_nodes, np.nan)
        rows, codes = np.arange(hidden.nodes.size), self.problem.given[hidden.nodes]
        agreement[hidden.nodes] = self._chance_of(hidden, rows, codes)
        return agreement

    @property
    def held_out(self) -> tuple[Integers, Integers]:
        return self._every_label.nodes, self._every_label.codes

    def suggestions(self, n: int, limits: Limits | None = None) -> Integers:
        """A row that may be of no known class is in doubt, however sure it is among those."""
        codes = self.ensemble.verdict.codes

        def sureness(nodes: Integers) -> Floats:
            return self.chance_of(nodes, codes[nodes]) * expit(-self.novelty.odds(nodes))

        return suggest(self.problem, self.ensemble.views.graph, sureness, codes, n, limits)

    @property
    def caution(self) -> float:
        return CAUTION / self.problem.labels_per_class**2

    @cached_property
    def _every_label(self) -> Verdict:
        """The fit itself may have hidden fewer."""
        own = self.ensemble
        trial = own.trial.completed(own.views, own.problem, own.shares)
        return own.hidden if trial is own.trial else own.judge(trial.opinions, trial.nodes)

    def _chance_of(self, verdict: Verdict, rows: Integers, codes: Integers) -> Floats:
        chances = self._right(self._leads(verdict, rows))
        other = np.flatnonzero(codes != verdict.codes[rows])
        chances[other] = (1 - chances[other]) * verdict.among_rivals(rows[other], codes[other])
        return chances

    def _leads(self, verdict: Verdict, rows: Integers | slice) -> Floats:
        own, views = self.ensemble, self.ensemble.views
        among = None if verdict is own.verdict else self.problem.labels_per_class
        shared = own.signs, views.kind, among
        central = views.centrality[verdict.nodes[rows]]
        return clues.odds(verdict.clues[rows], central, *shared, np.array(PRIORS["right"]))

    def _prior(self) -> tuple[Floats, Floats]:
        return np.array([-self.caution, 1.0]), clues.spreads(self.problem.labels_per_class)

    def _outcomes(self) -> Outcomes:
        """Suggested rows are no fair sample of the others, so they correct the odds less."""
        own, codes = self.ensemble, self.ensemble.trial.codes
        worth = max(1 - own.signs[CHOSEN], 0.5) ** 2 * importance(codes, own.shares)
        return Outcomes(own.hidden.codes == codes, self._leads(own.hidden, slice(None)), worth)

    def _known(self, nodes: Integers) -> Floats | float:
        """The chance that a node's class is among the labelled ones at all."""
        counts = np.bincount(self.problem.codes)
        if not clues.lone_share(counts):
            return 1.0
        return expit(clues.known_design(self.novelty.odds(nodes), counts) @ PRIORS["known"])

"""All that an estimator reports of its nodes."""

from functools import cached_property
from typing import Any, Protocol

import numpy as np
import scipy.sparse as sp

from .._base.arguments import Flags, Floats, Integers
from ..methods.problem import BLANK, Problem, Scores
from .decision import decide
from .ensemble import Ensemble


class Outcome(Protocol):
    codes: Integers
    tied: Flags
    certified: Flags
    error_bound: float
    converged: bool
    iterations: int

    @property
    def values(self) -> Floats:
        """The method's scores."""

    @property
    def distributions(self) -> Any:
        """They may be sparse, and then an unreachable row is empty."""


class Decided:
    """From a score for every class."""

    def __init__(self, problem: Problem, scores: Scores, balance: bool) -> None:
        decision = decide(problem, scores, balance)
        self.codes, self.tied, self.certified = decision.codes, decision.tied, decision.certified
        self.values, self.distributions = scores.values, decision.distributions
        self.error_bound = float(scores.errors.max())
        self.converged, self.iterations = scores.converged, scores.iterations


class Judged:
    """From an ensemble's own verdict. Its tables are made on first use."""

    def __init__(self, ensemble: Ensemble) -> None:
        self._ensemble, problem, solved = ensemble, ensemble.problem, ensemble.reusable.solved
        self.codes = np.where(problem.reachable, ensemble.verdict.codes, BLANK)
        self.codes[problem.nodes] = problem.codes
        self.tied = ensemble.verdict.tied & problem.free
        self.certified = (problem.present.sum(axis=1) == 1)[problem.component] | ~problem.free
        self.error_bound = np.inf
        self.converged, self.iterations = solved.converged, solved.iterations

    @property
    def values(self) -> Floats:
        return self._ensemble.scores().values

    @cached_property
    def distributions(self) -> Any:
        problem, verdict = self._ensemble.problem, self._ensemble.verdict
        table = verdict.distributions()
        table[problem.nodes] = 0.0
        if verdict.classes is not None:
            given = np.ones(problem.nodes.size), (problem.nodes, problem.codes)
            return verdict.by_class(table) + sp.csr_array(given, (len(table), problem.n_classes))
        table[problem.nodes, problem.codes] = 1.0
        table[~problem.reachable] = 1 / problem.n_classes
        return table

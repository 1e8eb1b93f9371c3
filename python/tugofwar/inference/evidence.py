"""Asks every source about every row, and about each label while it is hidden."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from .._base.arguments import Floats
from ..methods.problem import Problem
from ..methods.sources.choice import panel_for
from ..methods.sources.opinions import Opinions
from ..methods.sources.panel import Solved
from ..methods.sources.views import Views
from .shares import estimate_shares
from .trial import Examiner, Trial


class Reusable(NamedTuple):
    """What a refit on the same views may keep."""

    solved: Solved
    trial: Trial
    voted: Floats | None  # the class sizes by the vote, as of the trial


@dataclass(frozen=True)
class Evidence:
    views: Views
    problem: Problem  # on the graph of the views
    shares: Floats
    counted: float  # how far the shares rest on counts, from 0 to 1
    opinions: Opinions
    units: dict[str, float]  # what each source was divided by
    reusable: Reusable

    @classmethod
    def gather(cls, views: Views, problem: Problem, earlier: Reusable | None = None) -> Self:
        panel = panel_for(views, problem, problem, earlier and earlier.solved)
        kept = earlier if earlier and earlier.trial.serves(problem) else None
        shares, counted, voted = problem.shares, 1.0, kept and kept.voted
        examiner = Examiner(views, problem)
        if shares is None:
            voted = (examiner.coarse_panel or panel).voted_sizes() if voted is None else voted
            counts = np.bincount(problem.codes, minlength=problem.n_classes)
            shares, counted = estimate_shares(panel.classified_sizes(), voted, counts)
        found = panel.ask(shares)
        trial = kept.trial if kept else Trial.run(examiner, shares, found)
        reusable = Reusable(panel.solved, trial, voted)
        return cls(views, panel.problem, shares, counted, found, panel.units, reusable)

    @property
    def names(self) -> list[str]:
        return list(self.opinions.scores)

    @property
    def trial(self) -> Trial:
        return self.reusable.trial

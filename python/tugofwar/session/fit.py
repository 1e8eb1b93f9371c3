"""The default learner, fitted to a session's labels on its stored graph."""

from functools import cached_property
from typing import Self, cast

import numpy as np

from .._base.arguments import Floats, Integers
from ..estimators.auto import AutoClassifier
from ..estimators.inputs import Inputs
from ..estimators.labels import Labels
from ..graph.build.domain import Domain
from ..inference.learners import Combined
from ..jobs.summary import DOUBT
from ..methods.problem import BLANK
from .history import Answers
from .material import Material


class _Model(AutoClassifier):
    """It takes the graph as it is stored, and neither checks nor hashes the data again."""

    _material: Material

    def refitted(self, labels: Labels) -> Self:
        """A new model, so that other threads can go on reading this one."""
        model: Self = object.__new__(type(self))
        model.__dict__.update(self.__dict__)
        return model._fit_labels(self._material.inputs, labels)

    def _domain_of(self, data: Inputs, codes: Integers | None = None) -> Domain:
        return self._material.domain

    def _warn_of_unreachable(self, domain: Domain, lost: int) -> None:
        """In the middle of labelling that is to be expected, and the status says it."""


class Fit:
    """Classes go by their numbers in ``Answers``. What is slow is worked out on first use."""

    def __init__(
        self, material: Material, answers: Answers, earlier: "Fit | None", n_jobs: int | None
    ) -> None:
        self.material, self.given = material, answers.given
        used = np.unique(self.given[self.given != BLANK]).tolist()
        names = {number: answers.names[number] for number in used}
        if any(isinstance(name, str) for name in names.values()):
            names = {number: str(name) for number, name in names.items()}
        # By the model's codes, with BLANK last.
        self._numbers = np.array([*sorted(used, key=names.__getitem__), BLANK])
        codes = np.full(len(answers.names) + 1, BLANK)
        codes[self._numbers[:-1]] = np.arange(len(used))
        model = earlier.model if earlier else _Model(random_state=material.seed, n_jobs=n_jobs)
        model._material, model.warm_start = material, True
        classes = np.array([names[number] for number in self._numbers[:-1]])
        self.model: _Model = model.refitted(Labels(classes, codes[self.given], None))
        self.learner = cast(Combined, self.model._learner)
        self.guesses: Integers = self._numbers[self.model._codes]
        self.confidence: Floats = self.model.confidence_

    @property
    def n_classes(self) -> int:
        return self._numbers.size - 1

    @cached_property
    def expected(self) -> tuple[float, float, float] | None:
        """None while there is nothing to tell apart, or nothing left to guess."""
        free = self.given == BLANK
        if self.n_classes < 2 or not free.any():
            return None
        return self.model._accuracy_range(self.confidence[free])

    @cached_property
    def novelty(self) -> Floats:
        return self.model.novelty_

    @cached_property
    def doubtful(self) -> dict[int, int]:
        """The rows whose labels the others speak against, the worst first, and what those say."""
        agreement, nodes = self.model.agreement_, self.material.distinct.nodes
        rows = np.flatnonzero(agreement < DOUBT / self.n_classes)
        said = dict(zip(*(own.tolist() for own in self.learner.calibrator.held_out), strict=True))
        ordered = rows[np.argsort(agreement[rows], kind="stable")].tolist()
        return {row: int(self._numbers[said.get(nodes[row], BLANK)]) for row in ordered}

    def likeliest(self, rows: Integers, n: int) -> list[list[tuple[int, float]]]:
        """For each row, up to ``n`` classes that reach it, with their chances."""
        nodes, verdict = self.material.distinct.nodes[rows], self.learner.ensemble.verdict
        chances = verdict.chances(nodes) * (nodes >= 0)[:, None]
        columns = np.argsort(-chances, axis=1, kind="stable")[:, :n]
        codes = columns
        if verdict.classes is not None:
            codes = np.take_along_axis(verdict.classes[nodes].astype(np.intp), columns, axis=1)
        places, ranks = np.nonzero(np.take_along_axis(chances, columns, axis=1))
        found: list[list[tuple[int, float]]] = [[] for _ in rows]
        if places.size:
            codes = codes[places, ranks]
            calibrated = self.learner.calibrator.chance_of(nodes[places], codes)
            for place, number, chance in zip(places, self._numbers[codes], calibrated, strict=True):
                found[place].append((int(number), float(chance)))
        return found

"""The default learner, fitted to a session's labels on its stored graph."""

from functools import cached_property
from typing import cast

import numpy as np

from .._base.arguments import Floats, Integers
from .._base.runtime import Runtime
from ..methods.problem import BLANK
from ..tasks.classification import ExplainedClassification, classify
from ..tasks.learners import DefaultFit, learner_named
from ..tasks.targets.labels import Labels
from .history import Answers
from .material import Material


class Fit:
    """Classes go by their numbers in ``Answers``. What is slow is worked out on first use."""

    def __init__(
        self, material: Material, answers: Answers, earlier: "Fit | None", runtime: Runtime
    ) -> None:
        self.material, self.given = material, answers.given
        used = np.unique(self.given[self.given != BLANK]).tolist()
        names = {number: answers.names[number] for number in used}
        if any(isinstance(name, str) for name in names.values()):
            names = {number: str(name) for number, name in names.items()}
        # The number of the class for each of the model's codes, with BLANK last.
        self._numbers = np.array([*sorted(used, key=names.__getitem__), BLANK])
        codes = np.full(len(answers.names) + 1, BLANK)
        codes[self._numbers[:-1]] = np.arange(len(used))
        classes = np.array([names[number] for number in self._numbers[:-1]])
        data, labels = material.graph_data(runtime.silent), Labels(classes, codes[self.given], None)
        result = classify(
            data, labels, learner_named("auto"), earlier=earlier.result if earlier else None
        )
        self.result: ExplainedClassification = cast(ExplainedClassification, result)
        self.default = cast(DefaultFit, result.fit)
        self.guesses: Integers = self._numbers[result.codes]
        self.confidence, self.near_chance = result.confidence, self.default.near_chance

    @cached_property
    def expected(self) -> tuple[float, float, float] | None:
        """None while there is nothing to tell apart, or nothing left to guess."""
        is_moot = self.result.classes.size < 2 or self.result.is_given.all()
        return None if is_moot else self.result.expected_accuracy

    @property
    def novelty(self) -> Floats:
        return self.result.novelty

    @cached_property
    def doubtful(self) -> dict[int, int]:
        """The rows whose labels the others speak against, the worst first, and what those say."""
        hidden, codes = self.default.confidence.hidden_predictions
        predicted, nodes = (
            dict(zip(hidden.tolist(), codes.tolist(), strict=True)),
            self.material.distinct.nodes,
        )
        return {
            row: int(self._numbers[predicted.get(nodes[row], BLANK)])
            for row in self.result.doubtful.tolist()
        }

    def likeliest(self, rows: Integers, n: int) -> list[list[tuple[int, float]]]:
        """For each row, up to ``n`` classes that reach it, with their chances."""
        nodes, scores = self.material.distinct.nodes[rows], self.default.auto.combined
        chances = scores.chances(nodes) * (nodes >= 0)[:, None]
        columns = np.argsort(-chances, axis=1, kind="stable")[:, :n]
        places, ranks = np.nonzero(np.take_along_axis(chances, columns, axis=1))
        choices: list[list[tuple[int, float]]] = [[] for _ in rows]
        if places.size:
            codes = scores.columns.class_in(columns[places, ranks], nodes[places])
            calibrated = self.default.confidence.chance_of(nodes[places], codes)
            for place, number, chance in zip(places, self._numbers[codes], calibrated, strict=True):
                choices[place].append((int(number), float(chance)))
        return choices

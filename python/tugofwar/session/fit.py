"""The default learner, fitted to a session's labels on its stored graph."""

from functools import cached_property
from typing import cast

import numpy as np

from .._base.arguments import Flags, Integers
from .._base.runtime import Runtime
from ..methods.problem import BLANK
from ..storage.sessions import SessionData
from ..tasks.classification import ExplainedClassification, classify
from ..tasks.learners import DefaultFit, learner_named
from ..tasks.suggestions import ExcludedNodes
from ..tasks.targets.labels import Labels
from .history import Answers

# A judgement: a new label is taken to mend this share of the expected mistakes per label so far.
LABEL_GAIN = 0.25


class Fit:
    """The learner has codes for the classes in use, in sorted order. This class translates those
    into the lasting class numbers of ``Answers``. What is slow is worked out on first use.
    """

    def __init__(
        self, data: SessionData, answers: Answers, earlier: "Fit | None", runtime: Runtime
    ) -> None:
        self._distinct, self.given = data.distinct, answers.given
        in_use = np.unique(self.given[self.given != BLANK]).tolist()
        names = {number: answers.names[number] for number in in_use}
        if any(isinstance(name, str) for name in names.values()):
            names = {number: str(name) for number, name in names.items()}
        # Both lookup tables end in BLANK, which is -1 and so maps to itself.
        self._numbers = np.array([*sorted(in_use, key=names.__getitem__), BLANK])
        codes = np.full(len(answers.names) + 1, BLANK)
        codes[self._numbers[:-1]] = np.arange(len(in_use))
        classes = np.array([names[number] for number in self._numbers[:-1]])
        graph, labels = data.graph_data(runtime.silent), Labels(classes, codes[self.given], None)
        start = earlier.result if earlier else None
        result = classify(graph, labels, learner_named("auto"), earlier=start)
        self.result: ExplainedClassification = cast(ExplainedClassification, result)
        self._default = cast(DefaultFit, result.fit)
        self.guesses: Integers = self._numbers[result.codes]
        self.confidence, self.near_chance = result.confidence, self._default.near_chance

    @cached_property
    def expected_accuracy(self) -> tuple[float, float, float] | None:
        """None while there is only one class, or no row is left to guess."""
        is_trivial = self.result.classes.size < 2 or self.result.is_given.all()
        return None if is_trivial else self.result.expected_accuracy

    @cached_property
    def doubtful(self) -> dict[int, int]:
        """Rows whose label looks wrong, the worst first, with the class the other labels favour."""
        hidden, codes = self._default.confidence.hidden_predictions
        predicted = dict(zip(hidden.tolist(), codes.tolist(), strict=True))
        return {
            row: int(self._numbers[predicted.get(self._distinct.nodes[row], BLANK)])
            for row in self.result.doubtful.tolist()
        }

    def likeliest(self, rows: Integers, n: int) -> list[list[tuple[int, float]]]:
        """For each row, its ``n`` likeliest classes with their chances, as far as it has any."""
        nodes, scores = self._distinct.nodes[rows], self._default.auto.combined
        chances = scores.chances(nodes) * (nodes >= 0)[:, None]
        columns = np.argsort(-chances, axis=1, kind="stable")[:, :n]
        places, ranks = np.nonzero(np.take_along_axis(chances, columns, axis=1))
        choices: list[list[tuple[int, float]]] = [[] for _ in rows]
        if places.size:
            codes = scores.columns.class_in(columns[places, ranks], nodes[places])
            calibrated = self._default.confidence.chance_of(nodes[places], codes)
            for place, number, chance in zip(places, self._numbers[codes], calibrated, strict=True):
                choices[place].append((int(number), float(chance)))
        return choices

    def suggest(self, n: int, offered: Integers) -> Integers:
        """The rows most worth labelling, apart from those that were ``offered`` already."""
        nodes = self._distinct.nodes[offered]
        limits = ExcludedNodes(nodes[nodes >= 0], self._in_small_components())
        return self._distinct.firsts[self._default.suggest(n, limits)]

    def _in_small_components(self) -> Flags:
        """Nodes of unlabelled components so small that a label would mend more rows elsewhere."""
        problem, is_guess = self._default.problem, self.result.status == "predicted"
        gain = LABEL_GAIN * np.sum(1 - self.confidence[is_guess]) / problem.nodes.size
        return ~problem.reachable & (np.bincount(problem.component)[problem.component] < gain)

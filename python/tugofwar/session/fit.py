"""The default learner, fitted to a session's labels on its stored graph."""

from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from .._base.arguments import Flags, Integers
from .._base.runtime import Runtime
from ..methods.problem import BLANK
from ..storage.sessions import SessionData
from ..tasks.classification import ExplainedClassification, classify
from ..tasks.hinted import HintedDefaultFit
from ..tasks.learners import DefaultFit, learner_named
from ..tasks.suggestions import ExcludedNodes
from ..tasks.targets.labels import Labels
from .hints import current_hints
from .history import Answers

# A judgement: a new label is taken to mend this share of the expected mistakes per label so far.
LABEL_GAIN = 0.25


class Coding(NamedTuple):
    """The labels as the learner takes them, with codes for its classes in sorted order."""

    labels: Labels
    numbers: Integers  # each code's lasting class number. It ends in BLANK, which maps to itself.

    @classmethod
    def of(cls, data: SessionData, answers: Answers) -> "Coding | None":
        """None if there is nothing to learn from."""
        coding = cls._for(answers.in_use, answers, data)
        if coding.labels.hints is not None:
            return coding
        if not np.any((answers.given != BLANK) & (data.distinct.nodes >= 0)):
            return None
        labeled = np.unique(answers.given[answers.given != BLANK])
        return (
            coding
            if labeled.size == coding.labels.classes.size
            else cls._for(labeled, answers, data)
        )

    @classmethod
    def _for(cls, in_use: Integers, answers: Answers, data: SessionData) -> "Coding":
        names = {number: answers.names[number] for number in in_use.tolist()}
        if any(isinstance(name, str) for name in names.values()):
            names = {number: str(name) for number, name in names.items()}
        numbers = np.array([*sorted(names, key=names.__getitem__), BLANK])
        codes = np.full(len(answers.names) + 1, BLANK)
        codes[numbers[:-1]] = np.arange(len(names))
        classes = np.array([names[number] for number in numbers[:-1]])
        hints = current_hints(data.hints, answers, codes)
        return cls(Labels(classes, codes[answers.given], None, hints), numbers)


class Fit:
    """It speaks in the lasting class numbers of ``Answers``. What is slow is made on first use."""

    def __init__(
        self,
        data: SessionData,
        answers: Answers,
        coding: Coding,
        earlier: "Fit | None",
        runtime: Runtime,
    ) -> None:
        self._distinct, self._answers, self._numbers = data.distinct, answers, coding.numbers
        graph, start = data.graph_data(runtime.silent), earlier.result if earlier else None
        result = classify(graph, coding.labels, learner_named("auto"), earlier=start)
        self.result: ExplainedClassification = cast(ExplainedClassification, result)
        self._default = cast(DefaultFit | HintedDefaultFit, result.fit)
        self.has_hints = coding.labels.hints is not None
        self.guesses: Integers = self._numbers[result.codes]
        self.confidence, self.near_chance = result.confidence, self._default.near_chance

    def is_for(self, answers: Answers) -> bool:
        fitted = self._answers
        return fitted.renames == answers.renames and np.array_equal(fitted.given, answers.given)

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
        nodes, scores = self._distinct.nodes[rows], self._default.combined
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
        gain = LABEL_GAIN * np.sum(1 - self.confidence[is_guess]) / max(problem.nodes.size, 1)
        return ~problem.reachable & (np.bincount(problem.component)[problem.component] < gain)

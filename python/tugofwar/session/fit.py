"""The default learner, fitted to a session's labels on its stored graph."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from .._base.arguments import Flags, Floats, Integers
from .._base.runtime import Runtime
from ..graph.ids import pack
from ..methods.problem import BLANK, Problem
from ..storage.session_data import SessionData
from ..tasks.classification import ExplainedClassification, classify
from ..tasks.explanations import deciding_columns, has_columns
from ..tasks.hinted import HintedDefaultFit
from ..tasks.learners import DefaultFit, learner_named
from ..tasks.suggestions import ExcludedNodes
from ..tasks.tagging import Tagging
from ..tasks.targets.labels import Labels
from .answers import NO_TAG, Answers, RowLabels
from .hints import current_hints

# A judgement: a new label is taken to mend this share of the expected mistakes per label so far.
LABEL_GAIN = 0.25
MAX_EXPLAINED_WIDTH = 2048  # A judgement: with more features, weighing the columns takes too long.
TAG_DOUBT = 0.9  # A judgement: a yes or no is doubtful if the others give its opposite this chance.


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


class Fit(ABC):
    """It speaks in the lasting class numbers of ``Answers``. What is slow is made on first use."""

    result: ExplainedClassification | Tagging
    labels: RowLabels
    confidence: Floats
    has_hints = False
    near_chance: str | None = None

    def __init__(self, data: SessionData, answers: Answers) -> None:
        self._distinct, self._answers = data.distinct, answers

    def is_for(self, answers: Answers) -> bool:
        fitted = self._answers
        return fitted.renames == answers.renames and all(
            map(np.array_equal, fitted.labels, answers.labels)  # type: ignore[arg-type]
        )

    @property
    def expected_accuracy(self) -> tuple[float, float, float] | None:
        return None

    @property
    @abstractmethod
    def doubtful(self) -> dict[int, int]:
        """Rows whose label looks wrong, the worst first, with the class the other labels favour."""

    @abstractmethod
    def likeliest(self, rows: Integers, n: int) -> list[list[tuple[int, float]]]:
        """For each row, its ``n`` likeliest classes with their chances, as far as it has any."""

    def label_weights(self, row: int, n: int) -> list[tuple[int, float]]:
        """Up to ``n`` labelled rows for the row's class, and as many against it."""
        return []

    def column_weights(self, row: int, n: int) -> list[tuple[Hashable, float]]:
        """The same for the columns of a table. A weight is a change in the class's lead."""
        return []

    @abstractmethod
    def _suggest(self, n: int, excluded: ExcludedNodes) -> Integers: ...

    @property
    @abstractmethod
    def _problem(self) -> Problem: ...

    def suggest(self, n: int, offered: Integers, is_open: Flags) -> Integers:
        """The open rows most worth labelling. Those that were ``offered`` count as labelled."""
        nodes, firsts = self._distinct.nodes[offered], self._distinct.firsts
        barred = self._in_small_components() | ~is_open[firsts]
        return firsts[self._suggest(n, ExcludedNodes(nodes[nodes >= 0], barred))]

    def _in_small_components(self) -> Flags:
        """Nodes of unlabelled components so small that a label would mend more rows elsewhere."""
        problem, is_guess = self._problem, self.result.status == "predicted"
        gain = LABEL_GAIN * np.sum(1 - self.confidence[is_guess]) / max(problem.nodes.size, 1)
        return ~problem.reachable & (np.bincount(problem.component)[problem.component] < gain)


class ClassFit(Fit):
    """For one class a row."""

    result: ExplainedClassification

    def __init__(
        self,
        data: SessionData,
        answers: Answers,
        coding: Coding,
        earlier: Fit | None,
        runtime: Runtime,
    ) -> None:
        super().__init__(data, answers)
        graph, start = data.graph_data(runtime.silent), earlier.result if earlier else None
        result = classify(graph, coding.labels, learner_named("auto"), earlier=start)
        self.result, self._numbers = cast(ExplainedClassification, result), coding.numbers
        self._default = cast(DefaultFit | HintedDefaultFit, result.fit)
        self.has_hints = coding.labels.hints is not None
        self.labels = RowLabels(self._numbers[result.codes], None)
        self.confidence, self.near_chance = result.confidence, self._default.near_chance

    @cached_property
    def expected_accuracy(self) -> tuple[float, float, float] | None:
        """None while there is only one class, or no row is left to guess."""
        is_trivial = self.result.classes.size < 2 or self.result.is_given.all()
        return None if is_trivial else self.result.expected_accuracy

    @cached_property
    def doubtful(self) -> dict[int, int]:
        hidden, codes = self._default.confidence.hidden_predictions
        predicted = dict(zip(hidden.tolist(), codes.tolist(), strict=True))
        return {
            row: int(self._numbers[predicted.get(self._distinct.nodes[row], BLANK)])
            for row in self.result.doubtful.tolist()
        }

    def likeliest(self, rows: Integers, n: int) -> list[list[tuple[int, float]]]:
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

    def label_weights(self, row: int, n: int) -> list[tuple[int, float]]:
        labels = self.result.explain(row, n)
        return list(zip(labels.row.tolist(), labels.weight.tolist(), strict=True))

    def column_weights(self, row: int, n: int) -> list[tuple[Hashable, float]]:
        result, recipe = self.result, self.result.data.recipe
        is_table = recipe and len(recipe.columns) != 1 and recipe.width <= MAX_EXPLAINED_WIDTH
        if result.classes.size < 2 or not (is_table and has_columns(result.data)):
            return []
        columns = deciding_columns(result.data, result.induction, result.codes, {}, row, n)
        return list(zip(columns["column"].tolist(), columns.weight.tolist(), strict=True))

    def _suggest(self, n: int, excluded: ExcludedNodes) -> Integers:
        return self._default.suggest(n, excluded)

    @property
    def _problem(self) -> Problem:
        return self._default.problem


class TagFit(Fit):
    """For several labels a row. A labelled row has none but those that it was given."""

    result: Tagging

    def __init__(
        self, data: SessionData, answers: Answers, mark: str, earlier: Fit | None, runtime: Runtime
    ) -> None:
        super().__init__(data, answers)
        assert answers.tags is not None
        numbers = sorted(answers.in_use.tolist(), key=lambda number: str(answers.names[number]))
        table = np.where(answers.given[:, None] == BLANK, np.nan, answers.tags[:, numbers])
        tags = pack(answers.names[number] for number in numbers), table
        start = earlier.result if isinstance(earlier, TagFit) else None
        self.result = result = Tagging(data.graph_data(runtime.silent), tags, mark, start)
        self._numbers, self.confidence = np.array(numbers), result.confidence.min(axis=1)

        has, chances = result.answers == 1, np.nan_to_num(result.chances)
        main = np.where(has.any(axis=1), self._numbers[(chances * has).argmax(axis=1)], NO_TAG)
        main, predicted = np.where(result.reachable, main, BLANK), np.zeros_like(answers.tags)
        predicted[:, numbers], predicted[:, NO_TAG] = has, main == NO_TAG
        self.labels = RowLabels(main, predicted)

    def chance_columns(self, answers: Answers) -> dict[str, Floats]:
        """For the table. ``answers`` also has the labels that were given in bulk."""
        assert answers.tags is not None
        given = answers.tags[:, self._numbers]
        chances = np.where(answers.given[:, None] == BLANK, self.result.chances, given)
        return {
            f"chance_{name}": own
            for name, own in zip(self.result.output.classes, chances.T, strict=True)
        }

    @cached_property
    def doubtful(self) -> dict[int, int]:
        gaps = np.nan_to_num(np.abs(self.result.hidden_chances - self.result.answers)).max(axis=1)
        rows = np.flatnonzero(self.result.is_given & (gaps > TAG_DOUBT))
        return dict.fromkeys(rows[np.argsort(-gaps[rows], kind="stable")].tolist(), BLANK)

    def likeliest(self, rows: Integers, n: int) -> list[list[tuple[int, float]]]:
        return [
            [(int(self._numbers[k]), float(own[k])) for k in np.argsort(-own, kind="stable")[:n]]
            for own in np.nan_to_num(self.result.chances[rows])
        ]

    def _suggest(self, n: int, excluded: ExcludedNodes) -> Integers:
        return self.result.suggest(n, excluded)

    @property
    def _problem(self) -> Problem:
        return self.result.problem


def refit(
    data: SessionData, answers: Answers, mark: str | None, earlier: Fit | None, runtime: Runtime
) -> Fit | None:
    """None if there is nothing to learn from. ``mark`` is None for one class a row."""
    if mark is None:
        coding = Coding.of(data, answers)
        return coding and ClassFit(data, answers, coding, earlier, runtime)
    has_labels = np.any((answers.given != BLANK) & (data.distinct.nodes >= 0))
    return (
        TagFit(data, answers, mark, earlier, runtime)
        if has_labels and answers.in_use.size
        else None
    )

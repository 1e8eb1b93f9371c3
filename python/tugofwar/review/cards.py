"""Rows as the page shows them."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow.compute

from .._base.arguments import Flags
from ..features.texts.sentences import Sentences
from ..features.texts.words import Words
from ..io.labels.content import MAX_SHOWN
from ..methods.problem import BLANK
from ..session.fit import Fit
from ..session.history import Answers
from ..session.work import Work
from .pictures import Pictures

Card = dict[str, Any]

CHOICES, NEIGHBORS, REASONS = 9, 12, 3
SLIGHT = 0.005  # a label's share of the weight, which would be shown as 0%
LONGEST, BRIEF = 20_000, 160  # characters of a field, on a card and in a list


class Cards:
    def __init__(self, work: Work, pictures: Pictures) -> None:
        self._work, self._material, self._pictures = work, work.material, pictures

    def full(self, rows: Iterable[int], answers: Answers, fit: Fit | None) -> list[Card]:
        cards = self._described(list(rows), answers, fit, LONGEST)
        numbers = np.array([card["row"] for card in cards], np.intp)
        likeliest = fit.likeliest(numbers, CHOICES) if fit else [[] for _ in cards]
        for card, choices in zip(cards, likeliest, strict=True):
            card["choices"] = choices
            if self._material.space is None:
                card |= self._neighbors(card["row"], answers, fit)
        return cards

    def brief(self, rows: Iterable[int], answers: Answers, fit: Fit | None) -> list[Card]:
        return self._described(list(rows), answers, fit, BRIEF)

    def reasons(self, row: int, answers: Answers, fit: Fit | None) -> list[Card]:
        """The other labelled rows that weigh most for and against the row's class."""
        if fit is None:
            return []
        found = fit.result.explain(row, REASONS + 1)
        found = found[found.row != row].sort_values("weight", key=abs, ascending=False)
        found = found.groupby(found.weight > 0).head(REASONS)
        total = found.weight.abs().sum()
        found = found[found.weight.abs() >= SLIGHT * total]
        cards = self.brief(found.row, answers, fit)
        return [
            card | {"weight": own / total} for card, own in zip(cards, found.weight, strict=True)
        ]

    def holding(self, text: str) -> Flags:
        """The rows that have each word of the text in their id or a field, in any case."""
        found, columns = np.ones(self._work.ids.size, bool), [self._ids, *self._work.fields.columns]
        for word in text.split():
            hits = (pyarrow.compute.match_substring(own, word, ignore_case=True) for own in columns)
            found &= np.logical_or.reduce([np.asarray(own) for own in hits])
        return found

    @cached_property
    def _n_texts(self) -> int:
        """The first so many fields are the texts that were encoded."""
        recipe = self._material.intake.recipe
        return len(recipe.columns_of(Sentences, Words))

    @cached_property
    def _ids(self) -> Any:
        texts = (str(own).encode(errors="replace") for own in self._work.ids.tolist())
        return pyarrow.array(list(texts), "large_string")

    def _described(
        self, rows: list[int], answers: Answers, fit: Fit | None, longest: int
    ) -> list[Card]:
        cards = []
        for row, fields in zip(rows, self._fields(rows), strict=True):
            guess = int(fit.guesses[row]) if fit else BLANK
            cards.append(
                {
                    "row": int(row),
                    "id": str(self._work.ids.item(row)),
                    "fields": [(name, _cut(text, longest)) for name, text in fields],
                    "texts": self._n_texts,
                    "picture": self._pictures.kind(row),
                    "label": int(answers.given[row]),
                    "skipped": bool(answers.skipped[row]),
                    "guess": guess,
                    "confidence": float(fit.confidence[row]) if fit else 0.0,
                }
            )
        return cards

    def _fields(self, rows: list[int]) -> list[list[tuple[str, str]]]:
        """The stored texts, or with none the features, if they are few."""
        table, features = self._work.fields, self._material.features
        if table.num_columns and rows:
            columns = (own.to_pylist() for own in table.take(rows).columns)
            return [
                list(zip(table.column_names, own, strict=True))
                for own in zip(*columns, strict=True)
            ]
        if not isinstance(features, np.ndarray) or features.shape[1] > MAX_SHOWN:
            return [[] for _ in rows]
        return [
            [(str(k + 1), f"{x:.6g}") for k, x in enumerate(features[node]) if node >= 0]
            for node in self._material.distinct.nodes[rows]
        ]

    def _neighbors(self, row: int, answers: Answers, fit: Fit | None) -> Card:
        """The labelled ones first, and then by the weight of the link."""
        weights = self._material.weights
        entries = slice(*weights.indptr[row : row + 2])
        others = weights.indices[entries]
        order = np.lexsort((-weights.data[entries], answers.given[others] == BLANK))
        shown = self.brief(others[order[:NEIGHBORS]].tolist(), answers, fit)
        return {"neighbors": shown, "degree": others.size}


def _cut(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[:longest]}…"

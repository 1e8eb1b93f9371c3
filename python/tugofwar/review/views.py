"""What the page shows, ready for JSON: a card for a single row, and the overview of all rows."""

from base64 import b64encode
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..features.texts.sentences import Sentences
from ..features.texts.words import Words
from ..io.labels.content import MAX_SHOWN
from ..methods.problem import BLANK
from ..session.answers import NO_TAG, Answers, RowLabels
from ..session.open_session import Guesses, OpenSession
from ..tasks.explanations import SLIGHT
from .pictures import Pictures
from .refitter import Snapshot
from .selection import visible

Card = dict[str, Any]

N_CHOICES = 9  # There is a class for each number key.
MIN_WEIGHT = 0.005  # A label with a smaller share of the weight would be shown as 0%.
GIVEN = 255  # It stands for a given label among the map's percentages, as in page/paint.js.
N_COLUMNS = 4  # A judgement: the columns of a table that are named on each side.
# Judgements of what fits on the screen. The last two are characters of a field.
N_NEIGHBORS, N_REASONS, FULL_LENGTH, BRIEF_LENGTH = 12, 3, 20_000, 160


class Cards:
    def __init__(self, session: OpenSession, pictures: Pictures) -> None:
        self._session, self._data, self._pictures = session, session.data, pictures
        # The first fields of each row are the texts that were encoded.
        self._n_texts = len(session.data.intake.recipe.columns_of(Sentences, Words))

    def full(self, rows: list[int], answers: Answers, latest: Snapshot) -> list[Card]:
        """Cards with the likeliest classes, and in a given graph with the node's neighbours."""
        cards = self.brief(rows, answers, latest, FULL_LENGTH)
        fit = latest.fit
        likeliest = fit.likeliest(np.array(rows, np.intp), N_CHOICES) if fit else [[]] * len(rows)
        for card, choices in zip(cards, likeliest, strict=True):
            card["choices"] = [] if card["drawn"] else choices
            # Of a doubtful label, the class that the other labels favour.
            card["favoured"] = latest.doubtful.get(card["row"], BLANK)
            if self._data.space is None:
                # The guesses for its neighbours would give that of a drawn row away.
                card |= self._neighbors(
                    card["row"], answers, Snapshot(self._session) if card["drawn"] else latest
                )
        return cards

    def reasons(self, row: int, answers: Answers, latest: Snapshot) -> dict[str, Any]:
        """The other labelled rows, and a table's columns, that weigh most for and against it."""
        fit, guesses = latest.fit, latest.guesses
        # A frozen or accepted label may differ from the fit's, whose reasons are then not its own.
        if (
            not (fit and guesses)
            or guesses.is_drawn[row]
            or guesses.labels.numbers[row] != fit.labels.numbers[row]
        ):
            return {"cards": [], "columns": []}
        # One of them may be the row itself.
        pairs = [pair for pair in fit.label_weights(row, N_REASONS + 1) if pair[0] != row]
        pairs.sort(key=lambda pair: -abs(pair[1]))
        sides = ([pair for pair in pairs if sign * pair[1] > 0] for sign in (1, -1))
        weights = dict(pair for side in sides for pair in side[:N_REASONS])
        total = sum(map(abs, weights.values()))
        rows = [other for other, weight in weights.items() if abs(weight) >= MIN_WEIGHT * total]
        cards = [
            card | {"weight": weights[card["row"]] / total}
            for card in self.brief(rows, answers, latest)
        ]
        return {"cards": cards, "columns": self._columns(row, fit.column_weights(row, N_COLUMNS))}

    def _columns(self, row: int, weights: list[tuple[Any, float]]) -> list[tuple[str, str, float]]:
        """Each column's name, the row's cell, and its weight. An array's columns count from 1."""
        cells, has_names = dict(self._fields([row])[0]), self._session.fields.num_columns > 0
        least = SLIGHT * max((abs(weight) for _, weight in weights), default=0.0)
        named = [(str(name if has_names else name + 1), weight) for name, weight in weights]
        return [
            (name, _shortened(cells.get(name, ""), BRIEF_LENGTH), weight)
            for name, weight in sorted(named, key=lambda pair: -abs(pair[1]))
            if abs(weight) >= least
        ]

    def brief(
        self, rows: Iterable[int], answers: Answers, latest: Snapshot, length: int = BRIEF_LENGTH
    ) -> list[Card]:
        rows = list(rows)
        return [
            {
                "row": int(row),
                "id": str(self._data.ids.item(row)),
                "fields": [(name, _shortened(text, length)) for name, text in fields],
                "texts": self._n_texts,
                "picture": self._pictures.kind(row),
                "skipped": bool(answers.skipped[row]),
                "votes": [vote[:2] for vote in latest.disputed.get(row, ())],
            }
            | _labels(answers, latest.guesses, row)
            for row, fields in zip(rows, self._fields(rows), strict=True)
        ]

    def _fields(self, rows: list[int]) -> list[list[tuple[str, str]]]:
        """Each row's stored texts. A session without any shows its features, if they are few."""
        table, features = self._session.fields, self._data.features
        if table.num_columns and rows:
            cells = zip(*(column.to_pylist() for column in table.take(rows).columns), strict=True)
            return [list(zip(table.column_names, texts, strict=True)) for texts in cells]
        if not isinstance(features, np.ndarray) or features.shape[1] > MAX_SHOWN:
            return [[] for _ in rows]
        return [
            [(str(k + 1), f"{x:.6g}") for k, x in enumerate(features[node]) if node >= 0]
            for node in self._data.distinct.nodes[rows]
        ]

    def _neighbors(self, row: int, answers: Answers, latest: Snapshot) -> Card:
        """Labelled neighbours come first, and then those with the heaviest links."""
        weights = self._data.weights
        entries = slice(*weights.indptr[row : row + 2])
        others = weights.indices[entries]
        order = np.lexsort((-weights.data[entries], answers.given[others] == BLANK))
        shown = self.brief(others[order[:N_NEIGHBORS]].tolist(), answers, latest)
        return {"neighbors": shown, "degree": others.size}


def _labels(answers: Answers, guesses: Guesses | None, row: int) -> Card:
    """A row that was drawn at random shows nothing but what a person answered for it."""
    is_drawn = bool(guesses and guesses.is_drawn[row])
    given = (answers.checked if is_drawn else answers).labels
    card = {"label": _numbers(given, row), "inBulk": bool(answers.in_bulk[row]), "drawn": is_drawn}
    if guesses is None or is_drawn:
        return card | {"guess": BLANK, "confidence": 0.0}
    return card | {
        "guess": _numbers(guesses.labels, row),
        "confidence": float(guesses.confidence[row]),
    }


def _numbers(labels: RowLabels, row: int) -> int | list[int]:
    if labels.tags is None or labels.numbers[row] == BLANK:
        return int(labels.numbers[row])
    return [number for number in labels.of(row) if number != NO_TAG]


def _shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}…"


def overview(snapshot: Snapshot, with_colors: bool) -> dict[str, Any]:
    """The progress and the classes. The map's colours are large, and so are sent only if new."""
    session, fit = snapshot.session, snapshot.fit
    answers = snapshot.answers or session.answers()
    guesses = snapshot.guesses or session.guesses(answers, None)
    given, sizes = (one.counts(len(answers.names)) for one in (answers.labels, guesses.labels))
    failure = snapshot.error and f"the refit failed: {snapshot.error}"
    reply = {
        "version": snapshot.version,
        "versions": {k: getattr(snapshot, f"{k}_version") for k in ("fit", "suggestions", "lists")},
        "steps": answers.n_steps if snapshot.answers else -1,
        "names": list(map(str, answers.names)),
        "inUse": answers.in_use.tolist(),
        "keys": session.keys(answers),
        "given": given.tolist(),
        "sizes": sizes.tolist(),
        "blank": int(np.count_nonzero(guesses.labels.numbers == BLANK)),
        "revision": session.revision,
        "rows": session.ids.size,
        "columns": session.fields.column_names,
        "unfamiliar": snapshot.unfamiliar.size,
        "counts": {
            "doubtful": len(snapshot.doubtful),
            "novel": snapshot.novel.size,
            "given": answers.n_labels,
            "skipped": int(answers.skipped.sum()),
            "added": answers.added.size,
            "disputed": len(snapshot.disputed),
        },
        "expected": fit and fit.expected_accuracy,
        "proof": snapshot.proof,
        "curve": session.file.curve(),
        "notices": list(filter(None, [session.source_warning, failure, fit and fit.near_chance])),
        "hasMap": snapshot.map_points is not None,
    }
    if with_colors:
        percent = np.rint(100 * guesses.confidence) * ~guesses.is_drawn
        percent = np.where(answers.given == BLANK, percent, GIVEN).astype(np.uint8)
        arrays = {"classes": visible(guesses, answers).numbers.astype("<i4"), "confidence": percent}
        reply["colors"] = {k: b64encode(array.tobytes()).decode() for k, array in arrays.items()}
    return reply

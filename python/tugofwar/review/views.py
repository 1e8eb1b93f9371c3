"""What the page shows, ready for JSON: a card for a single row, and the overview of all rows."""

from base64 import b64encode
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .._base.arguments import Flags, Integers
from ..features.texts.sentences import Sentences
from ..features.texts.words import Words
from ..io.labels.content import MAX_SHOWN
from ..methods.problem import BLANK
from ..session.history import Answers
from ..session.open_session import Guesses, OpenSession
from .pictures import Pictures
from .refitter import Snapshot

Card = dict[str, Any]

N_CHOICES = 9  # There is a class for each number key.
MIN_WEIGHT = 0.005  # A label with a smaller share of the weight would be shown as 0%.
GIVEN = 255  # It stands for a given label among the map's percentages, as in page/paint.js.
# Judgements of what fits on the screen. The last two are characters of a field.
N_NEIGHBORS, N_REASONS, FULL_LENGTH, BRIEF_LENGTH = 12, 3, 20_000, 160


class Cards:
    def __init__(self, session: OpenSession, pictures: Pictures) -> None:
        self._session, self._data, self._pictures = session, session.data, pictures
        # The first fields of each row are the texts that were encoded.
        self._n_texts = len(session.data.intake.recipe.columns_of(Sentences, Words))

    def full(self, rows: list[int], answers: Answers, latest: Snapshot) -> list[Card]:
        """Cards with the likeliest classes, and in a given graph with the node's neighbours."""
        cards = self._cards(rows, answers, latest, FULL_LENGTH)
        fit = latest.fit
        likeliest = fit.likeliest(np.array(rows, np.intp), N_CHOICES) if fit else [[]] * len(rows)
        for card, choices in zip(cards, likeliest, strict=True):
            card["choices"] = [] if card["drawn"] else choices
            if self._data.space is None:
                # The guesses for its neighbours would give that of a drawn row away.
                card |= self._neighbors(
                    card["row"], answers, Snapshot() if card["drawn"] else latest
                )
        return cards

    def reasons(self, row: int, answers: Answers, latest: Snapshot) -> list[Card]:
        """The other labelled rows that weigh most for and against the row's class."""
        fit, guesses = latest.fit, latest.guesses
        # A frozen label may differ from the fit's, whose reasons are then not its own.
        if (
            not (fit and guesses)
            or guesses.is_drawn[row]
            or guesses.numbers[row] != fit.guesses[row]
        ):
            return []
        labels = fit.result.explain(row, N_REASONS + 1)  # One of them may be the row itself.
        labels = labels[labels.row != row].sort_values("weight", key=abs, ascending=False)
        labels = labels.groupby(labels.weight > 0).head(N_REASONS)
        total = labels.weight.abs().sum()
        labels = labels[labels.weight.abs() >= MIN_WEIGHT * total]
        pairs = zip(self._cards(labels.row, answers, latest), labels.weight, strict=True)
        return [card | {"weight": weight / total} for card, weight in pairs]

    def search(self, text: str) -> Flags:
        """The rows that have each word of the text in their id or a field, in any case."""
        matches = np.ones(self._data.ids.size, bool)
        columns = [self._ids, *self._session.fields.columns]
        for word in text.split():
            hits = [np.asarray(pc.match_substring(c, word, ignore_case=True)) for c in columns]
            matches &= np.logical_or.reduce(hits)
        return matches

    @cached_property
    def _ids(self) -> Any:
        texts = [str(name).encode(errors="replace") for name in self._data.ids.tolist()]
        return pa.array(texts, "large_string")

    def _cards(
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
                "label": int(answers.given[row]),
                "skipped": bool(answers.skipped[row]),
            }
            | _guess(latest.guesses, row)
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
        shown = self._cards(others[order[:N_NEIGHBORS]].tolist(), answers, latest)
        return {"neighbors": shown, "degree": others.size}


def _guess(guesses: Guesses | None, row: int) -> Card:
    if guesses is None or guesses.is_drawn[row]:
        return {"guess": BLANK, "confidence": 0.0, "drawn": guesses is not None}
    confidence = float(guesses.confidence[row])
    return {"guess": int(guesses.numbers[row]), "confidence": confidence, "drawn": False}


def _visible(guesses: Guesses, answers: Answers) -> Integers:
    """Each row's class, but for the guesses of the rows that were drawn at random."""
    return np.where(guesses.is_drawn, answers.given, guesses.numbers)


def _shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}…"


def overview(session: OpenSession, snapshot: Snapshot, with_colors: bool) -> dict[str, Any]:
    """The progress and the classes. The map's colours are large, and so are sent only if new."""
    answers, fit = snapshot.answers or session.answers(), snapshot.fit
    guesses, n_bins = snapshot.guesses or session.guesses(answers, None), len(answers.names) + 1
    given, sizes = (np.bincount(k + 1, minlength=n_bins) for k in (answers.given, guesses.numbers))
    failure = snapshot.error and f"the refit failed: {snapshot.error}"
    reply = {
        "version": snapshot.version,
        "versions": {k: getattr(snapshot, f"{k}_version") for k in ("fit", "suggestions", "lists")},
        "steps": answers.n_steps if snapshot.answers else -1,
        "names": list(map(str, answers.names)),
        "inUse": answers.in_use.tolist(),
        "given": given[1:].tolist(),
        "sizes": sizes[1:].tolist(),
        "blank": int(sizes[0]),
        "counts": {
            "doubtful": len(snapshot.doubtful),
            "novel": snapshot.novel.size,
            "given": answers.n_labels,
            "skipped": int(answers.skipped.sum()),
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
        arrays = {"classes": _visible(guesses, answers).astype("<i4"), "confidence": percent}
        reply["colors"] = {k: b64encode(array.tobytes()).decode() for k, array in arrays.items()}
    return reply


def rows_of_list(name: str, snapshot: Snapshot, answers: Answers) -> Integers:
    """The list of a class is named by the class's number, and has the least sure rows first."""
    match name:
        case "all":
            return np.arange(answers.given.size)
        case "doubtful":
            return np.fromiter(snapshot.doubtful, np.intp)
        case "novel":
            return snapshot.novel
        case "given":
            return np.flatnonzero(answers.given != BLANK)
        case "skipped":
            return np.flatnonzero(answers.skipped)
    if not name.isdecimal():
        raise ValueError(f"there is no list {name!r}.")
    if (guesses := snapshot.guesses) is None:
        return np.flatnonzero(answers.given == int(name))
    rows = np.flatnonzero(_visible(guesses, answers) == int(name))
    return rows[np.argsort(guesses.confidence[rows], kind="stable")]

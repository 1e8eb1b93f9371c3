"""Joins the labels, the classes' names and the guesses into one set of classes."""

import re
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from ..._base import arguments
from ..._base.arguments import Flags
from ..._base.messages import Advice, Argument, Message, silenced, warn
from ...features.part import EncodingReport, Resources
from ...features.recipe import Recipe
from ...features.texts.sentences import Sentences
from ...features.texts.words import Words
from ...graph.convert.matrices import Features, as_dense, plain
from ...methods.problem import BLANK
from ..data import Inputs
from .guesses import MAX_LISTED, RawGuesses
from .labels import Hints, Labels, as_class, read_classes
from .slips import check_classes, folded, read_checked_classes, refuse_respellings

# A judgement: the most rows times classes, since a fit with hints holds several such tables.
MAX_SCORES = 10**8


@dataclass(frozen=True)
class Names:
    classes: list[str | int]
    prototypes: Features | None  # a row for each class that ``is_named``
    is_named: Flags


def read_names(given: Any, recipe: Recipe | None, resources: Resources) -> Names | None:
    """``given`` lists classes, or maps each to a vector, a description or None for its own name."""
    if given is None:
        return None
    if isinstance(given, str) or not isinstance(given, Iterable) or getattr(given, "ndim", 1) != 1:
        raise ValueError(
            f"the classes are given as a {type(given).__name__}, but must be a list of names, or a "
            "dict from each name to its description or vector."
        )
    pairs = (
        list(given.items())
        if isinstance(given, Mapping | pd.Series)
        else [(k, None) for k in given]
    )
    classes = [as_class(name, "a named class") for name, _ in pairs]
    names = [name for name in classes if name is not None]
    if not names or len(set(map(str, names))) < len(classes):
        raise ValueError(f"the classes are {classes[:12]}. Name each once, and leave none empty.")
    refuse_respellings(map(str, names))
    texts = {
        place: text or _in_words(name)
        for place, (name, (_, text)) in enumerate(zip(names, pairs, strict=True))
        if isinstance(text, str | None)
    }
    rows = dict(zip(texts, _described(list(texts.values()), recipe, resources), strict=False))
    for place, (name, vector) in enumerate(pairs):
        if place not in texts:
            rows[place] = _as_features(name, vector, recipe, resources)
    is_named = np.array(
        [place in rows and (place not in texts or rows[place].any()) for place in range(len(names))]
    )
    table = np.array([rows[place] for place in np.flatnonzero(is_named).tolist()])
    return Names(names, table if is_named.any() else None, is_named)


def _in_words(name: str | int) -> str:
    """card_arrival and CardArrival both become two words."""
    return re.sub(r"[_-]+|(?<=[a-z])(?=[A-Z][a-z])", " ", str(name))


def _described(texts: list[str], recipe: Recipe | None, resources: Resources) -> Any:
    """The features of rows that have only these texts. There are none if the rows have no text."""
    if not (texts and recipe and (columns := recipe.columns_of(Sentences, Words))):
        return []
    frame, blocks = pd.DataFrame("", range(len(texts)), columns), []
    for part, weight in zip(recipe.parts, recipe.weights, strict=True):
        block: Any = np.zeros((len(texts), part.width))
        if isinstance(part, Sentences | Words):
            one = frame.copy()
            one[part.columns[0]] = texts
            block = as_dense(
                part.encode(
                    one, replace(resources, runtime=resources.runtime.silent), EncodingReport()
                )
            )
        blocks.append(weight * block)
    return np.hstack(blocks)


def _as_features(name: Any, vector: Any, recipe: Recipe | None, resources: Resources) -> Any:
    """Several rows for one class count as their mean."""
    place = f"prototypes[{name!r}]"
    if recipe is None:
        raise ValueError(f"{place} is a vector, but the data has links alone. Give the name alone.")
    if isinstance(vector, pd.Series | pd.DataFrame) and recipe.columns:
        frame = vector.to_frame().T if isinstance(vector, pd.Series) else vector
        return as_dense(recipe.encode(frame.infer_objects(), resources, EncodingReport())).mean(
            axis=0
        )
    rows = np.atleast_2d(
        arguments.floats(place, as_dense(vector) if sp.issparse(vector) else plain(vector))
    )
    width = len(recipe.inputs) if recipe.vectors and recipe.inputs else recipe.width
    if (
        rows.ndim != 2
        or rows.shape[1] not in (width, recipe.width)
        or not np.isfinite(rows).all()
        or not rows.size
    ):
        raise ValueError(
            f"{place} has the shape {np.shape(vector)}, but must be {width:,} finite numbers, "
            "like a row of X. Make it with the encoder that made X."
        )
    if recipe.vectors:
        with silenced(Warning):
            rows = as_dense(recipe.encode(rows, resources, EncodingReport()))
    return rows.mean(axis=0)


def read_hinted(
    y: object,
    inputs: Inputs,
    unlabeled: Hashable,
    keep_spellings: bool,
    names: Names | None,
    guesses: RawGuesses | None,
) -> Labels:
    """As ``read_checked_classes``, but with hints ``y`` may be None or wholly blank."""
    if names is None and guesses is None:
        return read_checked_classes(y, inputs.n_rows, inputs.ids, unlabeled, keep_spellings)
    labels = read_classes(
        {} if y is None else y, inputs.n_rows, unlabeled, inputs.ids, may_be_empty=True
    )
    check_classes(labels, keep_spellings, warn_too=False)
    labels = _with_hints(labels, names, guesses)
    check_classes(labels, keep_spellings or labels.hints is not None)
    return labels


def _with_hints(labels: Labels, names: Names | None, guesses: RawGuesses | None) -> Labels:
    """There may be no label. If the hints say nothing, the labels come back as they are."""
    classes = labels.classes.tolist()
    declared = names.classes if names else [] if classes or not guesses else guesses.as_classes()
    declared = spelt_like(declared, classes)
    if names and (others := [name for name in classes if name not in declared]):
        warn(f"the labels have classes that were not named, and are added: {others[:MAX_LISTED]}.")
    if names and names.prototypes is None:
        say_that_names_only_declare(can_go_on=bool(classes or guesses))
    if not (guesses or (names and names.prototypes is not None)):
        return labels
    classes = [*dict.fromkeys([*classes, *declared])]
    if len({isinstance(name, str) for name in classes}) > 1:
        raise ValueError(
            f"the classes {classes[:12]} mix numbers and text. Convert them to one type."
        )
    classes.sort()
    if len(classes) * labels.codes.size > MAX_SCORES:
        raise ValueError(
            f"{labels.codes.size:,} rows times {len(classes):,} classes are past the limit of "
            f"{MAX_SCORES:,} for names and guesses. Fit on a sample, and predict the rest."
        )
    code = {name: place for place, name in enumerate(classes)}
    codes = np.array([*map(code.get, labels.classes.tolist()), BLANK], np.intp)[labels.codes]
    is_named, prototypes = np.zeros(len(classes), bool), None
    if names and names.prototypes is not None:
        places = np.array([code[name] for name in declared])[names.is_named]
        is_named[places], prototypes = True, names.prototypes[np.argsort(places)]
    hints = Hints(prototypes, is_named, None, None, [], [])
    if guesses:
        guesses.warn_of_strays(places := guesses.places_among(classes))
        hints = with_guesses(hints, guesses, guesses.coded(places))
    if len(classes) < 2 or not hints.say_anything:
        if not labels.classes.size:
            raise ValueError(
                "there is no label, and the names and guesses tell no two classes apart. Name "
                "every class, or give labels."
            )
        return labels
    return Labels(np.array(classes), codes, labels.unlabeled, hints)


def with_guesses(hints: Hints, guesses: RawGuesses, codes: Any) -> Hints:
    if (codes == BLANK).all():
        return hints
    return replace(
        hints,
        guesses=codes,
        confidence=guesses.confidence,
        columns=guesses.columns,
        confidence_columns=guesses.confidence_columns,
    )


def spelt_like(names: list[Any], classes: list[Any]) -> list[Any]:
    """A name that differs from a label only by a slip, or by its type, means that label's class."""
    exact = {str(name): name for name in classes}
    by_key = {folded(text): name for text, name in exact.items()}
    return [exact.get(str(name), by_key.get(folded(str(name)), name)) for name in names]


def say_that_names_only_declare(can_go_on: bool) -> None:
    problem = "the names only declare the classes, as the rows have no text to compare them with. "
    if can_go_on:
        warn(f"{problem}A class is predicted only once it has a label or a guess.")
        return
    vectors = Advice(", or give a vector for each in ", Argument("prototypes"))
    raise ValueError(Message(problem, "Label a row of each class", vectors, "."))

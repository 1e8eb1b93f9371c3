"""The stored form of an encoder's recipe, which models, sessions and pickles all hold.

A name that ends in ``_1`` serves to read format 1.
"""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..features.cells import as_text, normalized
from ..features.images.pictures import Pictures
from ..features.part import Part
from ..features.pretrained import Pretrained
from ..features.recipe import Recipe
from ..features.tables.categories import Categories
from ..features.tables.conventions import DAY_FIRST, MONTH_FIRST
from ..features.tables.counts import Counts
from ..features.tables.dates import Dates
from ..features.tables.drift import Ranges
from ..features.tables.keywords import Keywords
from ..features.tables.numbers import Numbers
from ..features.tables.numerals import Notation
from ..features.tables.vectors import Vectors
from ..features.texts import catalog
from ..features.texts.cleaning import Cleaning
from ..features.texts.reader import Reader
from ..features.texts.sentences import Sentences
from ..features.texts.topics import Topics
from ..features.texts.words import LETTERS, Terms, Words
from .archive import ArchiveFormat

UNLIMITED = (-np.inf, np.inf)
# In format 1 all of these spellings are one category, and only the commonest categories are kept.
GAPS_1 = ["na", "n/a", "nan", "<na>", "nat", "none", "null", "\\n", ".", "?", "-", "#n/a"]
MAX_CATEGORIES_1 = 100
MAX_CHARACTERS_1, TOPIC_LENGTH_1 = {"stems": 10**5, LETTERS: 2000}, 0.55


def _recipe_1(parts: list[Part], weights: list[float], left_out: dict[Hashable, str]) -> Recipe:
    inputs: list[Any] = [*(name for part in parts for name in part.columns), *left_out]
    are_places = all(isinstance(name, int) for name in inputs)
    return Recipe(parts, weights, left_out, sorted(inputs) if are_places else inputs)


def _categories_1(column: Hashable, names: list[str]) -> Categories:
    places = {name: place for place, name in enumerate(names)}
    gaps = dict.fromkeys(GAPS_1, places[""]) if "" in places else {}
    return Categories(column, places | gaps, new_share=float(len(names) == MAX_CATEGORIES_1))


def _dates_1(form: str, **fields: Any) -> Dates:
    order = {"%d": DAY_FIRST, "%m": MONTH_FIRST}.get(form[:2])
    return Dates(**fields, order=order, span=UNLIMITED)


def _terms_1(kind: str, **fields: Any) -> Terms:
    return Terms(kind, **fields, max_characters=MAX_CHARACTERS_1[kind])


def _sentences_1(columns: list[Hashable], model: Pretrained, topics: Topics | None) -> Sentences:
    """In format 1 a model runs in full precision, and reads only the start of a long text."""
    if known := catalog.by_name(model.name):
        reader = Reader(replace(model, name=known.name), "", "float32", known.max_tokens, 1)
    else:
        reader = Reader(model, None, None, None, 1)
    return Sentences(columns, Cleaning(), reader, topics)


def node_attributes_1(
    means: pd.Series, units: pd.Series, categories: dict[Hashable, pd.Index], **others: Any
) -> Recipe:
    """Converts the separate record in which format 1 stores the table of a graph's nodes."""
    numbers = Vectors(means.index.tolist(), means.size, None, units.to_numpy(), means.to_numpy())
    parts: list[Part] = [numbers] if means.size else []
    for column, names in categories.items():
        places = {normalized(as_text(name)): place for place, name in enumerate(names)}
        parts.append(Categories(column, places, new_share=1.0))
    left_out = dict.fromkeys(others["left_out"], "names, dates or constants")
    return _recipe_1(parts, [1.0] * len(parts), left_out)


RECIPE = ArchiveFormat(
    "tugofwar encoder",
    2,
    {
        "recipe": Recipe,
        "numbers": Numbers,
        "vectors": Vectors,
        "counts": Counts,
        "notation": Notation,
        "ranges": Ranges,
        "categories": Categories,
        "dates": Dates,
        "keywords": Keywords,
        "terms": Terms,
        "words": Words,
        "topics": Topics,
        "sentences": Sentences,
        "cleaning": Cleaning,
        "reader": Reader,
        "pictures": Pictures,
        "pretrained": Pretrained,
    },
    upgrades={
        1: {
            "recipe": _recipe_1,
            "numbers": partial(
                Numbers, notation=Notation(), real_range=UNLIMITED, placeholders=[], ranges=None
            ),
            "categories": _categories_1,
            "dates": _dates_1,
            "words": partial(Words, cleaning=Cleaning(), languages=None),
            "terms": _terms_1,
            "topics": partial(Topics, length=TOPIC_LENGTH_1),
            "sentences": _sentences_1,
        }
    },
)

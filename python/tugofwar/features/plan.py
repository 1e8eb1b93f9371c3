"""The one route from a table's columns to features: what each holds, and how it is encoded."""

import os
import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._base.messages import Argument, Message
from ..graph.convert.matrices import Features, as_dense
from .cells import filled_cells, spread_sample
from .frames import select
from .images import pictures
from .part import EncodingReport, Part, Resources
from .pretrained import Pretrained
from .recipe import Recipe
from .request import Request
from .tables import ids, kinds, leaks
from .tables.categories import Categories
from .tables.counts import Counts, are_counts, whole_columns
from .tables.drift import MANY_COLUMNS
from .tables.keywords import Keywords
from .tables.numbers import Numbers
from .tables.numerals import look_like_numbers
from .tables.vectors import IMAGE_COLUMNS, Vectors, holds_vectors, share_a_scale, stacked
from .texts import languages, sentences, words
from .texts.cleaning import Cleaning

# These are judgements. The features of a text or an image have length 1. Beside them, an ordinary
# column gets the first of these variances, and all such columns together at most the second.
COLUMN_SHARE, TABLE_SHARE = 0.05, 0.25
# Texts that the user did not name may be mere remarks, so beside them columns weigh this much more.
UNNAMED_BOOST = 3.0
VARIANCE_ROWS, PEEK_ROWS = 2000, 100  # To measure a block's variance, and to spot numbers in text.
NOT_NAMED = "no text or image column"

# For each column its fitted part, or else the text from ``kinds`` that says what it holds.
ColumnKinds = dict[Hashable, Part | str]


def fit_features(
    table: pd.DataFrame | pd.Series,
    request: Request,
    resources: Resources,
    findings: EncodingReport,
    targets: leaks.Targets = (),
) -> tuple[Features, Recipe]:
    recipe = plan(table, request, resources, findings, targets)
    return recipe.encode(table, resources, findings), recipe


def fit_array(table: Features, request: Request) -> tuple[Features, Recipe]:
    """Fits an array of numbers. It is encoded column by column only if its scales differ."""
    has_counts = request.normalizes_counts and are_counts(table)
    if request.scaling == "auto" and not (has_counts or share_a_scale(table)):
        return fit_features(pd.DataFrame(table), request, Resources(), EncodingReport())
    vectors = Vectors.fit([], table, {}, request.scaling == "standardize")
    vectors = Counts.of(vectors, table) if has_counts else vectors
    return vectors.scaled(table), Recipe([vectors], [1.0], {}, [])


def plan(
    table: pd.DataFrame | pd.Series,
    request: Request,
    resources: Resources,
    findings: EncodingReport,
    targets: leaks.Targets = (),
) -> Recipe:
    """Decides how to take each column, and fits a part for it.

    There are three sorts of part. A block is many numbers on one scale, such as an embedding. Media
    are texts and images, which go through a model. A field is any other single column.

    The ``targets`` serve only to leave out the columns that give them away.
    """
    if isinstance(table, pd.Series):
        table, request = _single_column(table, request)
    declared = findings.conventions.kinds
    select(table, [*request.named, *declared, *(table if request.takes_all_columns else [])])
    others = [name for name in table if name not in request.named]
    counted = [name for name in others if request.takes_all_columns or name in declared]
    # Cells that are read here are read again when encoded, and must not be reported twice.
    scratch = EncodingReport(conventions=findings.conventions)
    undeclared = [name for name in counted if name not in declared]
    leaking = dict.fromkeys(leaks.find(table, undeclared, targets), leaks.LEAK)
    undeclared = [name for name in undeclared if name not in leaking]
    blocks = _count_blocks(table, undeclared, request, scratch)
    in_blocks = {name for block in blocks for name in block.columns}
    blocks += _vector_blocks(table, [name for name in undeclared if name not in in_blocks], scratch)
    in_blocks = {name for block in blocks for name in block.columns}
    by_column: ColumnKinds = {
        name: kinds.fit_column(table, name, scratch.conventions) if name in counted else NOT_NAMED
        for name in others
        if name not in in_blocks and name not in leaking
    }
    texts, image = _media_columns(table, by_column, request, declared, has_vectors=bool(blocks))
    for name in [
        name for name, kind in by_column.items() if kind == kinds.TEXT and name not in texts
    ]:
        by_column[name] = Keywords.fit(name, filled_cells(table[name])) or kinds.NAMES
    fields = [
        part for name, part in by_column.items() if not isinstance(part, str) and name not in texts
    ]
    media = _fit_media(table, texts, image, request, resources)
    used = {name for part in [*media, *blocks, *fields] for name in part.columns}
    left_out = {name: str(kind) for name, kind in by_column.items() if name not in used}
    left_out |= leaking
    if not used:
        return _plan_with_counters(table, left_out, request, resources, findings, targets)
    parts = [*blocks, *fields]
    if not media and (whole := _as_plain_numbers(table, parts, request, scratch)):
        return Recipe([whole], [1.0], left_out, list(table))
    return Recipe(
        [*media, *parts], _weights(table, media, blocks, fields, request), left_out, list(table)
    )


def _single_column(column: pd.Series, request: Request) -> tuple[pd.DataFrame, Request]:
    """A flat list of words holds texts or paths, however short they are."""
    name = request.named[0] if request.named else column.name or 0
    if not (request.named or request.table) and column.dtype.kind in "OU":
        are_paths = kinds.are_paths(spread_sample(filled_cells(column)))
        request = replace(request, image=name) if are_paths else replace(request, texts=(name,))
    return column.to_frame(name), request


def _count_blocks(
    table: pd.DataFrame, names: list[Hashable], request: Request, scratch: EncodingReport
) -> list[Vectors]:
    """Columns of lists of counts, and all columns of whole numbers if together they are counts."""
    dtypes, blocks = table.dtypes.to_dict(), list[Vectors]()
    lists = [[name] for name in names if dtypes[name].kind == "O" and holds_vectors(table[name])]
    for columns in filter(None, [*lists, whole_columns(table, names)]):
        # The first row alone shows an embedding for what it is.
        if not np.nansum(stacked(table.iloc[:1], columns, scratch)[0] % 1):
            numbers, notations = stacked(table, columns, scratch)
            if are_counts(numbers):
                block = Vectors.fit(columns, numbers, notations)
                blocks.append(Counts.of(block, numbers) if request.normalizes_counts else block)
    return blocks


def _vector_blocks(
    table: pd.DataFrame, names: list[Hashable], scratch: EncodingReport
) -> list[Vectors]:
    """Columns of lists, and families of many columns on one scale, such as pixel0 to pixel783."""
    dtypes, families = table.dtypes.to_dict(), defaultdict(list)
    lists = [name for name in names if dtypes[name].kind == "O" and holds_vectors(table[name])]
    for name in names if len(names) >= MANY_COLUMNS else []:
        if dtypes[name].kind in "biuf" or (name not in lists and _is_numeric_text(table[name])):
            families[re.sub(r"\d+", "", str(name))].append(name)
    groups = [family for family in families.values() if len(family) >= MANY_COLUMNS]
    numeric = {
        name for stem, family in families.items() if not ids.is_named_id(stem) for name in family
    }
    if not groups and len(numeric) >= 2 * IMAGE_COLUMNS:  # such as the counts of words or genes
        groups = [[name for name in names if name in numeric]]
    blocks = []
    for columns in [*([name] for name in lists), *groups]:
        numbers, notations = stacked(table, columns, scratch)
        if columns[0] in lists or share_a_scale(numbers):
            blocks.append(Vectors.fit(columns, numbers, notations))
    return blocks


def _is_numeric_text(column: pd.Series) -> bool:
    if isinstance(column.dtype, pd.CategoricalDtype) or column.dtype.kind != "O":
        return False
    cells = filled_cells(column.iloc[:PEEK_ROWS])
    return bool(len(cells)) and look_like_numbers(cells).mean() >= kinds.MOSTLY


def _media_columns(
    table: pd.DataFrame, by_column: ColumnKinds, request: Request, declared: Any, has_vectors: bool
) -> tuple[list[Hashable], Hashable | None]:
    """The columns of text, and the one of images, that go through a model or TF-IDF."""
    texts = [*request.texts, *(name for name in by_column if declared.get(name) == "text")]
    # Beside embeddings, texts and images have been through a model already.
    if request.named or (not request.model and (request.table or has_vectors)):
        return texts, request.image
    texts = [name for name, kind in by_column.items() if kind == kinds.TEXT]
    fields = {name: part for name, part in by_column.items() if not isinstance(part, str)}
    paths = [name for name, kind in by_column.items() if kind == kinds.PATHS]
    image = next((name for name in paths if not (texts or fields) or _has_files(table[name])), None)
    if not texts and image is None and all(isinstance(part, Keywords) for part in fields.values()):
        texts = list(fields) or [name for name, kind in by_column.items() if kind == kinds.NAMES]
    if len(by_column) == 1 and isinstance(only := next(iter(by_column.values())), Categories):
        # A lone column whose cells seldom repeat is more likely a few short texts than categories.
        texts = only.columns * (only.n_categories > len(table) / 2)
    return texts, image


def _has_files(paths: pd.Series) -> bool:
    return any(os.path.isfile(str(path)) for path in paths)


def _as_plain_numbers(
    table: pd.DataFrame, parts: list[Part], request: Request, scratch: EncodingReport
) -> Vectors | None:
    """All columns as one block, if they are numbers with no gap that need no other encoding."""
    if request.scaling == "by column":
        return None
    if len(parts) == 1 and isinstance(parts[0], Vectors) and request.scaling != "standardize":
        return parts[0]
    if not all(type(p) is Vectors or (isinstance(p, Numbers) and not p.has_gaps) for p in parts):
        return None
    used = {name for part in parts for name in part.columns}
    columns = [name for name in table if name in used]
    numbers, notations = stacked(table, columns, scratch)
    if request.scaling == "auto" and not share_a_scale(numbers):
        return None
    return Vectors.fit(columns, numbers, notations, request.scaling == "standardize")


def _weights(
    table: pd.DataFrame,
    media: list[Part],
    blocks: list[Vectors],
    fields: list[Part],
    request: Request,
) -> list[float]:
    """The weight of each part. A text, an image or a block weighs as much as twenty fields."""
    share = min(COLUMN_SHARE, TABLE_SHARE / max(len(fields), 1)) if media else 1.0
    share *= UNNAMED_BOOST if media and not request.named else 1.0
    is_alone = len(media) + len(blocks) + len(fields) == 1
    weights = [
        part.weight if isinstance(part, sentences.Sentences) and not is_alone else 1.0
        for part in media
    ]
    for block in blocks:
        sample = table.iloc[:: 1 + len(table) // VARIANCE_ROWS]
        numbers = stacked(sample, block.columns, EncodingReport(), block.notations)[0]
        numbers = as_dense(block.scaled(block.filled(numbers)))
        variance = float(numbers.var(axis=0, dtype=np.float64).sum()) or 1.0
        weights.append((min(block.width * share, share / COLUMN_SHARE) / variance) ** 0.5)
    return weights + [share**0.5] * len(fields)


def _plan_with_counters(
    table: pd.DataFrame,
    left_out: dict[Hashable, str],
    request: Request,
    resources: Resources,
    findings: EncodingReport,
    targets: leaks.Targets,
) -> Recipe:
    """If no other column is left, numbers that count the rows are a feature after all."""
    declared = findings.conventions.kinds
    counters = [
        name
        for name, why in left_out.items()
        if why == kinds.IDS and not ids.is_named_id(name) and name not in declared
    ]
    if not counters:
        raise _nothing_left(left_out)
    findings.conventions.kinds = {**declared, **dict.fromkeys(counters, "numbers")}
    return plan(table, request, resources, findings, targets)


def _fit_media(
    table: pd.DataFrame,
    texts: Sequence[Hashable],
    image: Hashable | None,
    request: Request,
    resources: Resources,
) -> list[Part]:
    parts: list[Part] = []
    model = request.model
    if model and not texts and (image is None or model == words.NAME):
        needed = Message(" Name the column of texts with ", Argument("text_column"), ".")
        raise ValueError(Message(Argument("encoder", model), " has nothing to encode.", needed))
    if request.prefix is not None and (not texts or model == words.NAME):
        raise ValueError(Message(Argument("prefix"), " is only for texts that go through a model."))
    with ThreadPoolExecutor(1) as pool:
        if texts:
            pool.submit(languages.identifier)  # It loads while the texts are cleaned.
        cleaning, rows = Cleaning.fit(table, texts)
    if texts and not any(rows):
        raise ValueError(f"every text in {texts} is empty. Check that it is the right column.")
    if texts and model == words.NAME:
        parts.append(words.Words.fit(list(texts), cleaning, rows))
    elif texts:
        parts.append(sentences.Sentences.fit(list(texts), cleaning, rows, request, resources))
    if image is not None:
        if not _has_files(table[image]):
            paths = filled_cells(table[image])
            example = f", such as {paths[0].as_py()[:200]!r}" if len(paths) else ""
            raise ValueError(f"no path in column {image!r} names a file{example}. Check the paths.")
        name = pictures.DEFAULT if texts else model or pictures.DEFAULT
        parts.append(pictures.Pictures(image, Pretrained.find("image", name, resources)))
    return parts


class NoFeaturesError(ValueError):
    """Every column was left out. A caller that also has links can go on without features."""


def _nothing_left(left_out: dict[Hashable, str]) -> NoFeaturesError:
    reasons = "; ".join(f"{name!r} holds {why}" for name, why in list(left_out.items())[:8])
    return NoFeaturesError(
        Message(
            f"no column can be a feature: {reasons}. Name texts with ",
            Argument("text_column"),
            ", or paths with ",
            Argument("image_column"),
            ".",
        )
    )

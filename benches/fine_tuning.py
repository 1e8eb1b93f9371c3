"""Against SetFit, which fine-tunes the same model on the labels."""

import tempfile
import time
import warnings
from typing import Any

import numpy as np
from datasets import Dataset
from setfit import SetFitModel, Trainer, TrainingArguments

import tugofwar as tow
from tugofwar._base.arguments import Integers
from tugofwar.features.texts.catalog import E5_SMALL

from .corpus import draw, trec
from .harness import header, row

ROWS, PER_CLASS, DRAWS = 2500, 5, 2


def _ours(texts: list[str], rows: Integers, classes: Integers) -> Any:
    features = tow.Encoder(cache=False).fit_transform(texts)
    return tow.AutoClassifier().fit(features, dict(zip(rows, classes, strict=True))).transduction_


def _setfit(texts: list[str], rows: Integers, classes: Integers) -> Any:
    model = SetFitModel.from_pretrained(E5_SMALL.name)
    given = Dataset.from_dict({"text": [texts[own] for own in rows], "label": classes.tolist()})
    with tempfile.TemporaryDirectory() as folder:
        options = TrainingArguments(folder, save_strategy="no", show_progress_bar=False)
        Trainer(model, options, given).train()
    return np.asarray(model.predict(texts))


def run() -> None:
    warnings.simplefilter("ignore")
    texts, truth = (own[:ROWS] for own in trec(fine=False))
    results = []
    for seed in range(DRAWS):
        rows = draw(np.asarray(truth), PER_CLASS, False, seed)
        for title, label in ("tugofwar", _ours), ("SetFit", _setfit):
            start = time.perf_counter()
            right = np.delete(label(list(texts), rows, np.asarray(truth)[rows]) == truth, rows)
            results.append(
                (title, seed, f"{right.mean():.1%}", f"{time.perf_counter() - start:.0f} s")
            )
    header(f"{ROWS:,} of TREC's questions", "Draw", "Accuracy", "Time")
    for cells in results:
        row(*cells)

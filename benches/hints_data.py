"""Texts with the names of their classes, and with guesses from language models and from rules."""

import json
import re
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import tugofwar as tow

from .corpus import path, trec

MAX_TEXTS, MAX_ARTICLES = 1500, 600
NAMED = ["banking77", "sib-en", "sst2", "trec", "clinc150", "bbc", "tweet-emotion", "sms", "sib-es"]
NAMED += ["sib-ja", "stance-llm"]
GUESSED = ["stance-llm", "semeval-llm", "trec"]
# A name and a rule for each of TREC's classes, in the order of their codes.
TREC = {
    "abbreviation": r"\b(stand for|abbreviation|acronym)\b",
    "description or definition": r"^(why|how (do|does|did|can|is))\b|\b(mean|origin|definition)\b",
    "entity or thing": r"\b(what (kind|type|color|animal|film|book)|called)\b",
    "person": r"\bwho(m|se)?\b",
    "location": r"\b(where|country|city|state|capital)\b",
    "number or date": r"\b(when|year|how (many|much|long|old|far))\b",
}


class Texts(NamedTuple):
    X: Any
    truth: Any  # the classes' names
    prototypes: dict[str, Any]
    guesses: pd.DataFrame | None
    guess_confidence: Any
    encoder: tow.Encoder


def _table(name: str) -> pd.DataFrame:
    if name == "trec":
        texts, codes = trec(fine=False)
        return pd.DataFrame({"text": texts, "label": np.array([*TREC])[codes]})
    if name == "clinc150":
        pairs = json.loads(path("text/clinc150/data_full.json").read_text())["val"]
        return pd.DataFrame(pairs, columns=["text", "label"])
    if name == "banking77":
        return pd.read_csv(path("text/banking77/test.csv")).rename(columns={"category": "label"})
    return pd.read_csv(path(f"suite/texts/{name}.csv"))


@cache
def load(name: str) -> Texts:
    table = _table(name)
    limit = {"bbc": MAX_ARTICLES, "banking77": len(table)}.get(name, MAX_TEXTS)
    table = table.sample(min(len(table), limit), random_state=0).reset_index(drop=True)
    X, classes = (
        (encoder := tow.Encoder()).fit_transform(table.text.tolist()),
        sorted(set(table.label)),
    )
    words = [str(one).replace("_", " ") for one in classes]
    guesses = table[["guess"]] if "guess" in table else None
    if name == "trec":
        hits = {
            k: table.text.map(re.compile(rule, re.I).search).notna() for k, rule in TREC.items()
        }
        guesses = pd.DataFrame(
            {k: np.where(hit, np.array(k, object), np.array(None)) for k, hit in hits.items()}
        )
    prototypes = dict(zip(classes, encoder.transform(words), strict=True))
    truth, confidence = table.label.to_numpy(object), table.get("guess_confidence")
    return Texts(X, truth, prototypes, guesses, confidence, encoder)

"""The accuracy of the text encoders, on bare texts and on texts with boilerplate around them."""

import json
import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

import tugofwar as tow
from tugofwar._base.arguments import Integers
from tugofwar.features.part import EncodingReport, Resources
from tugofwar.features.request import Request
from tugofwar.features.texts import catalog
from tugofwar.features.texts.cleaning import Cleaning
from tugofwar.features.texts.reader import Reader
from tugofwar.features.texts.sentences import Sentences

from .corpus import codes, path, trec
from .harness import header, row

DEVELOPMENT = ["banking77", "trec", "sst2", "sib-en", "semeval-llm", "bbc"]
SET_ASIDE = ["clinc150", "trec-fine", "sms", "tweet-emotion", "stance-llm"]
DRAWS, MAX_TEXTS, MAX_ARTICLES = 10, 1500, 600
FOOTERS = [
    "This message is confidential and intended only for the person to whom it is addressed. If it "
    "reached you by mistake, please tell the sender and delete every copy.",
    "Please consider the environment before you print this. The company is registered in England "
    "and Wales, and accepts no liability for any virus that an attachment may carry.",
    "Nothing in this email is financial advice or an offer to trade. Past performance is no guide "
    "to future returns, and calls may be recorded for training.",
    "We process your personal data as our privacy notice describes. To stop receiving messages "
    "from us, reply with the word unsubscribe or change your preferences.",
]
OPENING = "Dear support team, I hope that this finds you well. " + " ".join(FOOTERS * 2)
PAGE = (
    '<html><head><style>p {{ color: #{k}{k}{k} }}</style></head><body><div class="theme{k}">'
    '<table><tr><td><p style="font-family: Arial">{text}</p></td></tr></table></div></body></html>'
)
WRAPPERS: dict[str, Callable[[str, int], str]] = {
    "bare": lambda text, k: text,
    "one of four footers": lambda text, k: f"{text} {FOOTERS[k]}",
    "a long opening": lambda text, k: f"{OPENING} {text}",
    "HTML": lambda text, k: PAGE.format(text=text, k=k),
}


def load(name: str) -> tuple[list[str], Integers]:
    if name.startswith("trec"):
        texts, names = trec(fine=name == "trec-fine")
        table = pd.DataFrame({"text": texts, "label": names})
    elif name == "clinc150":
        pairs = json.loads(path("text/clinc150/data_full.json").read_text())["val"]
        table = pd.DataFrame(pairs, columns=["text", "label"])
    elif name == "banking77":
        table = pd.read_csv(path("text/banking77/test.csv")).rename(columns={"category": "label"})
    else:
        table = pd.read_csv(path(f"suite/texts/{name}.csv"))
    limit = MAX_ARTICLES if name == "bbc" else MAX_TEXTS
    table = table.sample(min(len(table), limit), random_state=0)
    return table.text.tolist(), codes(table.label)


def _accuracy(features: Any, truth: Integers) -> float:
    """With 60 random labels, or five times the classes, but at most a quarter of the rows."""
    n_labels = max(60, min(5 * (truth.max() + 1), truth.size // 4))
    model, shares = tow.AutoClassifier(warm_start=True), []
    for seed in range(DRAWS):
        y, rows = np.full(truth.size, -1), np.random.default_rng(seed).permutation(truth.size)
        y[rows[:n_labels]] = truth[rows[:n_labels]]
        shares.append(np.mean((model.fit(features, y).transduction_ == truth)[y < 0]))
    return 100 * float(np.mean(shares))


def _variants(texts: list[str]) -> list[Any]:
    """Features by the default, by it in float32, without its topics, and by all-MiniLM-L12-v2."""
    frame, resources = pd.DataFrame({0: texts}), Resources()
    default = Sentences.fit([0], *Cleaning.fit(frame, [0]), Request(), resources)
    minilm = Reader.of_known(catalog.MINILM_L12, catalog.MINILM_L12.name, None)
    parts = [
        default,
        replace(default, reader=replace(default.reader, precision="float32")),
        replace(default, topics=None),
        Sentences([0], Cleaning(), replace(minilm, precision="float32", max_pieces=1)),
    ]
    return [part.encode(frame, resources, EncodingReport()) for part in parts]


def _models() -> None:
    titles = "The default", "In float32", "Without topics", "all-MiniLM-L12-v2, cut", "`tfidf`"
    header("Texts", *titles)
    for group, names in (
        ("development", DEVELOPMENT),
        ("set aside", SET_ASIDE),
        ("", ["sib-es", "sib-ja"]),
    ):
        scores = []
        for name in names:
            texts, truth = load(name)
            variants = [*_variants(texts), tow.Encoder("tfidf").fit_transform(texts)]
            scores.append([_accuracy(features, truth) for features in variants])
            row(name, *(f"{score:.1f}" for score in scores[-1]))
        if group:
            row(f"**Mean, {group}**", *(f"{score:.1f}" for score in np.mean(scores, axis=0)))


def _boilerplate() -> None:
    header("Texts", "Encoder", *WRAPPERS)
    for name in "banking77", "sib-ja":
        texts, truth = load(name)
        kinds = np.random.default_rng(0).integers(len(FOOTERS), size=len(texts)).tolist()
        for encoder in None, "tfidf":
            wrapped = (list(map(wrap, texts, kinds)) for wrap in WRAPPERS.values())
            features = (tow.Encoder(encoder).fit_transform(some) for some in wrapped)
            scores = (f"{_accuracy(X, truth):.1f}" for X in features)
            row(name, f"`{encoder}`" if encoder else "the default", *scores)


def run() -> None:
    warnings.simplefilter("ignore")
    for table in _boilerplate, _models:
        table()
        print()

"""Encodes texts with a pretrained model, which by default is chosen by their languages."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Self

import pandas as pd

from ..._base.arguments import Singles
from ..._base.messages import Argument, Message, warn
from ..part import EncodingReport, Resources
from ..request import Request
from . import catalog
from .cleaning import Cleaning
from .languages import languages_of, report_unknown_languages
from .reader import Reader
from .topics import Topics

MAX_NAMED_LANGUAGES = 6  # A judgement: the summary names so many.


@dataclass(frozen=True)
class Sentences:
    columns: list[Hashable]
    cleaning: Cleaning
    reader: Reader
    topics: Topics | None = None
    languages: list[str] | None = None  # that the model or the fit knows; None if we cannot tell
    reason: str = ""  # for the choice of the model, if it was ours
    weight: float = 1.0  # Beside other columns, this gives all models' vectors the same spread.

    @classmethod
    def fit(
        cls,
        columns: list[Hashable],
        cleaning: Cleaning,
        texts: list[str],
        request: Request,
        resources: Resources,
    ) -> Self:
        if (name := request.model) is None:
            present = languages_of(texts)
            is_english = set(present) <= set(catalog.ENGLISH)
            known = catalog.E5_SMALL if is_english else catalog.MULTILINGUAL_MINILM
            name, topics, reason = known.name, Topics.fit(texts, known.spread), _reason(present)
        elif named := catalog.find(name):
            known, present, topics, reason = named, languages_of(texts), None, ""
        else:
            return cls(columns, cleaning, Reader.of_other(name, request.prefix, resources))
        if present and present[0] not in known.languages:
            problem = f"most texts are in the language {present[0]!r}, which {name} does not know. "
            warn(Message(problem, "Compare the result with ", Argument("encoder", "tfidf"), "."))
        reader = Reader.of_known(known, name, request.prefix)
        languages = sorted({*known.languages, *present})
        weight = catalog.USUAL_SPREAD / known.spread
        return cls(columns, cleaning, reader, topics, languages, reason, weight)

    @property
    def width(self) -> int:
        return self.reader.model.width + (self.topics.axes.shape[1] if self.topics else 0)

    @property
    def title(self) -> str:
        words = " and its words" * bool(self.topics)
        return f"{self.cleaning.title}, by {self.reader.model.name}{words}{self.reason}"

    def encode(
        self, frame: pd.DataFrame, resources: Resources, findings: EncodingReport
    ) -> Singles:
        texts = self.cleaning.texts(frame, self.columns)
        findings.n_empty += texts.count("")
        if self.languages:
            report_unknown_languages(texts, self.languages, self.columns[0], findings.drift)
        vectors = self.reader.vectors(texts, resources, findings)
        return self.topics.appended_to(vectors, texts) if self.topics else vectors


def _reason(languages: list[str]) -> str:
    if not languages:
        return ", since its language is unclear"
    if languages == ["en"]:
        return ", since it is in English"
    named = ", ".join(map(repr, languages[:MAX_NAMED_LANGUAGES]))
    more = " and more" * (len(languages) > MAX_NAMED_LANGUAGES)
    return f", since it is in the language{'s' * (len(languages) > 1)} {named}{more}"

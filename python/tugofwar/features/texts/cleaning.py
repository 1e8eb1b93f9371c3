"""From the cells of a row to the one text that is encoded, without what says nothing about it."""

import html
import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Self

import pandas as pd

from ..cells import as_text, normalized
from .boilerplate import Hashes, find_boilerplate, without_boilerplate
from .templates import Templates, find_templates, without_references

# A page opens with a tag, or closes one. A text that mentions "<div>" or has "a<b" does neither.
PAGE = re.compile(r"(?i)</[a-z][a-z1-6]{0,9}>|\A<(!doctype|p|ul|div|img|html|body|table)[\s>]")
LINE_BREAK = re.compile(r"(?i)<br ?/?>")
ENTITY = re.compile(r"&(?:[a-zA-Z]{2,8}|#\d{1,7}|#x[\da-fA-F]{1,6});")
INVISIBLE = ["head", "script", "style", "template", "noscript"]
HIDDEN = '[hidden], [style*="display:none"], [style*="display: none"]'
BLOCKS = "p,div,br,hr,li,dt,dd,tr,td,th,h1,h2,h3,h4,h5,h6,pre,blockquote,section,header,footer,nav"


def html_as_text(text: str) -> str:
    """What a browser would show, with a line for each block. Plain text stays as it is."""
    if "<" not in text or not PAGE.search(text):
        return ENTITY.sub(lambda entity: html.unescape(entity[0]), LINE_BREAK.sub("\n", text))
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(text)
    page.strip_tags(INVISIBLE)
    for node in reversed(page.css(HIDDEN)):  # Children go before their parents.
        node.remove()
    for block in page.css(BLOCKS):
        block.insert_before("\n")
        block.insert_after("\n")
    lines = (" ".join(line.split()) for line in page.text().splitlines())
    return "\n".join(filter(None, lines))


@dataclass(frozen=True)
class Cleaning:
    """The defaults leave a text as it is."""

    strips_html: bool = False
    boilerplate: dict[Hashable, Hashes] = field(default_factory=dict)  # by column
    templates: Templates = field(default_factory=dict)

    @classmethod
    def fit(cls, frame: pd.DataFrame, columns: Sequence[Hashable]) -> tuple[Self, list[str]]:
        """Also returns the frame's clean texts."""
        cells = {name: _cells(frame[name], strips_html=True) for name in columns}
        boilerplate = {name: find_boilerplate(texts) for name, texts in cells.items()}
        boilerplate = {name: hashes for name, hashes in boilerplate.items() if hashes.size}
        texts = _joined(cells, boilerplate)
        templates = find_templates(texts)
        return cls(True, boilerplate, templates), without_references(texts, templates)

    def texts(self, frame: pd.DataFrame, columns: Sequence[Hashable]) -> list[str]:
        cells = {name: _cells(frame[name], self.strips_html) for name in columns}
        return without_references(_joined(cells, self.boilerplate), self.templates)

    @property
    def title(self) -> str:
        return "text" + " without its shared passages" * bool(self.boilerplate)


def _cells(column: pd.Series, strips_html: bool) -> list[str]:
    cells = [normalized(as_text(cell)).replace("\r\n", "\n") for cell in column.tolist()]
    return [normalized(html_as_text(cell)) for cell in cells] if strips_html else cells


def _joined(cells: dict[Hashable, list[str]], boilerplate: dict[Hashable, Hashes]) -> list[str]:
    """One text for each row, with a line for each of its cells that is not empty."""
    for name, hashes in boilerplate.items():
        cells = cells | {name: [without_boilerplate(cell, hashes) for cell in cells[name]]}
    return ["\n".join(filter(None, row)) for row in zip(*cells.values(), strict=True)]

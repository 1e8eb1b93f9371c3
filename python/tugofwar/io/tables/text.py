"""Tables in delimited text. The first lines give the layout, and pandas reads a piece at a time."""

import io
import re
import warnings
from collections.abc import Collection, Iterator
from itertools import islice, takewhile
from statistics import mode
from typing import TextIO

import numpy as np
import pandas as pd

from ..._base.arguments import Flags
from ..._base.messages import Message
from ..input_file import InputFile
from .comments import Shape, is_marked, surely_rows
from .dialect import (
    MAX_TITLES,
    SEPARATORS,
    count_titles,
    find_separator,
    header_place,
    header_separator,
    is_short_header,
)
from .reader import HEAD, Reader
from .records import (
    MARKED,
    MAX_LINE,
    PLAINLY_MARKED,
    SPACES,
    Record,
    Scanner,
    Unclosed,
    grammar,
    records,
)

PIECE = 4 * 10**6  # cells
PIECE_ROWS = 2**15  # pandas hashes the text of a piece, which is slow once it outgrows the cache
MAX_SAMPLE = 10**5  # lines, with the comments and those within cells
NAMES = {"\t": "tabs", SPACES: "spaces"}


class TextReader(Reader):
    def __init__(
        self, source: InputFile, wanted: Collection[str], prose: Collection[str] = ()
    ) -> None:
        """The cells of the ``prose`` columns may start with # or hold any mark."""
        super().__init__(source)
        self._prose, self._text = prose, ""
        self._comments = (
            False if prose and source.format.comments is None else source.format.comments
        )
        self._start = (source.format.skip_rows or 0) + 1
        with source.parsing("a text table"), source.open_text() as file:
            lines = list(self._sample(file))
        self._tabs = mode([line.count("\t") for line in reversed(lines) if line.strip()] or [0])
        rows = self._without_titles(*self._rows("".join(lines)), wanted)
        if (
            rows
            and is_short_header(rows[0], rows[1:], wanted)
            and source.format.header is not False
        ):
            self.names, self.index = ["", *rows.pop(0).cells], [0]
            source.note("the header is one cell short, so the first column holds row names")
        self._head_records, self.head = rows, [row.cells for row in rows]

    def _line(self, file: TextIO) -> str:
        if len(line := self.source.checked(file.readline(MAX_LINE))) >= MAX_LINE:
            raise self.source.error(f"a line is over {MAX_LINE:,} characters long. Is it a table?")
        return line

    def _lines(self, file: TextIO, first: int) -> Iterator[str]:
        return islice(iter(lambda: self._line(file), ""), first - 1, None)

    def _sample(self, file: TextIO) -> Iterator[str]:
        """Lines enough for ``HEAD`` rows. Those that may be comments or within cells count less."""
        rows, size, quotes = 0.0, 0, 0
        for line in islice(self._lines(file, self._start), MAX_SAMPLE):
            yield line
            size, quotes = size + len(line), quotes + line.count('"')
            if line.strip() and not re.match(PLAINLY_MARKED, line):
                rows += 0.1 if quotes % 2 or re.match(MARKED, line) else 1
            if rows >= HEAD or (size > MAX_LINE and rows > 2):
                return

    def _rows(self, text: str) -> tuple[list[Record], list[Record]]:
        """The marked lines at the top, and the rows below. Sets the separator and the comments."""
        given, comments = self.source.format.separator, self._comments
        tables = {mark: self._records(text, mark) for mark in ([given] if given else SEPARATORS)}
        sure = {m: rows if comments is False else surely_rows(rows) for m, rows in tables.items()}
        self.separator = given or header_separator(tables, self._prose) or find_separator(sure)
        self._shape = shape = Shape(sure[self.separator], self.separator)
        rows = tables[self.separator]
        self._mark: str | None = MARKED
        if comments is False:
            self._mark = None
            return [], rows
        kept = [
            row
            for row in rows
            if not is_marked(row) or (not comments and shape.fits(row.cells, row.text))
        ]
        # Where marks start many ids, as in hashtags, judging each line would only be slow.
        if (
            sum(not re.match(PLAINLY_MARKED, row.text) for row in kept if is_marked(row))
            > HEAD / 10
        ):
            self._mark = PLAINLY_MARKED
        above = list(takewhile(is_marked, rows))
        return above, [row for row in kept if not above or row.first > above[-1].first]

    def _records(self, text: str, separator: str) -> list[Record]:
        whole = Scanner(separator, self._tabs).clean(text)
        found = list(records(whole, separator, self._start))
        if separator != SPACES or self._comments is False:
            return found
        # A comment may follow the cells.
        return [
            row._replace(cells=row.cells[: row.cells.index("#", 1)])
            if "#" in row.cells[1:] and " # " in row.text.replace("\t", " ")
            else row
            for row in found
        ]

    def _without_titles(
        self, above: list[Record], rows: list[Record], wanted: Collection[str]
    ) -> list[Record]:
        options, titles = self.source.format, 0
        if (header := header_place(rows, self._prose)) is not None:
            titles = header
        elif options.skip_rows is None:
            titles = count_titles([row.cells for row in rows], self.separator, wanted)
            if 0 < titles < MAX_TITLES and is_short_header(rows[titles - 1], rows[titles:], wanted):
                titles -= options.header is not False
        first = []
        if titles:
            self.note_titles(rows[titles - 1].last)
        elif not options.comments:
            first = self._shape.first_rows(above, rows, wanted, options.header is not False)
        self.commented, self._n_above = bool(first), len(above) - len(first)
        return [*first, *rows[titles:]]

    def pieces(
        self, skip_first: bool, texts: Collection[int], numbers: Collection[int]
    ) -> Iterator[pd.DataFrame]:
        source, rows = self.source, self._head_records
        width = len(self.names or self.head[0])
        first = rows[0].last + 1 if skip_first else rows[0].first
        judge = None if source.format.comments else self._shape.is_comment
        scanner = Scanner(self.separator, self._tabs, self._mark, judge)
        length = sum(len(row.text) + 1 for row in rows) // len(rows)
        size = min(length * min(max(PIECE // (width + 8), 100), PIECE_ROWS), MAX_LINE)
        # The other mark may group thousands, which pandas must not take for a fraction.
        as_text = [*texts, *(numbers if source.format.decimal else ()), width]
        with source.parsing("a text table"), source.open_text() as file:
            lines, total = self._lines(file, first), 0
            text, lead = next(lines, ""), ""
            if self.commented and not skip_first and '"' not in text:
                # It may be the header, which the scanner would take for a comment.
                text, lead = "", self.separator.join(rows[0].cells) + "\n"
            while (text := text + source.checked(file.read(size)) + self._line(file)) or lead:
                source.limit_bytes(total := total + len(text))
                try:
                    text = lead + scanner.clean(text, lambda: self._rest_of_cell(file))
                except Unclosed:
                    raise source.error(
                        "a quotation mark in the last row is never closed. Close it."
                    ) from None
                self._text = text
                yield (piece := self._parse(text, first, width, as_text))
                first, text, lead = first + len(piece), "", ""
        self._report(scanner)

    def spelled_out(self, piece: pd.DataFrame) -> Flags:
        found, start = [], 0
        while start < len(self._text):
            end = grammar(self.separator).record(self._text, start)[1]
            found.append(bool(self._text[start:end].strip(" ")))
            start = end + 1
        return np.array(found, bool)

    def _rest_of_cell(self, file: TextIO) -> str:
        """The lines up to one that could close a quotation."""
        lines, size = [], 0
        while size < MAX_LINE and (line := self._line(file)):
            lines.append(line)
            size += len(line)
            if line.count('"') % 2:
                break
        return "".join(lines)

    def _parse(self, text: str, first: int, width: int, as_text: list[int]) -> pd.DataFrame:
        # With a spare column pandas cannot drop a surplus cell unseen.
        header = self.separator.join(map(str, range(width + 1))) + "\n"
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("error", pd.errors.ParserWarning)
                # Reading from memory runs no Python, where pandas would swallow a Ctrl-C.
                piece = pd.read_csv(
                    io.StringIO(header + text),
                    sep=r"\s+" if self.separator == SPACES else self.separator,
                    dtype=dict.fromkeys(map(str, as_text), str),
                    index_col=False,
                    keep_default_na=False,
                    na_values=[""],
                    skip_blank_lines=False,
                    skipinitialspace=True,
                    low_memory=False,
                )
        except pd.errors.ParserWarning:  # which is all that a long first row gets
            raise self.source.too_long(first) from None
        except pd.errors.ParserError as error:
            if line := re.search(r"fields in line (\d+)", str(error)):
                raise self.source.too_long(int(line[1]) + first - 2) from None
            raise
        return piece.set_axis(range(width + 1), axis=1).set_axis(piece.index + first)

    def _report(self, scanner: Scanner) -> None:
        source, marked = self.source, self._shape.marked_rows
        if source.format.separator is None and self.separator != ",":
            mark = NAMES.get(self.separator, repr(self.separator))
            source.note(f"split the rows at {mark} (see ", source.option("separator"), ")")
        if count := scanner.n_comments + self._n_above:
            source.note(f"skipped {count:,} comment lines (see ", source.option("comments"), ")")
        if count := scanner.n_strays:
            source.note(f"kept {count:,} quotation marks that enclose no cell as text")
        if not marked:
            return
        # A row that was commented out has, behind its mark, an id or a category that others have.
        known = {cell for row in self.head for cell in row[:2]}
        twin = next((cell for cell in marked if cell.lstrip("#% ") in known - {""}), None)
        problem = Message(
            f"lines such as {(twin or marked[0])[:40]!r} start like comments, but have the shape ",
            Message("of rows", "" if twin else " and are read as data", ". Say which they are: "),
            Message(source.option("comments", True), " or ", source.option("comments", False), "."),
        )
        if twin:
            raise source.error(problem)
        source.warn(problem)

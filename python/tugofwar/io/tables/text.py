"""Tables in delimited text. The first lines give the layout, and pandas parses piece by piece."""

import io
import re
import warnings
from collections.abc import Collection, Iterator
from itertools import islice, takewhile
from statistics import mode
from typing import IO

import numpy as np
import pandas as pd

from ..._base.arguments import Flags
from ..._base.messages import Message
from ..input_file import QUOTED_CELL, InputFile, see
from . import layout
from .headers import MAX_TITLES, count_titles, is_short_header, note_titles
from .records import CLEARLY_MARKED, MARKED, SPACES, Record, Splitter
from .table import HEAD, Reader, too_many_cells

# The sizes are judgements. pandas hashes the text of a piece, which is slow once it outgrows the
# processor's cache, so a piece is bounded in rows as well as in cells.
PIECE, PIECE_ROWS, MIN_PIECE_ROWS = 4 * 10**6, 2**15, 100
MAX_LINE = 2**25  # the characters in a line, or in a cell of several lines
MAX_SAMPLE = 10**5  # the lines to read in search of the first rows
UNCERTAIN_ROW = 0.1  # what a line counts for, if it may be a comment or lie within a cell
MANY_MARKED_IDS = HEAD / 10  # with more among the first rows, ids such as hashtags are the rule
SEPARATOR_NAMES = {"\t": "tabs", SPACES: "spaces"}


class TextReader(Reader):
    def __init__(
        self, source: InputFile, names: Collection[str], text_columns: Collection[str] = ()
    ) -> None:
        """``names`` are columns that the user named, and ``text_columns`` those with free text."""
        super().__init__(source)
        options, self._piece_text, self._has_warned = source.format, "", False
        with source.parsing("a text table"), source.open_text() as file:
            lines = list(self._sample(file))
        rows, marked = self._split(lines, text_columns)
        n_titles = layout.header_place(rows, text_columns)
        if n_titles is None and options.skip_rows is None:
            is_spaced = self._splitter.separator == SPACES
            n_titles = count_titles([row.cells for row in rows], names, is_spaced)
            # R's header is one cell short, and so has just been counted as a title.
            may_head = 0 < n_titles < MAX_TITLES and options.header is not False
            if may_head and is_short_header(rows[n_titles - 1 :], names):
                n_titles -= 1
        leading = []
        if n_titles:
            note_titles(source, rows[n_titles - 1].last_line)
        elif not options.comments:
            leading = self._shape.leading_rows(marked, rows, names, options.header is not False)
        self._n_top_comments = len(marked) - len(leading)
        self.starts_with_mark, rows = bool(leading), leading + rows[n_titles:]
        if options.header is not False and is_short_header(rows, names):
            self.names, self.index = ["", *rows.pop(0).cells], [0]
            source.note("the header is one cell short, so the first column holds row names")
        self._first_records, self.head = rows, [row.cells for row in rows]

    def _read(self, file: IO[str], size: int = 0) -> str:
        """That many characters, and the rest of the line."""
        text, line = file.read(size) if size else "", file.readline(MAX_LINE)
        if "\0" in text or "\0" in line:  # pandas would end the cell there without a word
            raise self.source.not_text()
        if len(line) >= MAX_LINE:
            raise self.source.error(f"a line is over {MAX_LINE:,} characters long. Is it a table?")
        return text + line

    def _sample(self, file: IO[str]) -> Iterator[str]:
        """Lines enough for ``HEAD`` rows, or for a few rows if they are very long."""
        n_rows, size, n_quotes, start = 0.0, 0, 0, self.source.format.skip_rows or 0
        for line in islice(iter(lambda: self._read(file), ""), start, start + MAX_SAMPLE):
            yield line
            size, n_quotes = size + len(line), n_quotes + line.count('"')
            if line.strip() and not re.match(CLEARLY_MARKED, line):
                n_rows += UNCERTAIN_ROW if n_quotes % 2 or re.match(MARKED, line) else 1
            if n_rows >= HEAD or (size > MAX_LINE and n_rows > 2):
                return

    def _split(
        self, lines: list[str], text_columns: Collection[str]
    ) -> tuple[list[Record], list[Record]]:
        """Settles the separator and the comments. Gives the rows, and the marked lines on top."""
        options = self.source.format
        # A text may well start with #, so a table of texts has comments only if the user says so.
        has_comments = not text_columns if options.comments is None else options.comments
        n_tabs = mode([line.count("\t") for line in reversed(lines) if line.strip()] or [0])
        text, first_line, splits = "".join(lines), (options.skip_rows or 0) + 1, {}
        for mark in [options.separator] if options.separator else layout.SEPARATORS:
            records = Splitter(mark, n_tabs, has_comments).records(text, first_line)
            splits[mark] = [record for record in records if any(record.cells)]
        certain = {m: layout.certain_rows(r) if has_comments else r for m, r in splits.items()}
        separator = options.separator or layout.header_separator(splits, text_columns)
        separator = separator or layout.find_separator(certain, self.source.kind)
        self._splitter = Splitter(separator, n_tabs, has_comments)
        self._shape = layout.RowShape(certain[separator], separator)
        self._comment_mark = MARKED if has_comments else None
        if not has_comments:
            return splits[separator], []
        marked = list(takewhile(layout.is_marked, splits[separator]))
        rows = [
            row
            for row in splits[separator]
            if not layout.is_marked(row) or (not options.comments and self._shape.fits(row))
        ]
        n_marked_ids = sum(
            layout.is_marked(r) and not re.match(CLEARLY_MARKED, r.text) for r in rows
        )
        if n_marked_ids > MANY_MARKED_IDS:  # to judge each such line would only be slow
            self._comment_mark = CLEARLY_MARKED
        last_marked = marked[-1].first_line if marked else 0
        return [row for row in rows if row.first_line > last_marked], marked

    def pieces(
        self, skip_first: bool, texts: Collection[int], numbers: Collection[int]
    ) -> Iterator[pd.DataFrame]:
        source, width = self.source, len(self.names or self.head[0])
        # Beside a declared decimal mark the other one groups thousands, which pandas cannot know.
        as_text = [*texts, *(numbers if source.format.decimal else ()), width]
        first = self._first_records[0]
        first_row = first.last_line + 1 if skip_first else first.first_line
        with source.parsing("a text table"), source.open_text() as file:
            for text in self._standard_texts(file, skip_first, width):
                self._piece_text = text
                yield (piece := self._parse(text, first_row, width, as_text))
                first_row += len(piece)
        self._report()

    def _standard_texts(self, file: IO[str], skip_first: bool, width: int) -> Iterator[str]:
        """The table's text, in pieces of whole records that pandas reads as they were meant."""
        source, splitter, records = self.source, self._splitter, self._first_records
        n_rows = min(max(PIECE // width, MIN_PIECE_ROWS), PIECE_ROWS)
        size = min(n_rows * (sum(len(row.text) + 1 for row in records) // len(records)), MAX_LINE)
        # A marked first row is known to belong to the table, and must not be judged again.
        skips = skip_first or self.starts_with_mark
        lead = splitter.join(records[0].cells) + "\n" if skips and not skip_first else ""
        for _ in range(records[0].last_line if skips else records[0].first_line - 1):
            self._read(file)

        def is_comment(record: Record) -> bool:
            return bool(source.format.comments) or self._shape.is_comment(record)

        waiting, total = "", 0
        splitter.n_comments, splitter.n_strays = self._n_top_comments, 0
        while (block := self._read(file, max(size, len(waiting)))) or waiting or lead:
            source.limit_bytes(total := total + len(block))
            # A file that ends in an open quotation was cut short, but in TSV lone marks are common.
            ends_open = bool(waiting) and not block and splitter.is_one_record(waiting)
            if ends_open and splitter.separator != "\t":
                raise source.error("a quotation mark in the last row is never closed. Close it.")
            may_wait = bool(block) and len(waiting) < MAX_LINE
            text, waiting = splitter.standardize(
                waiting + block, self._comment_mark, is_comment, may_wait
            )
            if text := lead + text:
                yield text
            lead = ""

    def _parse(self, text: str, first_row: int, width: int, as_text: list[int]) -> pd.DataFrame:
        # The header has a spare column, so that pandas cannot drop a surplus cell unseen.
        separator = self._splitter.separator
        header = separator.join(map(str, range(width + 1))) + "\n"
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("error", pd.errors.ParserWarning)
                # Given the file itself, pandas would swallow a Ctrl-C that came during a read.
                piece = pd.read_csv(
                    io.StringIO(header + text),
                    sep=r"\s+" if separator == SPACES else separator,
                    dtype=dict.fromkeys(map(str, as_text), str),
                    index_col=False,
                    keep_default_na=False,
                    na_values=[""],
                    skip_blank_lines=False,
                    skipinitialspace=True,
                    low_memory=False,
                )
        except pd.errors.ParserWarning:  # pandas only warns if the long row is the first
            raise too_many_cells(self.source, first_row) from None
        except pd.errors.ParserError as error:
            if line := re.search(r"fields in line (\d+)", str(error)):  # line 1 is our header
                raise too_many_cells(self.source, first_row + int(line[1]) - 2) from None
            raise
        return piece.set_axis(range(width + 1), axis=1).set_axis(piece.index + first_row)

    def are_written(self, piece: pd.DataFrame) -> Flags:
        records = self._splitter.records(self._piece_text, 1)
        return np.array([bool(record.text.strip(" ")) for record in records], bool)

    def _report(self) -> None:
        source, splitter = self.source, self._splitter
        if source.format.separator is None and splitter.separator != ",":
            name = SEPARATOR_NAMES.get(splitter.separator, repr(splitter.separator))
            source.note(f"split the rows at {name}", see(source.option("separator")))
        if count := splitter.n_comments:
            source.note(f"skipped {count:,} comment lines", see(source.option("comments")))
        if count := splitter.n_strays:
            source.note(f"kept {count:,} quotation marks that enclose no cell as text")
        self._report_marked_rows()

    def take_first_row_as_data(self) -> None:
        first = self._first_records[0]
        if self._comment_mark and re.match(self._comment_mark, first.text):
            self._shape.is_comment(first)  # which records it among the marked rows
            self._report_marked_rows()

    def _report_marked_rows(self) -> None:
        if not (marked := self._shape.marked_cells):
            return
        # Behind its mark, a row that was commented out has an id or a category that others have.
        known = {cell for row in self.head for cell in row[:2] if cell}
        commented_out = next((cell for cell in marked if cell.lstrip("#% ") in known), None)
        problem = Message(
            f"lines such as {(commented_out or marked[0])[:QUOTED_CELL]!r} start like comments, "
            f"but have the shape of rows{'' if commented_out else ' and are read as data'}. ",
            Message("Say which they are: ", self.source.on_or_off("comments")),
        )
        if commented_out:
            raise self.source.error(problem)
        if not self._has_warned:
            self.source.warn(problem)
        self._has_warned = True

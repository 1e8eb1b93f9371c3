"""Splits delimited text into records, and rewrites those that pandas would misread.

CSV libraries apply one rule for quotation marks to a whole file, so that a stray mark swallows the
rows below it, and they drop either all lines that start with # or none. Here a quotation mark
encloses a cell only if it opens the cell and its partner ends it, and comments are judged singly.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

SPACES = " "  # the separator that stands for any run of spaces and tabs
MARKED = r"[ \t]*[#%]"  # the start of a line that may be a comment
CLEARLY_MARKED = r"[ \t]*[#%]+(?![^ \n])"  # the same, where the mark is no part of a word
QUOTED = r'"((?:[^"]++|"")*+)"'  # RFC 4180 doubles a quotation mark within a cell
ESCAPED = r'"((?:[^"\\]++|\\"?+)*+)"'  # R's write.table puts a backslash before it


class Record(NamedTuple):
    """One row of the file. It runs over several lines if a quoted cell does."""

    cells: list[str]
    text: str
    first_line: int = 0
    last_line: int = 0
    n_strays: int = 0  # the cells that start with a quotation mark that encloses nothing
    is_unclosed: bool = False  # whether the text ends before such a mark has any partner


class Splitter:
    def __init__(self, separator: str, n_tabs: int, allows_comments: bool) -> None:
        """``n_tabs`` is the usual number of tabs in a line of the file."""
        self.separator, self._n_tabs = separator, n_tabs
        self.n_comments = self.n_strays = 0  # as met by ``standardize``
        # Between spaces, a comment may also follow the cells of a line.
        self._has_trailing_comments = allows_comments and separator == SPACES
        self._marks = marks = " \t" if separator == SPACES else re.escape(separator)
        self._cell_end = rf"{'' if separator == SPACES else ' *+'}(?=[{marks}\n]|\Z)"
        styles = [ESCAPED, QUOTED] if separator == SPACES else [QUOTED, ESCAPED]
        self._styles = [(re.compile(style + self._cell_end), style is ESCAPED) for style in styles]
        self._bare = re.compile(rf"[^{marks}\n]*+")
        self._padding = re.compile(r"[ \t]*" if separator == SPACES else " *")

    def records(self, text: str, first_line: int) -> Iterator[Record]:
        start = 0
        while start < len(text):
            record = self._record(text, start)
            last_line = first_line + record.text.count("\n")
            yield record._replace(first_line=first_line, last_line=last_line)
            start, first_line = start + len(record.text) + 1, last_line + 1

    def _record(self, text: str, start: int) -> Record:
        line = _line(text, start)
        if '"' not in line and "# " not in line:
            is_spaced = self.separator == SPACES
            cells = re.findall(r"[^ \t]+", line) if is_spaced else line.split(self.separator)
            return Record([cell.strip() for cell in cells], line)
        record = self._quoted_record(text, start)
        # Many writers of TSV quote nothing. If each line has the tabs of a whole row, then two
        # quotation marks in different cells have only met by chance.
        lines = filter(None, record.text.split("\n"))
        spans_cells = self.separator == "\t" and (
            record.text != line or len(record.cells) <= line.count("\t")
        )
        if spans_cells and all(other.count("\t") == self._n_tabs for other in lines):
            parts = [self._quoted_record(cell, 0) for cell in line.split("\t")]
            n_strays = sum(part.n_strays for part in parts)
            return Record([part.cells[0] for part in parts], line, n_strays=n_strays)
        return record

    def _quoted_record(self, text: str, start: int) -> Record:
        cells, n_strays, is_unclosed, at = list[str](), 0, False, start
        while True:
            at += len(_matched(self._padding, text, at))
            if self._has_trailing_comments and cells and text.startswith("# ", at):
                at += len(_line(text, at))
            if self.separator == SPACES and text[at : at + 1] in ("\n", ""):
                break
            if not (quoted := self._quoted_cell(text, at)) and text.startswith('"', at):
                n_strays += 1
                is_unclosed |= not re.compile(QUOTED).match(text, at)
            cell, at = quoted or (bare := _matched(self._bare, text, at), at + len(bare))
            cells.append(cell.strip())
            if text[at : at + 1] in ("\n", ""):
                break
            at += 1
        return Record(cells, text[start:at], n_strays=n_strays, is_unclosed=is_unclosed)

    def _quoted_cell(self, text: str, at: int) -> tuple[str, int] | None:
        """The cell that starts here and the place where it ends, if quotation marks enclose it."""
        for style, is_escaped in self._styles:
            if match := style.match(text, at):
                return match[1].replace('\\"' if is_escaped else '""', '"'), match.end()
        # As in pandas, the cell `"Smith, J" jr` loses its marks and keeps its comma.
        match = re.compile(QUOTED).match(text, at)
        if match and self.separator != "\t" and "\n" not in match[1]:
            rest = _matched(self._bare, text, match.end())
            return match[1].replace('""', '"') + rest, match.end() + len(rest)
        return None

    def is_one_record(self, text: str) -> bool:
        return len(self._record(text, 0).text) >= len(text.rstrip())

    def join(self, cells: Iterable[str]) -> str:
        return self.separator.join('"' + cell.replace('"', '""') + '"' for cell in cells)

    def standardize(
        self, text: str, mark: str | None, is_comment: Callable[[Record], bool], may_wait: bool
    ) -> tuple[str, str]:
        """The text with its quotation marks as in RFC 4180, and with its comment lines emptied.

        ``is_comment`` judges the lines that start with the pattern ``mark``. With ``may_wait``, a
        record whose quotation may close in text to come is returned as it is, in second place.
        """
        if '"' not in text and "#" not in text and "%" not in text:
            return text, ""
        standard, parts, at = self._standard_records(text, mark), [], 0
        while True:
            parts.append(_matched(standard, text, at))
            if (at := at + len(parts[-1])) >= len(text):
                return "".join(parts), ""
            record, line = self._record(text, at), _line(text, at)
            if mark and re.match(mark, line) and is_comment(record._replace(text=line)):
                self.n_comments += 1
                record = Record([], line)
            elif record.is_unclosed and may_wait:
                return "".join(parts), text[at:]
            self.n_strays += record.n_strays
            parts.append(self.join(record.cells) + "\n")
            at += len(record.text) + 1

    def _standard_records(self, text: str, mark: str | None) -> re.Pattern[str]:
        """Matches a run of records that need no change, so that Python sees only the others."""
        # A quoted cell needs a closer look if it may be R's, or may span the cells of a TSV file.
        special = '"' + "\t\n" * (self.separator == "\t") + "\\\\" * ('\\"' in text)
        quoted = rf'(?<![^{self._marks}\n])"[^{special}]*+(?:""[^{special}]*+)*+"{self._cell_end}'
        bare = r'[^"\n#]++|(?<![ \t])#|#(?! )' if self._has_trailing_comments else r'[^"\n]++'
        # pandas keeps a quotation mark as text if the cell has begun with something else.
        inner = rf'(?<=[^{self._marks}\n ])"'
        if self.separator != SPACES:
            inner += rf'|(?<=[^{self._marks}\n ] )"'
        unmarked = f"(?!{mark})" if mark else ""
        return re.compile(rf"(?:{unmarked}(?:{bare}|{quoted}|{inner})*+\n)*+")


def _line(text: str, start: int) -> str:
    return text[start:] if (end := text.find("\n", start)) < 0 else text[start:end]


def _matched(pattern: re.Pattern[str], text: str, start: int) -> str:
    return match[0] if (match := pattern.match(text, start)) else ""

"""Labels files: which column holds the ids, and which the labels."""

from dataclasses import dataclass

import pandas as pd

from ..._base.messages import Argument, Message, warn
from ..ids import NodeIds, id_column, two_id_columns
from ..input_file import InputFile, listed
from ..names import IDS, LABELS, NAMELESS, bare_name, counts_rows, is_number, locate, words
from ..options import Columns
from ..tables.formats import open_table
from ..tables.headers import counting_header, find_header_of_ids
from ..tables.table import HEAD
from .content import CHECK, TOOL_FIELDS, Content, same_name


@dataclass
class GivenLabels:
    """Ids and labels, both indexed by their rows in the file."""

    source: InputFile
    ids: pd.Series
    labels: pd.Series
    header: str = ""  # the name of the column of ids
    others: pd.DataFrame | None = None  # its other columns, which may repeat the rows' content
    # Whether the ids are a labelling tool's own, or missing, so that only the content can tell.
    goes_by_content: bool = False


class LabelsFile:
    """It is read before the data, to help find the data's ids, and is joined to the data after."""

    def __init__(self, source: InputFile, columns: Columns) -> None:
        self.source, self._names = source, [columns.id_column, columns.label_column]
        self._table = table = open_table(source, self._names)
        self._cells = cells = table.cells().drop(columns=table.bookkeeping, errors="ignore")
        if cells.shape[1] < 2:
            raise source.error(
                "it needs two columns, id and label, but only one is filled. Rows without ids are "
                "numbered from 0. If it has two, see ",
                source.option("separator"),
            )
        # The data's reader needs a first guess at the column of ids. ``given`` decides later.
        first = {k: table.names[k] for k in cells} if table.has_header else cells.iloc[0].to_dict()
        named = [k for k, name in first.items() if not NAMELESS.fullmatch(name)]
        likely = [k for k in named if bare_name(first[k]) == "id"]
        likely += [k for k in named if bare_name(first[k]) != "label" and len(first) > 2]
        id_at = [*likely, *first][0]
        self.columns: list[str] = list(first.values())
        self.id_name: str = first[id_at]
        may_have_header = table.has_header is None and len(cells) > 1
        self.ids = set(cells[id_at].tolist()[int(may_have_header) :])

    @property
    def cells(self) -> set[str]:
        """All that it holds, since any column may turn out to be that of the ids."""
        return set(self._cells.to_numpy().ravel())

    @property
    def mark(self) -> str:
        """A text that changes whenever the cells do, so that a resumed job can notice."""
        return self._cells.to_csv(index=False)

    def given(
        self, ids: NodeIds, shared: Columns, data_has_columns: bool, content: Content | None = None
    ) -> GivenLabels:
        """``shared`` has the user's names that another file has, so that this one need not."""
        table, cells = self._table, self._cells
        id_name, label_name = self._names
        required_id = None if shared.id_column else id_name
        required_label = None if shared.label_column else label_name
        if table.has_header is None:
            self._check_first_row()
            names = [*self._names, CHECK, *map(str, content.frame if content else ())]
            vocabulary = [IDS, LABELS | {"id"}]
            cells = find_header_of_ids(table, cells, names, self._starts_with_data(ids), vocabulary)
            cells = cells.drop(columns=table.bookkeeping, errors="ignore")
        # The names of the columns decide first, and their cells settle what the names leave open.
        id_at = self._by_name(required_id, "id", shared.id_column, None)
        label_at = self._by_name(required_label, "label", shared.label_column, id_at)
        if label_at is None and len(table.reader.answers) == 1:
            label_at = table.reader.answers[0]
        if id_at == label_at and required_id is None:
            id_at = None
        if id_at is not None and required_id is None:
            id_at = self._behind_counter(cells, ids, id_at, label_at)
        others = [k for k in cells if k not in (id_at, label_at)]
        repeated = [k for k in others if self._repeats_content(k, cells, ids, content)]
        unexplained = [k for k in others if k not in repeated]
        # A file that repeats the content may have no ids. It has some if a column is left over.
        if id_at is None and (not repeated or len(unexplained) > (label_at is None)):
            id_at = self._likeliest_ids(cells, ids, unexplained)
            id_at = None if repeated and not ids.count(cells[id_at]) else id_at
        if label_at is None:
            columns = [k for k in unexplained if k != id_at] or [k for k in others if k != id_at]
            label_at = self._remaining(columns, data_has_columns)

        table.require([label_at], lists=True)
        self._check_label_column(label_at, content)
        rest = [k for k in cells if k not in (id_at, label_at) and table.is_plain(k)]
        rest = rest if table.has_header else []
        rest_cells = cells[rest].set_axis(table.unique_names(rest), axis=1)
        if id_at is None:
            no_ids = pd.Series("", cells.index, dtype=str)
            return GivenLabels(self.source, no_ids, cells[label_at], "", rest_cells, True)
        table.require([id_at])
        if cells.shape[1] > 2:
            self.source.note(
                f"took the ids from {table.title(id_at)}, and labels from {table.title(label_at)}"
            )
        self._refuse_misuse(cells, ids, id_at, label_at)
        if label_name is None:
            self._refuse_captions(cells, id_at, label_at, repeated)
        # doccano's export can be told only by its column called text or data, and its lists of
        # labels.
        is_export = bool(table.bookkeeping or table.reader.answers) or (
            not {"text", "data"}.isdisjoint(table.names)
            and cells[label_at].str.startswith("[").all()
        )
        return GivenLabels(
            self.source, cells[id_at], cells[label_at], table.names[id_at], rest_cells, is_export
        )

    def _repeats_content(
        self, column: int, cells: pd.DataFrame, ids: NodeIds, content: Content | None
    ) -> bool:
        name = self._table.names[column]
        if not self._table.has_header or content is None:
            return False
        is_tools_field = name in TOOL_FIELDS and not ids.count(cells[column])
        return is_tools_field or name == CHECK or same_name(name, content) is not None

    def _check_label_column(self, column: int, content: Content | None) -> None:
        """A column of the data that holds the same labels would give the answers away."""
        name = self._table.names[column]
        in_data = content and self._table.has_header and same_name(name, content)
        if content and in_data in content.shown and content.frame[in_data].nunique() > 1:
            raise self.source.error(
                f"its labels are in column {name!r}, and the data has such a column too, which "
                "would be used as a feature. Name it with ",
                listed("or", "label_column", "ignore"),
            )

    def _likeliest_ids(self, cells: pd.DataFrame, ids: NodeIds, columns: list[int]) -> int:
        table = self._table
        if cells.shape[1] == 2:  # the first, unless only the second is marked as ids
            marked = [k for k in columns if k in table.index]
            return (marked or [k for k in columns if self._is_named_id(k)] or columns)[0]
        if (id_at := id_column(table, cells[columns], ids)) is not None:
            return id_at
        return ([k for k in columns if k not in table.index] or columns)[0]

    def _is_named_id(self, column: int) -> bool:
        name = words(self._table.names[column])
        return bool(name & {"id", "node", "vertex"}) and name.isdisjoint(LABELS)

    def _behind_counter(
        self, cells: pd.DataFrame, ids: NodeIds, id_at: int, label_at: int | None
    ) -> int:
        """In a table from a database, id numbers the labels, and node_id names their rows."""
        table = self._table
        rivals = [k for k in cells if k not in (id_at, label_at) and self._is_named_id(k)]
        if cells.shape[1] == 2 or not rivals or not counts_rows(table.sample(id_at)):
            return id_at
        n_ids, rival = ids.count(cells[id_at]), max(rivals, key=lambda k: ids.count(cells[k]))
        if ids.count(cells[rival]) < max(n_ids, 1) or cells[rival].equals(cells[id_at]):
            return id_at
        if n_ids:
            raise two_id_columns(table, id_at, rival)
        return rival

    def _refuse_captions(
        self, cells: pd.DataFrame, id_at: int, label_at: int, repeated: list[int]
    ) -> None:
        """In Gephi's tables the column Label holds what each node is called, and no class."""
        table = self._table
        rivals = [k for k in cells if k not in (id_at, label_at) and words(table.names[k]) & LABELS]
        rivals = [k for k in rivals if k not in repeated]
        if rivals and cells[label_at].is_unique and not cells[rivals[0]].is_unique:
            raise self.source.error(
                f"no two cells of {table.title(label_at)} are alike, so the labels may be in "
                f"{table.title(rivals[0])}. Say which: ",
                listed(
                    "or", *(Argument("label_column", table.names[k]) for k in (rivals[0], label_at))
                ),
            )

    def _check_first_row(self) -> None:
        first, labels = self._cells.iloc[0].tolist(), self._cells.iloc[1:HEAD, 1]
        if first == ["0", "1"] and any(labels) and not any(map(is_number, labels)):
            raise counting_header(self.source)

    def _starts_with_data(self, ids: NodeIds) -> bool:
        """Whether the first row holds an id, or a label that comes again."""
        left, right = (self._cells.iloc[:, k] for k in (0, 1))
        if bare_name(left.iloc[0]) in IDS:  # in "index,0", pandas' name 0 may be a class too
            return bool(ids.count(left.iloc[:1]))
        return bool(
            ids.count(left.iloc[:1])
            or (right.iloc[0] and (right.iloc[1:] == right.iloc[0]).any())
            or (ids.count(right.iloc[:1]) and not ids.count(left))  # the columns are swapped
        )

    def _by_name(
        self, required: str | None, usual: str, shared: str | None, taken: int | None
    ) -> int | None:
        """The column with the ``required`` name, or else with the ``usual`` or ``shared`` one."""
        table = self._table
        if required is not None:
            if (place := table.find(required, f"{usual}_column")) not in self._cells:
                raise self.source.error(f"{table.title(place)} is empty. Choose another.")
            return place
        places = [k for k in self._cells if bare_name(table.names[k]) == usual]
        if shared is not None and table.has_header:
            places += locate(table.names, shared)
        return next((k for k in places if k != taken), None)

    def _remaining(self, columns: list[int], data_has_columns: bool) -> int:
        table = self._table
        if len(plain := [k for k in columns if k not in table.index] or columns) == 1:
            return plain[0]
        cure = Message("Name the labels' with ", Argument("label_column"))
        if data_has_columns and not table.has_header:  # a number would mean a column of the data
            cure = Message("Give it a header that calls two of them id and label.")
        raise self.source.error(f"it has the columns {table.listing}. ", cure)

    def _refuse_misuse(self, cells: pd.DataFrame, ids: NodeIds, id_at: int, label_at: int) -> None:
        table = self._table
        if any((cells[k] == "predicted").any() for k in locate(table.names, "status")):
            if len(cells) > len(ids) / 2:  # a judgement: nobody has checked most of the rows
                raise self.source.error(
                    "it is an earlier result, so its guesses would count as given labels. Keep "
                    "only the rows that you have checked, and delete the column 'status'."
                )
            warn(
                f"{self.source.path} is an earlier result, and its predicted labels now count as "
                "given. Keep only the rows that you have checked."
            )
        names, labels = (cells[k].iloc[:HEAD] for k in (id_at, label_at))
        if not ids.count(names) and ids.count(labels) == labels.nunique() > 0:
            raise self.source.error(
                f"the ids seem to be in column {label_at + 1}. Swap the columns, or put the "
                "header label,id above them."
            )

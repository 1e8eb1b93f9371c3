"""The labelling loop as an object."""

import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from .._base import arguments
from .._base.arguments import Seed
from .._base.atomic import permissions_of
from .._base.docstrings import documented, public
from .._base.messages import warn
from .._base.runtime import Runtime
from ..audit.audit import Audit
from ..features.part import Resources
from ..features.request import Request, scaling_for, several
from ..features.tables.conventions import Conventions
from ..graph.ids import as_list
from ..io.targets import check_targets
from ..jobs.settings import RunSettings
from ..methods.problem import BLANK
from ..storage import models
from ..storage.sessions import Answer, SessionFile, Step, new_key
from ..tasks.data import GraphOptions
from .annotators import as_annotator, disagreements_table, history_table
from .answers import as_answer, as_label
from .exporting import export
from .open_session import OpenSession
from .options import as_mark, as_stored, is_file, job_of


@public
@documented
class Session:
    """Labels, and the default's guesses for all other rows, kept in one file.

    Each change is on disk before its call returns, and several processes may share the file. It
    warns if the files that the session was made from have changed.

    Parameters
    ----------
    path : str or path-like
        A file that :meth:`create` or ``tugofwar review`` made.
    annotator : str or None
        Who labels through this object. None is the name under which you are logged in.

    Examples
    --------
    >>> session = Session.create("work.tow", [[0], [1], [8], [9]], n_neighbors=1)
    >>> session.label({0: "low", 3: "high"})
    >>> Session("work.tow").table().label.tolist()
    ['low', 'low', 'high', 'high']
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        annotator: str | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self._annotator = as_annotator(annotator)
        self._open = OpenSession(SessionFile(path), Runtime(n_jobs, progress))
        self._step_keys = set[str]()  # The steps that this object wrote, which undo takes first.
        if self._open.source_warning:
            warn(self._open.source_warning)

    @classmethod
    @documented
    def create(
        cls,
        path: str | os.PathLike[str],
        data: Any,
        *,
        graph: Any = None,
        id_column: Any = None,
        label_column: Any = None,
        multi_label: bool | str = False,
        classes: Sequence[Any] | Mapping[Any, Any] | None = None,
        guess_column: Any = None,
        guess_confidence_column: Any = None,
        text_column: Any = None,
        image_column: Any = None,
        encoder: str | os.PathLike[str] | Sequence[str] | None = None,
        prefix: str | None = None,
        kinds: Mapping[Hashable, str] | None = None,
        n_neighbors: int | None = None,
        metric: str | None = None,
        annotator: str | None = None,
        seed: Seed = 0,
        device: str = "auto",
        cache: bool = True,
        n_jobs: int | None = None,
        progress: bool = False,
        **options: Any,
    ) -> Self:
        """Encodes the data, builds its graph, and stores both in a new file.

        Parameters
        ----------
        path : str or path-like
            The file to make. One that exists is refused.
        data : table, texts, graph, path-like or None
            Anything that :meth:`AutoClassifier.fit` or :class:`Encoder` takes, or a file or
            folder that ``tugofwar label`` does. Ids are a frame's index, a graph's or a file's
            ids, or else positions. A file's ids are integers if all of them read as such.
        graph : graph, path-like or None
            Links between the rows. An edge list alone goes here, with None as ``data``.
        id_column : column name or None
            Of a frame or a file.
        label_column : column name or None
            The labels to start from.
        multi_label : bool or str
            Whether a row may have several labels. They come as a list, or in one text with ";"
            between them. To have another mark between them, give it in place of True.
        classes : list, mapping or None
            The names of the classes, or a description for each name. Texts are compared with
            them, so every row has a guess from the start. For other data they only declare classes.
        guess_column : column name, list of them, or None
            Labels that may be wrong, as from a language model. They never count as given.
        guess_confidence_column : column name, list of them, or None
            How sure those are, in the same order.
        text_column : column name, list of them, or None
            As in :class:`Encoder`.
        image_column : column name or None
            As in :class:`Encoder`.
        encoder : str, path-like, list of them, or None
            As in :class:`Encoder`. Texts and mixed frames in memory are encoded by their look.
        prefix : str or None
            As in :class:`Encoder`.
        kinds : mapping or None
            As in :class:`Encoder`.
        n_neighbors : int or None
            How many nearest rows each row is joined to. None is 10.
        metric : {"euclidean", "cosine"} or None
            The distance between rows. None is "euclidean".
        annotator : str or None
            As in :class:`Session`.
        device : str
            Where an encoder runs.
        cache : bool
            Whether to keep an encoder's embeddings in the user's cache folder.
        **options : dict
            For files, the other flags by which ``tugofwar label`` reads them, such as
            ``labels="known.csv"``, ``ignore="notes"`` or ``header=False``. Data in memory takes
            ``ignore``, ``standardize``, ``keep_spellings`` and ``directed``.

        Returns
        -------
        Session

        Examples
        --------
        >>> texts = ["red rose", "red roses", "blue sky", "blue skies"]
        >>> len(Session.create("work.tow", texts, encoder="tfidf").table())
        4
        """
        # Opening a session needs no reader of files, so these are imported only here.
        from .creating import encode_rows, from_files, from_memory
        from .reading import MemoryColumns, read_memory

        SessionFile.check_free(path)
        seed, mark = arguments.seed("seed", seed), as_mark(multi_label)
        annotator = as_annotator(annotator)
        arguments.choice("metric", metric, ["euclidean", "cosine", None])
        if options.get("directed") is not None:
            options["directed"] = bool(arguments.flag("directed", options["directed"]))
        named = {"text_column": text_column, "image_column": image_column, "kinds": kinds}
        named |= {"id_column": id_column, "label_column": label_column}
        named |= {"guess_column": guess_column, "guess_confidence_column": guess_confidence_column}
        neighbors: dict[str, Any] = {"n_neighbors": n_neighbors, "metric": metric}
        named |= neighbors | {"encoder": encoder, "prefix": prefix}
        if data is None or is_file(data, graph):
            run = RunSettings(
                seed=seed, n_jobs=n_jobs, progress=progress, device=device, cache=cache
            )
            draft = from_files(
                job_of(data, graph, run, options | named | {"classes": classes}), mark
            )
        elif unknown := options.keys() - {"ignore", "standardize", "keep_spellings", "directed"}:
            raise TypeError(f"there is no option {min(unknown)!r} for data in memory.")
        else:
            request = Request.of(encoder, text_column, image_column, prefix)
            if not request.table:
                request = replace(request, scaling=scaling_for(options.get("standardize")))
            roles = MemoryColumns(
                id_column,
                label_column,
                several(options.get("ignore")),
                several(guess_column),
                several(guess_confidence_column),
                options.get("keep_spellings", False),
            )
            resources = Resources(Runtime(n_jobs, progress), device, cache)
            neighbors = {name: value for name, value in neighbors.items() if value is not None}
            graph_options = GraphOptions(**neighbors, seed=seed, runtime=resources.runtime)
            rows = read_memory(data, graph, roles, mark, options.get("directed"), n_jobs)
            rows.kinds = Conventions.of(kinds).kinds
            encoded = encode_rows(rows, request, resources, graph_options)
            settings = as_stored(options | named | {"seed": seed})
            draft = from_memory(rows, encoded, classes, settings, mark, resources)
        draft.write(path, annotator)
        return cls(path, annotator=annotator, n_jobs=n_jobs, progress=progress)

    @documented
    def add(
        self,
        data: Any,
        *,
        graph: Any = None,
        edited: str | Mapping[Any, str] | None = None,
        overrule: bool = False,
        device: str = "auto",
        cache: bool = True,
        **options: Any,
    ) -> list[Any]:
        """Adds the rows that the session does not have yet. It takes all of them or none.

        A row is known by its id. If the session's ids only count its rows, a row is known by its
        content, and new rows are numbered on. An add cannot be undone.

        Parameters
        ----------
        data : table, texts, graph, path-like or None
            Rows with the same columns, in any form that :meth:`create` takes. The columns of ids,
            labels and guesses are those that were named then.
        graph : graph, path-like or None
            In a session on a network, more links. They may join new nodes and old ones.
        edited : {"keep", "replace", "relabel"}, mapping or None
            What to do with a row whose id is known and whose content has changed: keep the old
            content, take the new and keep the label, or take the new and drop the label. A mapping
            decides by id. With None, such rows are shown in an error.
        overrule : bool
            Whether a label in the data corrects another that the row has in the session.
        device : str
            Where an encoder runs.
        cache : bool
            Whether to keep an encoder's embeddings in the user's cache folder.
        **options : dict
            How to read the data, where that has changed, such as ``label_column="y"``.

        Returns
        -------
        list
            The ids of the new rows.

        Examples
        --------
        >>> Session.create("work.tow", [[0], [1], [9]]).add([[9], [8]])
        [3]
        """
        from .adding import add
        from .rereading import read_again

        session = self._work
        rows = read_again(session, data, graph, options)
        resources = Resources(session.runtime, device, cache)
        as_spelt = options.get("keep_spellings", session.keeps_spellings)
        return add(
            session, rows, self._annotator, resources, edited, as_spelt, overrule
        ).ids.tolist()

    @documented
    def reencode(
        self, data: Any = None, *, device: str = "auto", cache: bool = True, **options: Any
    ) -> None:
        """Changes the encoder, the columns or the graph. Every label, skip and step stays.

        Parameters
        ----------
        data : table, texts, path-like or None
            Every row of the session again, with the columns to use. It is needed for columns that
            the session does not keep, such as embeddings. Rows are found by their ids, or by the
            columns that the session has too, or else by their order.
        device : str
            Where an encoder runs.
        cache : bool
            Whether to keep an encoder's embeddings in the user's cache folder.
        **options : dict
            ``encoder``, ``text_column``, ``image_column``, ``ignore``, ``kinds``, ``prefix``,
            ``standardize``, ``n_neighbors`` and ``metric``, as in :meth:`create`. Without ``data``,
            those that you leave out stay as they are. With it, only the last two do, and the
            columns that were ignored at first. ``ignore=[]`` uses every column.

        Examples
        --------
        >>> session = Session.create("work.tow", [[0], [1], [8], [9]], n_neighbors=1)
        >>> session.label({0: "low", 3: "high"})
        >>> session.reencode([[0], [8], [1], [9]])
        >>> session.table().label.tolist()
        ['low', 'high', 'low', 'high']
        """
        from .reencoding import OPTIONS, read_for_reencoding, reencode

        session = self._work
        if data is None and (unknown := options.keys() - {*OPTIONS}):
            raise TypeError(f"there is no option {min(unknown)!r} without data.")
        rows = None if data is None else read_for_reencoding(session, data, options)
        options = {name: value for name, value in options.items() if name in OPTIONS}
        reencode(session, rows, options, self._annotator, Resources(session.runtime, device, cache))

    @documented
    def suggest(self, n: int = 10) -> list[Any]:
        """The rows that are most worth labelling next. None of them is labelled or skipped.

        The first ones are typical rows of the data's clusters, which need no labels. After
        :meth:`prove` they are the rows that the proof needs, and none once it is done. Rows that
        another annotator was offered in the last half hour are left to them, while others are open.

        Parameters
        ----------
        n : int
            How many to give, if so many are left.

        Returns
        -------
        list
            Their ids, the best first.

        Examples
        --------
        >>> sorted(Session.create("work.tow", [[0], [1], [9]]).suggest(5))
        [0, 1, 2]
        """
        answers = (session := self._work).answers()
        rows = session.suggest(arguments.count("n", n, least=0), answers, self._annotator)
        if not rows.size and (record := session.proof.record(answers)) and record.state.blockage:
            warn(record.state.blockage)
        return session.ids[rows].tolist()

    @documented
    def label(self, labels: Mapping[Any, Any] | pd.Series, *, keep_spellings: bool = False) -> None:
        """Gives or corrects labels, as one step. If any is refused, none is taken.

        Parameters
        ----------
        labels : mapping or Series
            A class for each id: text or an integer, and it may be new. None takes a label away.
            With ``multi_label`` it is a list of all the row's labels, which may be empty.
        keep_spellings : bool
            Whether to take a new class that differs from another only in case or punctuation.
            Otherwise it is refused as a slip.

        Examples
        --------
        >>> session = Session.create("work.tow", [[0], [1], [9]])
        >>> session.label({2: "far"})
        >>> session.table().status.tolist()
        ['predicted', 'predicted', 'given']
        """
        if not isinstance(labels, Mapping | pd.Series):
            raise arguments.refusal("labels", type(labels), "a mapping from ids to classes")
        session, pairs = self._work, list(labels.items())
        rows = session.lookup.rows(name for name, _ in pairs)
        values = [as_answer(value, name, session.mark) for name, value in pairs]
        answers = list(zip(rows, values, strict=True))
        if not keep_spellings:
            session.refuse_respellings(answers)
        self._write("label", answers)

    @documented
    def accept(self, ids: Iterable[Hashable] | Hashable) -> None:
        """Takes these rows' predicted labels as given, in one step.

        The labels no longer change. As nobody has checked them, they do not teach the model or
        measure its accuracy, and a proof audits them as it does guesses.

        Parameters
        ----------
        ids : list of ids, or one id
            The rows. Those that have a given label keep it.

        Examples
        --------
        >>> session = Session.create("work.tow", [[0], [1], [8], [9]], n_neighbors=1)
        >>> session.label({0: "low", 3: "high"})
        >>> session.accept([1])
        >>> session.table().status.tolist()
        ['given', 'given', 'predicted', 'given']
        """
        answers = (session := self._work).answers()
        rows = np.unique(np.array(session.lookup.rows(as_list(ids)), np.intp))
        rows = rows[answers.given[rows] == BLANK]
        guesses = session.guesses(answers, session.fit(answers)).labels
        if (blank := rows[guesses.numbers[rows] == BLANK]).size:
            raise ValueError(
                f"the row {session.ids.item(blank[0])!r} has no predicted label, so nothing was "
                "accepted. Label it, or leave it out."
            )
        self._write(
            "accept", [*zip(rows.tolist(), guesses.named(rows, answers.names), strict=True)]
        )

    @documented
    def rename(self, old: str | int, new: str | int, *, keep_spellings: bool = False) -> None:
        """Renames a class, or merges it into another, in one step.

        Parameters
        ----------
        old : str or int
            The class.
        new : str or int
            Its new name. If that is a class already, the two are merged.
        keep_spellings : bool
            As in :meth:`label`.

        Examples
        --------
        >>> session = Session.create("work.tow", [[0], [1], [8], [9]], n_neighbors=1)
        >>> session.label({0: "low", 3: "high"})
        >>> session.rename("low", "small")
        >>> session.table().label.tolist()
        ['small', 'small', 'high', 'high']
        """
        step = (session := self._work).renaming(new_key(), old, new)
        if not keep_spellings:
            renamed = [(session.ids.size, as_label(new, old))]
            session.refuse_respellings([*renamed], session.answers().number_of(old))
        if str(old) != str(new):
            session.file.write([step._replace(annotator=self._annotator)])
            self._step_keys.add(step.key)

    @documented
    def skip(self, ids: Iterable[Hashable] | Hashable) -> None:
        """Keeps rows from being suggested. They still get a guess, and may still be labelled.

        Parameters
        ----------
        ids : list of ids, or one id
            The rows.

        Examples
        --------
        >>> session = Session.create("work.tow", [[0], [1], [9]])
        >>> session.skip([0, 2])
        >>> session.suggest()
        [1]
        """
        self._write("skip", [(row, None) for row in self._work.lookup.rows(as_list(ids))])

    @documented
    def undo(self) -> list[Any]:
        """Takes back this object's last step, or with none left the annotator's last in the file.

        A step is a call of ``label``, ``skip``, ``accept`` or ``rename``.

        Returns
        -------
        list
            The ids of that step. It is empty if there was nothing to undo.

        Examples
        --------
        >>> Session.create("work.tow", [[0], [1], [9]]).label({2: "far"})
        >>> Session("work.tow").undo()
        [2]
        """
        step = self._work.undo(self._step_keys, self._annotator)
        return self._work.ids[[row for row, _ in step.answers]].tolist() if step else []

    @documented
    def history(self) -> pd.DataFrame:
        """Every step so far, the oldest first, with a line for each of its rows.

        Returns
        -------
        DataFrame
            ``time`` in UTC, ``annotator``, ``action``, ``id`` and ``label``. The actions are
            "import", "label", "skip", "accept", "relabel", "rename", "undo", "add", "edit" and
            "encode". Steps that an earlier release recorded have no time and no annotator.

        Examples
        --------
        >>> session = Session.create("work.tow", [[0], [1], [9]], annotator="a")
        >>> session.label({2: "far"})
        >>> session.history().drop(columns="time").values.tolist()
        [['a', 'label', 2, 'far']]
        """
        return history_table((session := self._work).steps(), session.ids)

    @documented
    def disagreements(self) -> pd.DataFrame:
        """The rows to which annotators have given different labels. The latest one counts.

        Returns
        -------
        DataFrame
            ``id``, ``annotator``, ``label`` and ``time``, with a line for each person's last label.

        Examples
        --------
        >>> Session.create("work.tow", [[0], [1], [9]], annotator="a").label({2: "far"})
        >>> Session("work.tow", annotator="b").label({2: "near"})
        >>> Session("work.tow").disagreements().drop(columns="time").values.tolist()
        [[2, 'a', 'far'], [2, 'b', 'near']]
        """
        return disagreements_table((session := self._work).disagreements(), session.ids)

    @documented
    def table(self) -> pd.DataFrame:
        """Every row's label, by the labels so far.

        Returns
        -------
        DataFrame
            ``id``, ``label``, ``confidence``, ``status`` and ``novelty``, in the order of the
            rows. A row that no label reaches has the label None and the status "unreachable".
            With ``multi_label``, each label is a list, and each class has a column of chances.

        Examples
        --------
        >>> Session.create("work.tow", [[0], [1], [9]]).table().columns.tolist()
        ['id', 'label', 'confidence', 'status', 'novelty']
        """
        answers = (session := self._work).answers()
        fit = None if session.proof.covers_all(answers) else session.fit(answers)
        if fit and (finding := fit.near_chance):
            warn(finding)
        return session.table()

    @documented
    def export(self, path: str | os.PathLike[str], *, min_confidence: float = 0.0) -> int:
        """Writes the rows that have a label, given or predicted, together with their content.

        Parameters
        ----------
        path : str or path-like
            A .csv, .tsv, .xlsx, .parquet or .jsonl file. An earlier export is replaced.
        min_confidence : float
            Leaves out the rows that are less sure. With 1, only given labels are written.

        Returns
        -------
        int
            How many rows were written.

        Examples
        --------
        >>> session = Session.create("work.tow", [[0], [1], [9]])
        >>> session.label({0: "near", 2: "far"})
        >>> session.export("labelled.jsonl", min_confidence=1)
        2
        """
        return export(self._work, Path(path), min_confidence)

    @documented
    def prove(self, accuracy: float | None = 0.95, *, alpha: float | None = None) -> None:
        """Sets out to prove a share of all labels right. Label what :meth:`suggest` then gives.

        Your labels teach the model for as long as that pays. Then its labels are frozen, and
        :meth:`table` changes only by your answers. The target is kept in the file. Rows that are
        added after that are no part of the proof, until you call this again and so begin a new one.

        Parameters
        ----------
        accuracy : float or None
            The share. It may be changed at any time. None pauses the proof, and lets the labels
            follow the model again until you go on.
        alpha : float or None
            The chance of a false proof. None is 0.05, or what this session has used before.

        Examples
        --------
        >>> session = Session.create("work.tow", [[0], [1], [8], [9]], n_neighbors=1)
        >>> session.prove(0.75)
        >>> while not session.proven:
        ...     session.label({row: "low" if row < 2 else "high" for row in session.suggest(3)})
        >>> session.table().label.tolist()
        ['low', 'low', 'high', 'high']
        """
        self._work.set_target(accuracy, alpha)

    @property
    def proven(self) -> bool:
        """Whether the target of :meth:`prove` holds for :meth:`table` as it is now."""
        return (session := self._work).proof.is_proven(session.answers())

    @documented
    def audit(self) -> Audit:
        """A copy of the proof as it stands, for its bound, classes, report and record.

        Returns
        -------
        Audit
            Answers that you give to it do not reach the session.

        Examples
        --------
        >>> session = Session.create("work.tow", [[0], [1], [8], [9]], n_neighbors=1)
        >>> session.prove(0.75)
        >>> session.label({0: "low", 3: "high"})
        >>> session.audit().lower_bound
        0.5
        """
        return self._work.audit()

    @documented
    def save_model(self, path: str | os.PathLike[str]) -> None:
        """Writes the model of the labels so far, for :func:`load` and ``tugofwar predict``.

        Parameters
        ----------
        path : str or path-like
            The file to write or replace.

        Examples
        --------
        >>> import tugofwar as tow
        >>> session = Session.create("work.tow", [[0], [1], [8], [9]], n_neighbors=1)
        >>> session.label({0: "low", 3: "high"})
        >>> session.save_model("m.tow")
        >>> tow.load("m.tow").predict([[7]]).tolist()
        ['high']
        """
        session = self._work
        inputs = session.sources.all_inputs(session.file.path)
        check_targets([(Path(path), ())], [session.file.path, *inputs])
        models.save(session.model(), path, permissions_of([session.file.path]))

    def _write(self, kind: str, answers: list[tuple[int, Answer]]) -> None:
        if answers:
            self._open.file.write(
                [Step(key := new_key(), kind, answers, annotator=self._annotator)]
            )
            self._step_keys.add(key)

    @property
    def _work(self) -> OpenSession:
        """With the rows that any process has added so far."""
        self._open = self._open.current()
        return self._open

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), annotator=self._annotator), (str(self._open.file.path),)

    def __repr__(self) -> str:
        n_labels = (session := self._work).answers().n_labels
        return f"<Session {session.file.name}: {n_labels:,} of {session.ids.size:,} rows labelled>"

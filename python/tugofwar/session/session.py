"""The labelling loop as an object."""

import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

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
from ..graph.ids import Lookup, as_list
from ..io.targets import check_targets
from ..jobs.settings import RunSettings
from ..storage import models
from ..storage.sessions import Label, SessionFile, Step, new_key
from ..tasks.data import GraphOptions
from .history import as_label
from .open_session import OpenSession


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

    Examples
    --------
    >>> session = Session.create("work.tow", [[0], [1], [8], [9]], n_neighbors=1)
    >>> session.label({0: "low", 3: "high"})
    >>> Session("work.tow").table().label.tolist()
    ['low', 'low', 'high', 'high']
    """

    def __init__(
        self, path: str | os.PathLike[str], *, n_jobs: int | None = None, progress: bool = False
    ) -> None:
        self._work = OpenSession(SessionFile(path), Runtime(n_jobs, progress))
        self._step_keys = set[str]()  # The steps that this object wrote, which undo takes first.
        if self._work.source_warning:
            warn(self._work.source_warning)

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
        from .creating import MemoryColumns, from_files, from_memory, job_of

        SessionFile.check_free(path)
        seed = arguments.seed("seed", seed)
        arguments.choice("metric", metric, ["euclidean", "cosine", None])
        if options.get("directed") is not None:
            options["directed"] = bool(arguments.flag("directed", options["directed"]))
        columns = {"text_column": text_column, "image_column": image_column}
        neighbors: dict[str, Any] = {"n_neighbors": n_neighbors, "metric": metric}
        if data is None or any(isinstance(part, str | os.PathLike) for part in (data, graph)):
            options |= columns | neighbors | {"id_column": id_column, "label_column": label_column}
            options |= {"encoder": encoder, "prefix": prefix, "kinds": kinds, "classes": classes}
            options |= {"guess_column": guess_column}
            options |= {"guess_confidence_column": guess_confidence_column}
            run = RunSettings(
                seed=seed, n_jobs=n_jobs, progress=progress, device=device, cache=cache
            )
            draft = from_files(job_of(data, graph, run, options))
        elif unknown := options.keys() - {"ignore", "standardize", "keep_spellings", "directed"}:
            raise TypeError(f"Session.create has no option {min(unknown)!r} for data in memory.")
        else:
            neighbors = {name: value for name, value in neighbors.items() if value is not None}
            request = Request.of(encoder, text_column, image_column, prefix)
            if not request.table:
                request = replace(request, scaling=scaling_for(options.get("standardize")))
            ignore, as_spelt = several(options.get("ignore")), options.get("keep_spellings", False)
            roles = MemoryColumns(
                id_column,
                label_column,
                ignore,
                kinds,
                as_spelt,
                several(guess_column),
                several(guess_confidence_column),
            )
            resources = Resources(Runtime(n_jobs, progress), device, cache)
            graph_options = GraphOptions(**neighbors, seed=seed, runtime=resources.runtime)
            directed = options.get("directed")
            draft = from_memory(
                data, graph, request, resources, graph_options, roles, directed, classes
            )
        draft.write(path)
        return cls(path, n_jobs=n_jobs, progress=progress)

    @documented
    def suggest(self, n: int = 10) -> list[Any]:
        """The rows that are most worth labelling next. None of them is labelled or skipped.

        The first ones are typical rows of the data's clusters, which need no labels. After
        :meth:`prove` they are the rows that the proof needs, and none once it is done.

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
        session, answers = self._work, self._work.answers()
        rows = session.suggest(arguments.count("n", n, least=0), answers)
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
        pairs = list(labels.items())
        rows, values = (
            self._lookup.rows(name for name, _ in pairs),
            [as_label(v, k) for k, v in pairs],
        )
        answers = list(zip(rows, values, strict=True))
        if not keep_spellings:
            self._work.refuse_respellings(answers)
        self._add("label", answers)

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
        self._add("skip", [(row, None) for row in self._lookup.rows(as_list(ids))])

    @documented
    def undo(self) -> list[Any]:
        """Takes back this object's last ``label`` or ``skip``, or with none left the file's last.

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
        step = self._work.undo(self._step_keys)
        return [self._work.ids.item(row) for row, _ in step.answers] if step else []

    @documented
    def table(self) -> pd.DataFrame:
        """Every row's label, by the labels so far.

        Returns
        -------
        DataFrame
            ``id``, ``label``, ``confidence``, ``status`` and ``novelty``, in the order of the
            rows. A row that no label reaches has the label None and the status "unreachable".

        Examples
        --------
        >>> Session.create("work.tow", [[0], [1], [9]]).table().columns.tolist()
        ['id', 'label', 'confidence', 'status', 'novelty']
        """
        session, answers = self._work, self._work.answers()
        fit = None if session.proof.is_frozen(answers) else session.fit(answers)
        if fit and (finding := fit.near_chance):
            warn(finding)
        return session.table()

    @documented
    def prove(self, accuracy: float | None = 0.95, *, alpha: float | None = None) -> None:
        """Sets out to prove a share of all labels right. Label what :meth:`suggest` then gives.

        Your labels teach the model for as long as that pays. Then its labels are frozen, and
        :meth:`table` changes only by your answers. The target is kept in the file.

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
        self._work.proof.set_target(accuracy, alpha)

    @property
    def proven(self) -> bool:
        """Whether the target of :meth:`prove` holds for :meth:`table` as it is now."""
        return self._work.proof.is_proven(self._work.answers())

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
        check_targets([(Path(path), ())], [session.file.path, *map(Path, session.sources.inputs)])
        models.save(session.model(), path, permissions_of([session.file.path]))

    def _add(self, kind: str, answers: list[tuple[int, Label | None]]) -> None:
        if answers:
            self._work.file.write([Step(key := new_key(), kind, answers)])
            self._step_keys.add(key)

    @cached_property
    def _lookup(self) -> Lookup:
        return Lookup(self._work.ids)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self._work.file.path),)

    def __repr__(self) -> str:
        session, n_labels = self._work, self._work.answers().n_labels
        return f"<Session {session.file.name}: {n_labels:,} of {session.ids.size:,} rows labelled>"

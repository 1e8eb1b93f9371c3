"""``label`` on a folder of edges."""

import shutil
import time
from dataclasses import asdict
from functools import partial
from importlib import metadata
from pathlib import Path

import numpy as np
import pandas as pd

from ..._base import arguments
from ..._base.messages import Argument, Message, warn, warn_unconverged
from ..._base.runtime import Runtime
from ...io.options import Columns
from ...jobs.methods import method_name
from ...jobs.settings import LabelJob, no_effect
from ...methods import registry
from ..folder import Folder, content_digests, described, digest, output_folder, take_over
from ..labels import WantedLabels
from ..pools import Pool, pool_at
from ..result import Proof, ShardsResult, Tally
from ..shards import Shard, list_shards
from . import cells, state, team
from .numbering import Numbering
from .partition import Plan, partition
from .reading import EdgeColumns
from .results import BOUNDS, Writer
from .share import Share
from .solver import solve
from .state import Equation

WORK = "_work"
MAX_PARTS = 4096


def label_edges(job: LabelJob, scheduler: str | None, n_parts: int | None) -> ShardsResult:
    began, notes = time.perf_counter(), list[str]()
    assert job.data.edges is not None
    _check(job, n_parts)
    shards, wanted = list_shards(job.data.edges), WantedLabels(job, notes)
    columns = EdgeColumns.of(shards, job.data.edge_options, job.data.keep_spellings, notes)
    marks = digest(own.mark for own in wanted.files)
    run = described(
        shards,
        job.data,
        job.method,
        labels=marks,
        seed=job.run.seed,
        parts=n_parts,
        blank=job.labels.blank or None,
        overrule=job.labels.overrule or None,
    )
    with (
        output_folder(job.outputs.output, job.data.edges, shards, job.labels.labels) as folder,
        pool_at(scheduler, [shards[0].path, folder.lease], job.run.progress) as pool,
    ):
        is_resumed = folder.has_record(run, digests := content_digests(pool, shards))
        take_over(folder)
        if is_resumed and (summary := folder.path / "_proof").exists():
            proof = Proof(**state.load(summary))
            parts = [folder.part(own) for own in range(proof.n_parts)]
            if all(own.exists() for own in parts):
                tally = sum(pool.map("Counting", Tally.of_file, parts), Tally())
                folder.finish()
                return ShardsResult(
                    len(shards),
                    len(parts),
                    tally,
                    tuple(notes),
                    time.perf_counter() - began,
                    proof=proof,
                )
        # What another release has left half done is made again.
        work = folder.path / WORK / metadata.version("tugofwar")
        if not (is_resumed and (work / "plan").exists()):
            _prepare(pool, folder, work, shards, columns, wanted, job, n_parts)
            folder.write_record(run, digests)
        tally, proof = _solve(pool, folder, work, job)
        state.save(folder.path / "_proof", asdict(proof), folder.permissions)
        shutil.rmtree(work.parent)
        folder.finish()
    return ShardsResult(
        len(shards), 0, tally, tuple(notes), time.perf_counter() - began, proof=proof
    )


def _check(job: LabelJob, n_parts: int | None) -> None:
    method, data = job.method, job.data
    if (method.method or ("p-laplace" if method.regress else method_name(method))) != "p-laplace":
        raise ValueError(Message("a folder of edges needs ", Argument("method", "p-laplace"), "."))
    if data.points:
        raise ValueError(f"a folder of edges takes no table of nodes. Leave out {data.points}.")
    if not job.labels.labels:
        raise ValueError(Message("give the labels with ", Argument("labels"), "."))
    unused = {
        name: getattr(method, name) for name in ("multi_label", "order", "balance", "class_prior")
    }
    unused |= {name: getattr(data, name) for name in ("standardize", "n_neighbors", "metric")}
    unused |= asdict(job.outputs) | asdict(data.encoding) | {"output": None}
    unused |= {"bipartite": data.edge_options.bipartite, "ignore": data.columns.ignore}
    for name, value in unused.items():
        if not (value is None or value is False or (value == () and name != "keep_columns")):
            raise no_effect(name, "on a folder of edges")
    if not (2 if method.p is None else method.p) >= 2:
        raise arguments.refusal("p", method.p, "from 2 to infinity")
    arguments.positive("tol", 1.0 if method.tol is None else method.tol)
    if (n_parts or 1) > MAX_PARTS:
        raise arguments.refusal("parts", n_parts, f"at most {MAX_PARTS:,}")


def _prepare(
    pool: Pool,
    folder: Folder,
    work: Path,
    shards: list[Shard],
    columns: EdgeColumns,
    wanted: WantedLabels,
    job: LabelJob,
    n_parts: int | None,
) -> None:
    """Leaves the parts' rows in ``work``, and last the plan."""
    for path in [work.parent, folder.path / BOUNDS]:
        shutil.rmtree(path, ignore_errors=True)
    for path in folder.path.glob("part-*.parquet"):
        path.unlink()
    work.parent.mkdir(folder.permissions)
    work.mkdir()
    try:
        n_parts = n_parts or len(pool.workers())
        numbering = Numbering.of(folder, work, shards, n_parts)
        numbered = numbering.number(pool, shards, columns, wanted.ids)
        given = wanted.given(
            pd.Index(numbered.found.index, dtype=str), [], Columns(), int(numbered.starts[-1])
        ).sort_index()
        n_edges, unit = numbering.gather_rows(
            pool, numbered, job.data.edge_options.repeats or "max"
        )
        nodes, unit = numbered.found.to_numpy()[given.index], unit or 1.0
        grown = cells.grow(pool, work, numbered.starts, nodes, unit, job.run.seed)
        plan = partition(pool, work, numbered.starts, grown, nodes.size, n_parts, n_edges, unit)
        state.save(work / "plan", [plan, given.tolist()])
    except BaseException:
        shutil.rmtree(work.parent, ignore_errors=True)
        raise


def _solve(pool: Pool, folder: Folder, work: Path, job: LabelJob) -> tuple[Tally, Proof]:
    began, method = time.perf_counter(), job.method
    plan, labels = state.load(work / "plan")
    names, codes = np.unique(labels, return_inverse=True)
    given = np.array(labels, float)[:, None] if method.regress else np.eye(names.size)[codes]
    chosen = {name: getattr(method, name) for name in ("p", "weighted", "tol", "max_iter")}
    options = registry.defaults("p-laplace") | {
        name: own for name, own in chosen.items() if own is not None
    }
    # Of two classes one is enough, since 1 - u solves the other.
    equation = Equation(given[:, 1:] if given.shape[1] == 2 else given, **options)
    if names.size == 1 and not method.regress:
        warn(f"there is only one class, {labels[0]!r}, so all nodes get it. Label one of each.")
    shares = _shares(plan, work, job.run.n_jobs)
    try:
        solved = solve(pool, folder, plan, shares, equation, Runtime(job.run.n_jobs))
    finally:
        pool.everywhere(partial(team.release, folder.lease))
    seconds, error = time.perf_counter() - began, float(solved.errors.max())
    if not solved.converged:
        warn_unconverged(error, solved.progress.sweeps, equation.max_iter)
    (folder.path / BOUNDS).mkdir(exist_ok=True)
    writer = Writer(
        folder, equation, None if method.regress else names.tolist(), codes, plan.component
    )
    tallies, certified = zip(*pool.map("Writing", writer, shares), strict=True)
    if lost := (tally := sum(tallies, Tally())).statuses["unreachable"]:
        warn(
            f"{lost:,} of {tally.statuses.total():,} rows are unreachable: their part of the graph "
            "has no label, so they are left blank. Label a row in each part."
        )
    traffic = solved.progress.rounds, solved.progress.exchanged, seconds
    return tally, Proof(
        plan.n_edges,
        plan.n_parts,
        solved.n_boundary,
        *traffic,
        error,
        None if method.regress else sum(certified),
    )


def _shares(plan: Plan, work: Path, n_jobs: int | None) -> list[Share]:
    return [
        Share(
            work,
            part,
            plan.rows,
            plan.cell_starts,
            range(*plan.part_cells[part : part + 2]),
            plan.is_free,
            plan.label_cells,
            plan.unit,
            n_jobs,
        )
        for part in range(plan.n_parts)
    ]

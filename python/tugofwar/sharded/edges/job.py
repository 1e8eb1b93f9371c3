"""``label`` on a folder of edges."""

import shutil
import time
from dataclasses import asdict
from importlib import metadata
from pathlib import Path

import numpy as np
import pandas as pd

from ..._base import arguments
from ..._base.messages import Argument, Message, warn, warn_unconverged
from ...io.options import Columns
from ...jobs.methods import OPTIONS, SOLVER_OPTIONS, method_name
from ...jobs.settings import LabelJob, no_effect
from ...methods import registry
from ...storage import checkpoints
from ...storage.checkpoints import Proof
from ..inputs import LabelFiles, Shard, list_shards
from ..output import Folder, ShardsResult, Tally, digest, output_folder, run_record
from ..pools import Pool, pool_at
from . import spills
from .confidence import calibrate
from .numbering import Numbering
from .part import Equation, PartFiles
from .partition import partition
from .reading import EdgeColumns
from .results import BOUNDS, ResultWriter
from .solving import solve

SCRATCH, PROOF, PLAN = "_work", "_proof", "plan"
MAX_PARTS = 4096  # A judgement.


def label_edges(job: LabelJob, scheduler: str | None, n_parts: int | None) -> ShardsResult:
    began, notes = time.perf_counter(), list[str]()
    assert job.data.edges is not None
    _check(job, n_parts)
    shards, files = list_shards(job.data.edges), LabelFiles(job, notes)
    columns = EdgeColumns.of(shards, job.data.edge_options, job.data.keep_spellings, notes)
    if job.data.edge_options.directed:
        notes.append("the links are directed, but this method takes them both ways")
    labels = digest(file.mark for file in files.files)
    others = {"labels": labels, "seed": job.run.seed, "parts": n_parts}
    others |= {"blank": job.labels.blank or None, "overrule": job.labels.overrule or None}
    with (
        output_folder(job.outputs.output, job.data.edges, shards, job.labels.labels) as folder,
        pool_at(scheduler, [shards[0].path, folder.lease], job.run.progress) as pool,
    ):
        record = run_record(pool, shards, job.data, job.method, **others)
        is_resumed, n_resumed = folder.take_over(record, shards), 0
        if is_resumed and (proof := _finished_proof(folder)):
            paths = map(folder.part, range(n_resumed := proof.n_parts))
            tally = sum(pool.map("Counting", Tally.of_file, paths), Tally())
        else:
            # The folder is named after the release, so that another's checkpoints are not resumed.
            release = f"{metadata.version('tugofwar')}-{checkpoints.CHECKPOINT.version}"
            scratch = folder.path / SCRATCH / release
            if not (is_resumed and (scratch / PLAN).exists()):
                _prepare(pool, folder, scratch, shards, columns, files, job, n_parts)
                folder.write_record(record)
            tally, proof = _solve(pool, folder, scratch, job)
            checkpoints.save(folder.path / PROOF, asdict(proof), folder.permissions)
        shutil.rmtree(folder.path / SCRATCH, ignore_errors=True)
        folder.finish()
    seconds = time.perf_counter() - began
    return ShardsResult(len(shards), n_resumed, tally, tuple(notes), seconds, proof=proof)


def _finished_proof(folder: Folder) -> Proof | None:
    if not (folder.path / PROOF).exists():
        return None
    proof = checkpoints.load_proof(folder.path / PROOF)
    return proof if all(folder.part(k).exists() for k in range(proof.n_parts)) else None


def _check(job: LabelJob, n_parts: int | None) -> None:
    """Refuses bad settings now, where the solver would do so only after all edges were sorted."""
    method, data = job.method, job.data
    if (method.method or ("p-laplace" if method.regress else method_name(method))) != "p-laplace":
        raise ValueError(Message("a folder of edges needs ", Argument("method", "p-laplace"), "."))
    if data.points:
        raise ValueError(f"a folder of edges takes no table of nodes. Leave out {data.points}.")
    if not job.labels.labels:
        raise ValueError(Message("give the labels with ", Argument("labels"), "."))
    unused = {k: getattr(method, k) for k in ("multi_label", *OPTIONS) if k not in SOLVER_OPTIONS}
    unused |= {name: getattr(data, name) for name in ("standardize", "n_neighbors", "metric")}
    unused |= asdict(job.outputs) | asdict(data.encoding) | asdict(data.hints) | {"output": None}
    unused |= {"bipartite": data.edge_options.bipartite, "ignore": data.columns.ignore}
    for name, value in unused.items():
        if not (value is None or value is False or (value == () and name != "keep_columns")):
            raise no_effect(name, "on a folder of edges")
    if not (method.p is None or method.p >= 2):
        raise arguments.refusal("p", method.p, "from 2 to infinity")
    if method.tol is not None:
        arguments.positive("tol", method.tol)
    if (n_parts or 1) > MAX_PARTS:
        raise arguments.refusal("parts", n_parts, f"at most {MAX_PARTS:,}")


def _prepare(
    pool: Pool,
    folder: Folder,
    scratch: Path,
    shards: list[Shard],
    columns: EdgeColumns,
    files: LabelFiles,
    job: LabelJob,
    n_parts: int | None,
) -> None:
    """Leaves the parts' edges in ``scratch``. The plan comes last, to show that all is there."""
    for path in scratch.parent, folder.path / BOUNDS:
        shutil.rmtree(path, ignore_errors=True)
    spills.remove(folder.path, PROOF, "part-*.parquet")
    scratch.parent.mkdir(folder.permissions)
    scratch.mkdir()
    try:
        n_parts = n_parts or len(pool.workers())
        numbering = Numbering.of(folder, scratch, shards, n_parts)
        nodes = numbering.number_nodes(pool, shards, columns, files.ids)
        picked = pd.Index(nodes.picked.index, dtype=str)
        given = files.match(picked, [], Columns(), int(nodes.starts[-1]))
        graph = numbering.gather_edges(pool, nodes, job.data.edge_options.repeats or "max")
        labelled = nodes.picked.to_numpy()[given.index]
        plan = partition(pool, scratch, graph, labelled, n_parts, job.run.seed)
        checkpoints.save(scratch / PLAN, [plan, given.tolist()])
    except BaseException:
        shutil.rmtree(scratch.parent, ignore_errors=True)
        raise


def _solve(pool: Pool, folder: Folder, scratch: Path, job: LabelJob) -> tuple[Tally, Proof]:
    began, method = time.perf_counter(), job.method
    plan, labels = checkpoints.load(scratch / PLAN)
    names, codes = np.unique(labels, return_inverse=True)
    given = np.array(labels, float)[:, None] if method.regress else np.eye(names.size)[codes]
    given = given[:, 1:] if given.shape[1] == 2 else given  # by_class derives the first class.
    options = {k: getattr(method, k) for k in SOLVER_OPTIONS if getattr(method, k) is not None}
    equation = Equation(given, **(registry.defaults("p-laplace") | options))
    if names.size == 1 and not method.regress:
        warn(f"there is only one class, {labels[0]!r}, so all nodes get it. Label one of each.")
    parts = [PartFiles(scratch, scratch, number, plan) for number in range(plan.n_parts)]
    solved = solve(pool, folder, parts, equation, job.run.n_jobs)
    seconds, errors = time.perf_counter() - began, np.array(solved.errors)
    if not np.all(errors <= equation.tol * np.ptp(given, axis=0)):
        warn_unconverged(errors.max(), solved.sweeps, equation.max_iter)
    classes, calibrator, n_hidden = None, None, 0
    if not method.regress:
        classes, run = names.tolist(), job.run
        calibrator, n_hidden = calibrate(pool, folder, parts, equation, codes, run.seed, run.n_jobs)
    (folder.path / BOUNDS).mkdir(exist_ok=True)
    writer = ResultWriter(folder, equation, classes, codes, calibrator)
    tallies, n_certified = zip(*pool.map("Writing", writer, parts), strict=True)
    if n_lost := (tally := sum(tallies, Tally())).statuses["unreachable"]:
        warn(
            f"{n_lost:,} of {tally.statuses.total():,} rows are unreachable: their part of the "
            "graph has no label, so they are left blank. Label a row in each part."
        )
    sizes = plan.n_edges, plan.n_parts, solved.n_boundary, solved.rounds, solved.exchanged
    certified = None if method.regress else sum(n_certified)
    return tally, Proof(*sizes, seconds, float(errors.max()), certified, n_hidden)

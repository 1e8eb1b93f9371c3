"""``label`` and ``predict`` on a folder of Parquet files."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ..io.folders import holds_shards
from ..jobs.settings import no_effect
from .spelling import say
from .summary import describe

if TYPE_CHECKING:  # a job on one file need not load it
    from ..sharded.output import ShardsResult


def are_shards(path: Path | None) -> bool:
    return path is not None and holds_shards(path)


def refuse(flags: Namespace, reason: str, *names: str) -> None:
    for name in (name for name in names if getattr(flags, name) is not None):
        raise no_effect(name, reason)


def report(result: "ShardsResult", flags: Namespace) -> None:
    for title, text in _lines(result):
        say(f"{title:13}", text, flags)


def _lines(result: "ShardsResult") -> Iterator[tuple[str, str]]:
    statuses, proof = result.tally.statuses, result.proof
    yield from (("read", note) for note in result.notes)
    for title, text in describe(result.fit) if result.fit else ():
        if title not in ("time", "expected", "unreachable", "tied", "left blank"):
            yield "sample" if title == "rows" else title, text
    resumed = f"; {result.n_resumed:,} files were done already" * bool(result.n_resumed)
    yield "rows", f"{statuses.total():,}, from {result.n_shards:,} shards{resumed}"
    if proof is not None:
        borders, size = f"{proof.n_boundary:,} border nodes", f"{proof.exchanged / 1e6:,.1f} MB"
        yield (
            "graph",
            f"{proof.n_edges:,} edges in {proof.n_parts:,} parts, with {borders}",
        )
        yield (
            "rounds",
            f"{proof.rounds:,} in {proof.seconds:.1f} s, which exchanged {size}",
        )
        certified = "" if proof.n_certified is None else f"; {proof.n_certified:,} labels certified"
        yield "error bound", f"{proof.error_bound:.1e}, proven{certified}"
        if proof.n_certified is not None:
            yield "confidence", "a rough guess from each row's lead, as no label was hidden"
    elif result.tally.confidence:
        share = result.tally.confidence / (statuses.total() - statuses["given"])
        yield "expected", f"{share:.0%} of the rows without a label right"
    yield "unreachable", f"{statuses['unreachable']:,}"
    if blank := statuses["unsure"] + statuses["novel"]:
        yield "left blank", f"{blank:,}, as unsure or novel"
    yield "time", f"{result.seconds:.1f} s"

"""``tugofwar graph``."""

from argparse import Namespace

from ..jobs.unsupervised import save_graph
from . import settings
from .spelling import say


def run(flags: Namespace) -> None:
    result = save_graph(settings.data(flags), flags.output, settings.run(flags))
    for note in result.notes:
        say("", note, flags)
    sizes = f"{result.graph.n_nodes:,} nodes, {result.graph.n_edges:,} edges"
    say(f"Wrote {flags.output}: ", f"{sizes}, connected parts: {result.n_components:,}.", flags)

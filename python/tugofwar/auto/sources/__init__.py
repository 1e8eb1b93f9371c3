"""The sources of the default, and their registry. CONTRIBUTING.md shows how to add one."""

from pkgutil import resolve_name

from .source import Source

# Each line names a file of this folder, and the source in it.
REGISTRY = [
    "graph_vote:GRAPH_VOTE",
    "gaussians:GAUSSIANS",
    "logistic:LOGISTIC",
    "kernel_ridge:RIDGE",
    "kernel_ridge:SMOOTHED_RIDGE",
    "kernel_ridge:AROUND_RIDGE",
    "trees:RANDOM_TREES",
    "trees:GREEDY_TREES",
    "weighted_columns:WEIGHTED_COLUMNS",
    "link_patterns:LINK_PATTERNS",
    "nearby_labels:NEARBY_LABELS",
    "class_sizes:CLASS_SIZES",
]


def all_sources() -> list[Source]:
    return [resolve_name(f"{__name__}.{line}") for line in REGISTRY]

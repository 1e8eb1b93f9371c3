"""From any container to the features and links that a fit works on."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from .._base.arguments import Flags
from ..features.frames import as_table, is_frame
from ..features.part import Findings, Resources
from ..features.plan import NoFeaturesError, fit_array, fit_features
from ..features.recipe import Recipe
from ..features.request import Request
from ..graph import Graph
from ..graph.convert import matrices
from ..graph.convert.containers import Contents
from ..graph.convert.matrices import Features
from ..graph.ids import Ids
from ..methods.sources.views import Described


class Inputs(NamedTuple):
    """Features, links or both. The rows, the nodes and the ids are in one order."""

    features: Any  # None for links alone
    links: Graph | None
    ids: Ids | None
    recipe: Recipe | None = None  # that made the features
    has_content: Flags | None = None  # beside links, the rows that are more than filled gaps

    @property
    def n_rows(self) -> int:
        return self.features.shape[0] if self.links is None else self.links.n_nodes

    @property
    def node_features(self) -> Described | None:
        """The features that come with a given graph."""
        return None if self.has_content is None else Described(self.features, self.has_content)


def encode(data: Contents, request: Request, resources: Resources, findings: Findings) -> Inputs:
    """Makes features of a table, texts or paths. Beside links, a table of no use is passed over."""
    table, links, ids = data
    if table is None:
        return Inputs(None, links, ids)
    numbers = None if request.named or request.model else _plain_numbers(table, links is not None)
    try:
        if numbers is not None:
            features, recipe = fit_array(numbers, request)
        else:
            features, recipe = fit_features(as_table(table), request, resources, findings)
    except NoFeaturesError:
        if links is None:
            raise
        return Inputs(None, links, ids)
    if links is None:
        return Inputs(features, links, ids, recipe)
    if not _varies(features):
        return Inputs(None, links, ids)
    has_content = recipe.has_content(table) if numbers is None else np.ones(links.n_nodes, bool)
    if request.named and isinstance(features, np.ndarray):
        # A node without a text or an image is an average one, and no outlier.
        is_empty = ~features.any(axis=1)
        features[is_empty] = features[~is_empty].mean(axis=0)
    return Inputs(features, links, ids, recipe, has_content)


def _plain_numbers(table: Any, may_have_gaps: bool) -> Features | None:
    """The table as an array, unless it has names, words or gaps that need the encoder."""
    if is_frame(table) or not (sp.issparse(table) or np.asarray(table[:1]).dtype.kind in "biuf"):
        return None
    if not sp.issparse(table) and np.asarray(table).dtype.kind not in "biuf":
        return None
    numbers = matrices.features(table)
    if may_have_gaps and sp.issparse(numbers):
        matrices.check_finite(numbers)
    elif may_have_gaps and isinstance(numbers, np.ndarray) and not np.isfinite(numbers).all():
        return None
    return numbers


def _varies(table: Any) -> bool:
    return bool((table.max(axis=0) != table.min(axis=0)).sum())

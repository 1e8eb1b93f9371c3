"""The simple learners that the default has to beat on tables and networks."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.decomposition import TruncatedSVD
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import (
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize, scale

from tugofwar._base.arguments import Floats

from .corpus import Task

COMPONENTS = 16  # of a network's features
FOR_NETWORKS: dict[str, Callable[[], Any]] = {
    "commonest class": DummyClassifier,
    "logistic regression": lambda: LogisticRegression(max_iter=500),
    "random forest": lambda: RandomForestClassifier(random_state=0),
}
FOR_TABLES = FOR_NETWORKS | {
    "extra trees": lambda: ExtraTreesClassifier(random_state=0),
    "gradient boosting": lambda: GradientBoostingClassifier(random_state=0),
}


def columns(task: Task) -> Floats:
    """For a network: degrees, triangles, components of the features, and the neighbours' means."""
    if task.links is None:
        return task.X
    links = task.links.to_scipy().sign()
    degrees, triangles = links.sum(axis=1), ((links @ links) * links).sum(axis=1) / 2
    clustering = 2 * triangles / np.maximum(degrees * (degrees - 1), 1)
    table = np.c_[np.log1p(np.c_[degrees, links @ degrees, triangles]), clustering]
    if task.X is not None and task.X.shape[1] > COMPONENTS:
        table = np.c_[table, TruncatedSVD(COMPONENTS, random_state=0).fit_transform(task.X)]
    elif task.X is not None:
        table = np.c_[table, sp.csr_array(task.X).toarray()]
    return scale(np.c_[table, normalize(links, "l1") @ table])

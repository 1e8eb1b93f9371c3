import numpy as np
import pytest
import scipy.sparse as sp

import tugofwar as tow
from tugofwar.graph.layout import layout
from tugofwar.graph.prepared import PreparedGraph


def test_neighbours_on_the_map_share_their_class_with_any_threads():
    digits = tow.datasets.load("digits")
    graph = tow.knn_graph(digits.features, 10)
    places = layout(PreparedGraph(graph, 1), 0)
    assert np.array_equal(places, layout(PreparedGraph(graph, 2), 0))
    nearest = tow.nearest_neighbors(places, 5)[0]
    assert np.mean(digits.labels[nearest] == digits.labels[:, None]) > 0.9


@pytest.mark.parametrize(
    "weights",
    [
        np.zeros((1, 1)),
        np.zeros((5, 5)),
        1e300 * (1 - np.eye(4)),
        sp.block_diag([[[0, 1e-300], [1e-300, 0]], *[[[0, 1.0], [1.0, 0]]] * 50]),
    ],
)
def test_awkward_graphs_lie_in_the_unit_square(weights):
    places = layout(PreparedGraph(tow.Graph(weights), None), 0)
    assert places.shape == (weights.shape[0], 2)
    assert np.all(np.abs(places - 0.5) <= 0.5 + 1e-6)

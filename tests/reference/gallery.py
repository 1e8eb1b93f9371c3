import networkx as nx
import numpy as np

import tugofwar as tow


def path(n, weights=None):
    return tow.Graph.from_edges(np.arange(n - 1), np.arange(1, n), weights)


def weighted(G, decades=1.0, seed=0):
    """Gives the edges of a networkx graph weights that span so many powers of ten."""
    sources, targets = np.array(nx.convert_node_labels_to_integers(G).edges).T
    weights = 10 ** np.random.default_rng(seed).uniform(-decades, 0, sources.size)
    return tow.Graph.from_edges(sources, targets, weights)


def random_connected(n, seed):
    tree = nx.random_labeled_tree(n, seed=seed)
    return weighted(nx.compose(tree, nx.gnm_random_graph(n, n, seed=seed)), seed=seed)


def planar(n, seed=0):
    return tow.knn_graph(np.random.default_rng(seed).random((n, 2)))


def blobs(n=150, classes=3, labels=2, seed=0):
    """Overlapping clouds in the plane: features, true classes, and y with -1 for blanks."""
    truth = np.arange(n) % classes
    angle = 2 * np.pi * truth / classes
    X = 2 * np.c_[np.cos(angle), np.sin(angle)] + np.random.default_rng(seed).normal(size=(n, 2))
    return X, truth, np.where(np.arange(n) < labels * classes, truth, -1)


SHAPES = {
    "path": lambda: weighted(nx.path_graph(25)),
    "grid": lambda: weighted(nx.grid_2d_graph(7, 6)),
    "tree": lambda: weighted(nx.random_labeled_tree(30, seed=1)),
    "barbell": lambda: weighted(nx.barbell_graph(6, 4), decades=0),
    "star": lambda: weighted(nx.star_graph(70)),
    "hubs": lambda: weighted(nx.barabasi_albert_graph(60, 2, seed=2)),
    "complete": lambda: weighted(nx.complete_graph(37), decades=8),
}

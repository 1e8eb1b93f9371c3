import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose, assert_array_equal

import tugofwar as tow
from reference.gallery import blobs, path
from tugofwar import plots

X, TRUTH, Y = blobs()


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def test_the_map_shows_labels_as_typed_and_doubt_as_pallor():
    names = np.array(["$^$", "_hidden", "c", None])
    model = tow.PoissonClassifier().fit(X, names[Y])
    ax = plots.label_map(model, X)
    ax.figure.canvas.draw()
    assert [text.get_text() for text in ax.get_legend().get_texts()] == names[:3].tolist()
    dots, _, stars = ax.collections
    assert_array_equal(stars.get_offsets(), X[Y >= 0])
    is_c = model.transduction_ == "c"
    assert (
        np.corrcoef(dots.get_facecolors()[is_c].sum(axis=1), model.confidence_[is_c])[0, 1] < -0.99
    )


def test_a_graph_is_laid_out_with_its_clusters_apart():
    graph, blocks = tow.sbm_graph([60] * 3, 0.3, 0.005)
    model = tow.PoissonClassifier().fit(graph, np.where(np.arange(180) % 60, -1, blocks))
    places = np.asarray(plots.label_map(model).collections[0].get_offsets())
    assert np.mean(blocks[tow.nearest_neighbors(places, 5)[0]] == blocks[:, None]) > 0.9
    tiny = plots.label_map(model.fit(path(2), [0, 1]))
    assert len(tiny.collections[0].get_offsets()) == 2


def test_game_paths():
    graph = tow.knn_graph(X)
    games = tow.play(graph, [0, 1], [0, 1], starts=[9], games=5, record=2)
    lines = plots.game_paths(X, games).lines
    assert_array_equal(lines[1].get_xydata(), X[games.paths[0][1]])
    with pytest.raises(ValueError, match="record"):
        plots.game_paths(X, tow.play(graph, [0], [0], starts=[9], games=5))


def test_a_surface_skips_unreachable_points():
    heights = np.where(X[:, 0] > 0, X[:, 1], np.nan)
    assert plots.surface(X, heights).get_zlim()[1] >= np.nanmax(heights)
    with pytest.raises(ValueError, match=r"\(150, 2\)"):
        plots.surface(X[:, :1], heights)


def test_learning_curves_show_means():
    table = pd.DataFrame({"n": [1, 1, 2, 2], "score": [1, 3, 5, 9], "method": "a"})
    (line,) = plots.learning_curves(table, x="n", y="score", by="method", log=True).lines
    assert_allclose(line.get_xydata(), [[1, 2], [2, 7]])

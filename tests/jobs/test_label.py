"""The job as a front end other than the command line would run it."""

import numpy as np
import pytest

from tugofwar.io.options import Columns
from tugofwar.jobs.data import load
from tugofwar.jobs.label import label
from tugofwar.jobs.settings import DataSettings, LabelJob, LabelSettings, MethodSettings

POINTS = "id,x,pet\nd,11,dog\nc,10,\nb,1,\na,0,cat\n"
COLUMNS = Columns(label_column="pet")


@pytest.fixture
def points(tmp_path):
    (path := tmp_path / "points.csv").write_text(POINTS)
    return path


def test_a_job_returns_its_result_and_prints_nothing(points, capsys):
    result = label(LabelJob(data=DataSettings(points=points, columns=COLUMNS, n_neighbors=1)))
    assert result.table.label.tolist() == ["dog", "dog", "cat", "cat"]
    assert result.summary.given.to_dict() == {"d": "dog", "a": "cat"}
    assert (result.summary.n_rows, result.summary.n_edges) == (4, 2)
    assert result.result.classes.tolist() == ["cat", "dog"]
    assert capsys.readouterr() == ("", "")
    assert list(points.parent.iterdir()) == [points]


def test_errors_name_settings_and_not_flags(points):
    with pytest.raises(ValueError, match="label_column is 'kind'"):
        label(LabelJob(data=DataSettings(points=points, columns=Columns(label_column="kind"))))
    method = MethodSettings(method="poisson", p=3)
    with pytest.raises(ValueError, match=r"^p has no effect on poisson"):
        label(LabelJob(data=DataSettings(points=points, columns=COLUMNS), method=method))


def test_a_node_table_is_aligned_to_the_graph(points):
    (edges := points.with_name("edges.txt")).write_text("a b\nb c\nc d\nd e\n")
    data = load(DataSettings(points=points, edges=edges, columns=COLUMNS), LabelSettings())
    assert data.ids.texts.tolist() == ["a", "b", "c", "d", "e"]
    np.testing.assert_array_equal(data.table.frame.x, [0, 1, 10, 11, np.nan])

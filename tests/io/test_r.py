"""Files that R wrote: see samples/r/write.R."""

import shutil
from pathlib import Path

import pytest

STYLES = [".txt", ".csv", "-csv2.csv", "-unquoted.tsv"]
KINDS = {"s1": "low", "s2": "low", "s3": "high", "s4": "high"}


@pytest.fixture(autouse=True)
def _copied(run):
    shutil.copytree(Path(__file__).parent / "samples" / "r", ".", dirs_exist_ok=True)


@pytest.mark.parametrize("style", STYLES)
def test_edges(graph, style):
    expected = {("11", "12"): 0.5, ("12", "13"): 1e-5, ("13", "1e+05"): 2}
    assert graph(None, name=f"edges{style}").edges == expected
    assert set(graph(None, name=f"friends{style}").edges) == {
        ("ann lee", 'say "hi" now'),
        ("o'neil", 'say "hi" now'),
        ("#1, fan", "o'neil"),
    }


@pytest.mark.parametrize("style", STYLES)
def test_labels_find_a_number_that_r_spells_two_ways(run, style):
    done = run(f"label --edges edges{style} --labels labels{style}")
    assert done.labels == {"11": "low", "12": "low", "13": "high", "1e+05": "high"}


@pytest.mark.parametrize("style", STYLES)
def test_points(run, style):
    line = f"label points{style} --label-column kind -k 1"
    run(line).refused("--blank NA")
    assert run(f"{line} --blank NA").labels == KINDS


@pytest.mark.parametrize("name", ["vector.txt", "vector.csv"])
def test_a_named_vector_as_labels(run, name):
    assert run(f"label points.txt --ignore kind --labels {name} -k 1").labels == KINDS


def test_a_table_with_spaces_may_be_called_csv(run):
    shutil.copy("vector.txt", "spaced.csv")
    assert run("label points.txt --ignore kind --labels spaced.csv -k 1").labels == KINDS


def test_matrices(graph):
    assert graph(None, name="matrix.txt").edges == {("11", "12"): 1, ("12", "13"): 1}
    assert graph(None, name="adjacency.txt").edges == {("a", "b"): 1, ("b", "c"): 2}

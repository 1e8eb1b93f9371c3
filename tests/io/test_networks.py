"""Graphs and labels files as people save them."""

import numpy as np
import pytest

import tugofwar as tow

LABEL = "label --edges edges.txt --labels known.csv"
PATH = {"edges.txt": "ann bob\nbob cy\ncy di\n", "known.csv": "ann,cat\ndi,dog\n"}
RESULT = {"ann": "cat", "bob": "cat", "cy": "dog", "di": "dog"}
GML = """graph [ directed 1
  node [ id 1 label "zoë" side "left" ] node [ id 2 label "bob" ]
  node [ id 3 label "cy" side "right" ]
  edge [ source 1 target 2 weight 1 ] edge [ source 3 target 2 weight 3 ] edge [ source 3 target 2 ]
]"""
MATRIX = "%%MatrixMarket matrix coordinate real general\n"


@pytest.mark.parametrize(
    "edges",
    [
        "1,2,1\n2,3,2.5\n",
        "1\t2\t1\r\n2\t3\t2.5\r\n",
        "  1   2 1\n\n2 3  2.5  # heavy\n",
        "# Nodes: 3\n# From\tTo\n1 2 1\n2 3 2.5\n",
        "% sym positive\n1 2 1\n2 3 2.5\n",
        "\ufeffsource;target;weight\n1;2;1\n2;3;2,5\n",
        "weight,kind,to,from\n1,x,1,2\n2.5,y,2,3\n",
        "1 2 1\n2 1 1\n2 3 2.5\n3 3 7\n3 2 0.5\n",
    ],
)
def test_edge_lists(run, edges):
    assert run("graph --edges edges.txt -o graph.npz", {"edges.txt": edges}).code == 0
    graph = tow.Graph.load("graph.npz")
    assert graph.ids.tolist() == ["1", "2", "3"]
    np.testing.assert_array_equal(graph.to_scipy().toarray(), [[0, 1, 0], [1, 0, 2.5], [0, 2.5, 0]])


@pytest.mark.parametrize(
    ("known", "headed"),
    [
        ("ann cat\ndi dog\n", False),
        ("ann\tcat\r\nbob\t\r\ndi\tdog\r\nann\tcat\r\n", False),
        ("id;label\n ann ; cat \n;\ndi;dog\n", True),
        ("person,pet\nann,cat\ndi,dog\n", True),
        ("label,id\ncat,ann\ndog,di\n", True),
    ],
)
def test_labels_files(run, known, headed):
    done = run(LABEL, PATH | {"known.csv": known})
    assert done.labels == RESULT
    assert ("as a header" in done.err) == headed


def test_ids_and_classes_stay_as_typed(run):
    done = run(LABEL, {"edges.txt": "007 7\n7 NA\nNA 1e3\n", "known.csv": "007,-1\n1e3,+1\n"})
    assert done.labels == {"007": "-1", "7": "-1", "NA": "+1", "1e3": "+1"}


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({"known.csv": "ann,cat\nDi,dog\n"}, ["row 2", "no id 'Di'", "It has 'di'"]),
        ({"known.csv": "ann,cat\nann,dog\n"}, ["'cat' (known.csv, row 1)", "row 2"]),
        ({"known.csv": "ann,cat\ndi,Cat\n"}, ["'cat' and 'Cat'", "--keep-spellings"]),
        ({"known.csv": "ann,e\ndi,\uff45\n"}, ["Unicode"]),
        ({"known.csv": "cat,ann\ndog,di\n"}, ["ids seem to be in column 2"]),
        ({"known.csv": "ann\ndi\n"}, ["two columns"]),
        ({"known.csv": "eve,owl\nann,cat\n"}, ["--labels-header", "--no-labels-header"]),
        ({"edges.txt": "ann \u00e9\n", "known.csv": "ann,a\ne\u0301,b\n"}, ["Unicode", r"'\xe9'"]),
        ({"edges.txt": "foo bar\nann di\n"}, ["--header", "--no-header"]),
        ({"edges.txt": "ann bob 1\nbob di -2\n"}, ["row 2", "-2.0", "--unweighted"]),
        ({"edges.txt": "ann bob 1 5\nbob di 2 6\n"}, ["--weight-column"]),
        ({"edges.txt": "ann bob\nbob di\ncy\n"}, ["row 3", "two ids"]),
    ],
)
def test_slips_are_named(run, files, named):
    run(LABEL, PATH | files).refused(*named)


def test_flags_settle_them(run):
    files = {"edges.txt": "foo bar\n" + PATH["edges.txt"], "known.csv": "ann,a\ndi,A\neve,b\n"}
    done = run(f"{LABEL} --header --keep-spellings --skip-unknown", files)
    assert done.labels == {"ann": "a", "bob": "a", "cy": "A", "di": "A"}


def test_an_earlier_result_as_labels_is_refused(run):
    earlier = run(LABEL, PATH).out
    run(LABEL, {"known.csv": earlier}).refused("earlier result", "'status'")


def test_gml_and_matrix_market(run):
    done = run("label in.gml --id-column label --label-column side -p 2", {"in.gml": GML})
    assert done.labels == {"zoë": "left", "bob": "right", "cy": "right"}
    files = {"in.mtx": f"{MATRIX}3 3 2\n1 2 1\n3 2 3\n", "known.csv": "1,left\n3,right\n"}
    done = run("label in.mtx --labels known.csv -p 2", files)
    assert done.labels == {"1": "left", "2": "right", "3": "right"}


@pytest.mark.parametrize(
    ("name", "content", "named"),
    [
        ("in.mtx", f"{MATRIX}{10**12} {10**12} 1\n1 2 1\n", "past the limit"),
        ("in.mtx", f"{MATRIX}3 3 {10**8}\n1 2 1\n", "more than it can hold"),
        ("in.mtx", f"{MATRIX}3 3 1\n1 9 1\n", "damaged"),
        ("in.mtx", f"{MATRIX}3 4 1\n1 2 1\n", "square"),
        ("in.gml", GML[:-30], "damaged"),
    ],
)
def test_damaged_graphs(run, name, content, named):
    run(f"graph {name} -o graph.npz", {name: content}).refused(name, named)


def test_published_networks_need_no_flags(run, data_folder):
    email, blogs = (data_folder / "graphs" / name for name in ("email-eu-core", "polblogs"))
    known = email / "email-Eu-core-department-labels.txt"
    done = run(f"label --edges '{email}/email-Eu-core.txt' --labels '{known}' --method laplace")
    assert done.labels == dict(line.split() for line in known.read_text().splitlines())
    files = {"known.csv": "1,left\n1490,right\n"}
    for name in "polblogs.gml", "polblogs.mtx":
        done = run(f"label --edges '{blogs / name}' --labels known.csv", files)
        assert "1,490, joined by 16,715 edges" in done.err

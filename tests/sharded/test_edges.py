import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

import tugofwar as tow
from reference.equation import operator
from tugofwar import _core
from tugofwar._base.runtime import Runtime
from tugofwar.sharded import pools
from tugofwar.sharded.edges import results

COMMAND = "label --edges in --labels y.csv --method p-laplace -o out"


def edges_of(graph):
    pairs = sp.triu(graph.to_scipy()).tocoo()
    table = pd.DataFrame({"source": pairs.row, "target": pairs.col, "weight": pairs.data})
    return table.sample(frac=1, random_state=0)


def by_id(path):
    return pd.read_parquet(path).sort_values(
        "id", key=lambda ids: ids.astype(int), ignore_index=True
    )


def bounds():
    table = by_id("out/_bounds")
    return np.stack(table.lower), np.stack(table.upper)


@pytest.mark.parametrize(("p", "weighted"), [(2, False), (3, False), (np.inf, False), (5, True)])
def test_the_bounds_pass_the_naive_check_on_the_whole_graph(workdir, p, weighted):
    graph = tow.knn_graph(np.random.default_rng(0).random((700, 2)), 6)
    workdir.write(edges_of(graph), "in")
    workdir.labels({0: -2.0, 1: 3.0, 2: 0.5})
    workdir.run(f"{COMMAND} --parts 3 --regress -p {p} {'--weighted' * weighted}")
    (lower, upper), W = (table[:, 0] for table in bounds()), graph.to_scipy().toarray()
    assert np.all((operator(W, upper, p, weighted) <= upper + 1e-13)[3:])
    assert np.all((operator(W, lower, p, weighted) >= lower - 1e-13)[3:])
    assert lower[:3].tolist() == upper[:3].tolist() == [-2, 3, 0.5]
    values = by_id("out").label
    assert min((values - lower).min(), (upper - values).min()) >= 0
    assert max((values - lower).max(), (upper - values).max()) <= 5e-4


def test_bounds_that_are_sought_at_once_pass_the_naive_check(workdir):
    cells = np.arange(6 * 250).reshape(6, 250)  # A long strip is deep.
    sources, targets = (
        np.r_[cells[1:].flat, cells[:, 1:].flat],
        np.r_[cells[:-1].flat, cells[:, :-1].flat],
    )
    workdir.write(pd.DataFrame({"source": sources, "target": targets}), "in")
    workdir.labels({0: "a", 1: "b", 2: "c"})
    assert "warning" not in workdir.run(f"{COMMAND} --parts 3")
    (lower, upper), W = bounds(), tow.Graph.from_edges(sources, targets).to_scipy().toarray()
    for below, above in zip(lower.T, upper.T, strict=True):
        assert np.all((operator(W, above, 3, False) <= above + 1e-13)[3:])
        assert np.all((operator(W, below, 3, False) >= below - 1e-13)[3:])
    assert np.array_equal(lower[:3], np.eye(3))
    assert np.array_equal(upper[:3], np.eye(3))
    assert (upper - lower).max() <= 2e-4


@pytest.mark.parametrize(
    ("name", "n_classes"), [("digits", 10), ("digits", 19), ("plane", 2), ("plane", 5)]
)
def test_the_labels_are_those_of_one_machine(workdir, name, n_classes):
    X = (
        tow.datasets.load(name).features
        if name == "digits"
        else np.random.default_rng(0).random((15_000, 2))
    )
    graph, labels = tow.knn_graph(X), {row: f"c{row:02}" for row in range(n_classes)}
    workdir.write(edges_of(graph), "in")
    workdir.labels(labels)
    said = workdir.run(f"{COMMAND} --parts 4")
    model, table = tow.PLaplaceClassifier().fit(graph, labels), by_id("out")
    assert ("warning" not in said, "in 4 parts" in said) == (True, True)
    assert table.columns.tolist() == ["id", "label", "confidence", "status"]
    sure = model.certified_ & (table.status != "tied")
    assert sure.mean() > 0.98
    assert np.array_equal(table.label[sure], model.transduction_[sure])
    second, first = np.log(np.sort(model.scores_)[:, -2:] + 0.01).T
    assert np.diff(table.confidence.to_numpy()[np.argsort(first - second)]).min() > -0.01
    (lower, upper), scores = bounds(), model.scores_[:, int(n_classes == 2) :]
    assert np.all((lower - 1e-4 <= scores) & (scores <= upper + 1e-4) & (upper - lower <= 2e-4))
    assert [path.name for path in Path("out").glob("_[wr]*")] == ["_run.json"]


@pytest.mark.parametrize(
    "flags", ["--parts 1", "--parts 9", "--repeats sum", "--repeats mean", "--unweighted"]
)
def test_an_untidy_graph_is_read_as_one_file_is(workdir, flags):
    rows = "a,b,1 b,a,3 b,c,2 b,c,1 c,c,5 c,é,1 é,007,4 x,y,1 z,z,1 q,a,0 m,n,1"
    edges = pd.DataFrame([row.split(",") for row in rows.split()], columns=["from", "to", "weight"])
    workdir.write(edges := edges.astype({"weight": float}), "in", 3)
    edges.to_parquet("one.parquet")
    workdir.labels({"a": 0, "007": 1, "m": 7})
    same = flags * ("parts" not in flags)
    workdir.run(
        f"label --edges one.parquet --labels y.csv --regress -p 3 -o one-out.parquet {same}"
    )
    assert "unreachable" in workdir.run(f"{COMMAND} --regress {flags}")
    table, expected = (
        pd.read_parquet(path).set_index("id").sort_index() for path in ("out", "one-out.parquet")
    )
    assert table.status.to_dict() == expected.status.to_dict()
    assert np.allclose(table.label, expected.label, atol=2e-3, equal_nan=True)


@pytest.mark.parametrize("unit", [1e-200, 1e-60, 1e60, 1e200])
def test_quantities_of_any_size_are_solved(workdir, unit):
    workdir.write(pd.DataFrame({"source": range(200), "target": range(1, 201)}), "in")
    workdir.labels({0: -unit, 200: unit})
    assert "warning" not in workdir.run(f"{COMMAND} --parts 2 --regress --max-iter 5000")
    assert np.allclose(by_id("out").label / unit, np.linspace(-1, 1, 201), atol=2e-4)


def test_a_long_path_is_solved(workdir):
    """Its cells are so long that a few sweeps do not smooth them, and mixing stalls."""
    workdir.write(pd.DataFrame({"source": range(3000), "target": range(1, 3001)}), "in")
    workdir.labels({0: 0.0, 3000: 1.0})
    assert "warning" not in workdir.run(f"{COMMAND} --parts 4 --regress --max-iter 20000")
    assert np.allclose(by_id("out").label, np.linspace(0, 1, 3001), rtol=0, atol=1e-4)


def test_too_few_sweeps_give_wide_bounds_and_a_warning(workdir):
    workdir.write(pd.DataFrame({"source": range(300), "target": range(1, 301)}), "in")
    workdir.labels({0: 0.0, 300: 1.0})
    assert "--tol was not reached" in workdir.run(f"{COMMAND} --parts 2 --regress --max-iter 8")
    (lower, upper), truth = bounds(), np.linspace(0, 1, 301)[:, None]
    assert np.all((lower <= truth) & (truth <= upper))


def test_a_finished_run_is_kept_and_no_other_is_mixed_in(workdir):
    workdir.write(pd.DataFrame({"source": range(9), "target": range(1, 10)}), "in")
    workdir.labels({0: "a", 9: "b"})
    workdir.run(COMMAND)
    Path("out/_work/left").mkdir(parents=True)  # as after a kill just before the end
    assert "1 files were done already" in workdir.run(COMMAND)
    assert not Path("out/_work").exists()
    assert "another -p" in workdir.run(f"{COMMAND} -p 4", 1)
    workdir.labels({0: "a", 8: "b"})
    assert "other labels" in workdir.run(COMMAND, 1)
    assert by_id("out").label.tolist() == ["a"] * 5 + ["b"] * 5


def test_an_old_proof_does_not_vouch_for_a_run_that_was_begun_again(workdir, monkeypatch):
    workdir.write(pd.DataFrame({"source": range(399), "target": range(1, 400)}), "in")
    workdir.labels({0: "a", 399: "b"})
    workdir.run(COMMAND)
    Path("out/part-000000.parquet").unlink()
    write = results.write_tables

    def fail_at_the_second(tables, path, permissions):
        if path.name != "part-000000.parquet":
            raise OSError("the disk is full")
        write(tables, path, permissions)

    with monkeypatch.context() as patch:
        patch.setattr(pools.Pool, "workers", lambda _: ["one", "two"])
        patch.setattr(results, "write_tables", fail_at_the_second)
        workdir.run(COMMAND, 1)
    workdir.run(COMMAND)
    assert by_id("out").label.tolist() == ["a"] * 200 + ["b"] * 200


@pytest.mark.parametrize(
    ("version", "proof", "confidence"),
    [
        (2, "8.2e-05, proven; 40 labels certified", "no label was hidden"),
        (3, "8.0e-05, proven; 40 labels certified", "calibrated on 4 hidden labels"),
    ],
)
def test_a_stored_proof_is_read_back(workdir, version, proof, confidence):
    shutil.copytree(Path(__file__).parent / "samples" / f"run-{version}", ".", dirs_exist_ok=True)
    labels = "y.csv" if version == 2 else "node-labels.csv"
    said = workdir.run(f"label --edges edges --labels {labels} --method p-laplace -o nodes")
    for words in "1 files were done already", "39 edges", proof, confidence:
        assert words in said


@pytest.mark.parametrize(("n_classes", "noise"), [(2, 0.0), (2, 0.5), (4, 0.0), (4, 0.4)])
def test_the_confidence_is_calibrated(workdir, n_classes, noise):
    """The classes are stripes, but a share of the nodes has a random one."""
    random = np.random.default_rng(0)
    X = random.random((n := 12_000, 2))
    stripes = (X[:, 0] * n_classes).astype(int)
    truth = np.where(random.random(n) < noise, random.integers(n_classes, size=n), stripes)
    workdir.write(edges_of(tow.knn_graph(X)), "in")
    workdir.labels(dict(enumerate(truth[:900])))
    assert "calibrated on 900 hidden labels" in workdir.run(f"{COMMAND} --parts 3")
    table = by_id("out")[900:]
    right, confidence = (
        table.label.astype(int).to_numpy() == truth[900:],
        table.confidence.to_numpy(),
    )
    # An accuracy's standard error is up to 0.017 on 900 labels, and 0.029 on a third of them.
    assert abs(confidence.mean() - right.mean()) < 3 * 0.017
    for third in np.array_split(np.argsort(confidence), 3):
        assert abs(confidence[third].mean() - right[third].mean()) < 3 * 0.029


def test_a_label_that_no_other_would_reach_is_not_hidden(workdir):
    sources = [*range(29), 40]
    workdir.write(pd.DataFrame({"source": sources, "target": np.add(sources, 1)}), "in")
    workdir.labels({0: "a", 3: "a", 26: "b", 29: "b", 40: "b", 15: "only", 10: "a"})
    assert "calibrated on 5 hidden labels" in workdir.run(f"{COMMAND} --parts 2")
    assert by_id("out").confidence.between(1 / 3, 1).all()


def test_a_run_that_stopped_among_the_folds_solves_only_the_rest(workdir, monkeypatch):
    workdir.write(edges_of(tow.knn_graph(np.random.default_rng(0).random((900, 2)))), "in")
    workdir.labels({row: "abc"[row % 3] for row in range(12)})
    workdir.run(f"{COMMAND}-expected --parts 2")
    lead, solves = pools.Pool.lead, []

    def fail_at_the_third(pool, task):
        solves.append(task)
        if len(solves) == 3:
            raise OSError("the disk is full")
        return lead(pool, task)

    monkeypatch.setattr(pools.Pool, "lead", fail_at_the_third)
    workdir.run(f"{COMMAND} --parts 2", 1)
    workdir.run(f"{COMMAND} --parts 2")
    assert len(solves) == 1 + 3 + 1  # the proven solve, the folds, and the one that failed
    assert pd.read_parquet("out").equals(pd.read_parquet("out-expected"))


def test_what_is_refused(workdir):
    table = pd.DataFrame({"source": range(8), "target": range(1, 9), "weight": 1.0})
    workdir.labels({0: "a", 80: "b"})
    for bad, words in [
        (table.assign(weight=[1.0] * 7 + [-1]), "s3.parquet, row 2: the weight is -1"),
        (table.assign(target=pd.array([None, *range(7)])), "s0.parquet, row 1: an edge needs two"),
        (table, "no id '80'"),
    ]:
        workdir.write(bad, "in")
        assert (words in workdir.run(COMMAND, 1), Path("out").exists()) == (True, False)
    assert "needs --method p-laplace" in workdir.run("label --edges in --labels y.csv -o out", 1)
    for flag in "--balance", "--bipartite", "--suggest 3", "--memory 1GB", "--keep-columns":
        assert f"{flag.split()[0]} has no effect" in workdir.run(f"{COMMAND} {flag}", 1)
    assert "-p is 1.0" in workdir.run(f"{COMMAND} -p 1", 1)


@pytest.mark.parametrize("unit", [None, 2.0])
@pytest.mark.parametrize("width", [1, 3, 20])
def test_a_part_against_the_naive_operator(width, unit):
    random, runner = np.random.default_rng(width), Runtime().quiet()
    W = np.triu(random.uniform(0.1, 2, (12, 12)), 1)
    W[0, 1] = 2.0
    rows, free, u = sp.csr_array((W := W + W.T)[:8]), np.arange(12) < 7, random.random((12, width))
    offsets = np.pad(rows.indptr, (0, 4), "edge").astype(np.uintp)
    part = _core.Part(offsets, rows.indices.astype(np.uint32), rows.data, free, (3.0, unit), runner)
    changes = np.transpose([operator(W, v, 3, bool(unit)) - v for v in u.T]) * free[:, None]
    assert np.array_equal(np.sign(part.residuals(u, runner)), np.sign(changes))
    assert unit or np.allclose(part.residuals(u.astype(np.float32), runner), changes, atol=1e-6)
    upper = part.swept(u, [1e-6] * width, 300, runner)
    assert np.array_equal(upper[7:], u[7:])
    upper[3, -1] -= 1e-5
    assert part.check(upper, True, runner) == [True] * (width - 1) + [False]
    assert not any(part.check(upper, False, runner))
    with pytest.raises(ValueError, match="one row for each node"):
        part.check(upper[1:], True, runner)

"""The default on the command line: node features, abstaining, and a start from no labels."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

KINDS = np.array(["rose", "iris", "lily"])[np.arange(150) % 3]


@pytest.fixture
def nodes(run):
    """The links say nothing, and the features all."""
    random = np.random.default_rng(0)
    names = np.array([f"n{k}" for k in range(150)])
    edges = pd.DataFrame({"source": names, "target": np.roll(random.permutation(names), 1)})
    edges = pd.concat([edges, pd.DataFrame({"source": names, "target": np.roll(names, 50)})])
    edges[edges.source != edges.target].to_csv("edges.csv", index=False)
    table = pd.DataFrame(random.normal(8 * np.eye(3)[np.arange(150) % 3]), columns=list("xyz"))
    table = table.assign(id=names, kind=np.where(np.arange(150) < 30, KINDS, ""))
    table.sample(frac=1, random_state=0).to_csv("nodes.csv", index=False)
    return table


NETWORK = "label nodes.csv --edges edges.csv --label-column kind"


def share_right(done):
    return np.mean([done.labels[f"n{k}"] == kind for k, kind in enumerate(KINDS)])


def test_a_node_table_brings_its_features(run, nodes):
    done = run(NETWORK)
    assert share_right(done) > 0.97
    assert list(done.table) == ["id", "label", "confidence", "status"]
    assert re.search(r"^evidence .*\d+%", done.err, re.M)
    assert re.search(r"^expected +\d+% .* likely \d+% to \d+%", done.err, re.M)
    assert share_right(run(f"{NETWORK} --ignore x --ignore y --ignore z")) < 0.9


def test_names_and_gaps_in_a_node_table(run, nodes):
    nodes.assign(x=nodes.x.mask(nodes.index % 5 == 0), who="Dr " + nodes.id).to_csv(
        "nodes.csv", index=False
    )
    done = run(NETWORK)
    assert share_right(done) > 0.95
    assert re.search("'x' as numbers, with gaps\n.*'y', 'z' as numbers\n.*'who' left out", done.err)


def test_abstaining(run, nodes, capsys):
    nodes.loc[147:, ["x", "y", "z"]] += np.array([[12, 0, 0], [-5, 12, -5], [-6, -6, 14]])
    nodes.to_csv("nodes.csv", index=False)
    command = "label nodes.csv --label-column kind"
    plain, done = run(command).table, run(f"{command} --abstain")
    assert list(done.table) == [*plain, "novelty"]
    assert done.table.status[147:].tolist() == ["novel"] * 3
    blank = done.table.label == ""
    assert 3 <= blank.sum() < 12
    assert done.table.label[~blank].equals(plain.label[~blank])
    assert re.search(f"^left blank +{blank.sum()} rows", done.err, re.M)
    assert set(run(f"{command} --abstain 1").table.status[30:]) == {"unsure", "novel"}
    run(f"{command} --abstain --regress").refused("--abstain")
    with pytest.raises(SystemExit):
        run(f"{command} --abstain 80")
    assert "'80' is not a number from 0 to 1" in capsys.readouterr().err


@pytest.mark.parametrize("data", ["nodes.csv", "nodes.csv --edges edges.csv"])
def test_a_start_from_no_labels(run, nodes, data):
    nodes.drop(columns="kind").to_csv("nodes.csv", index=False)
    run(f"label {data}").refused("--suggest")
    done = run(f"label {data} --suggest 12 --suggest-file first.csv")
    assert (done.code, done.out) == (0, "")
    asked = pd.read_csv("first.csv")
    assert (asked.id.nunique(), asked.label.count()) == (12, 0)
    asked.assign(label=KINDS[asked.id.str[1:].astype(int)]).to_csv("first.csv", index=False)
    assert share_right(run(f"label {data} --labels first.csv")) > 0.9


def test_an_empty_label_column_is_a_start_too(run, nodes):
    nodes.assign(kind="").to_csv("nodes.csv", index=False)
    run("label nodes.csv --label-column kind").refused("--suggest")
    assert run("label nodes.csv --label-column kind --suggest 4 -o out.csv").code == 0
    assert len(pd.read_csv("out.suggest.csv")) == 4
    assert not Path("out.csv").exists()

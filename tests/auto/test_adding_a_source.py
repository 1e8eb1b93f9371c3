"""The source that CONTRIBUTING.md shows, added with one new file and one registry line."""

import re
from pathlib import Path

import numpy as np
import pytest

import tugofwar as tow
from tugofwar.auto import sources

GUIDE = (Path(__file__).parents[2] / "CONTRIBUTING.md").read_text(encoding="utf-8")


@pytest.fixture
def add_source(tmp_path, monkeypatch):
    def add():
        code = re.search(r"^```python\n(.*?)^```", GUIDE, re.MULTILINE | re.DOTALL)[1]
        line = re.search(r'`"(\w+:\w+)",`', GUIDE)[1]
        (tmp_path / f"{line.partition(':')[0]}.py").write_text(code, encoding="utf-8")
        monkeypatch.setattr(sources, "__path__", [*sources.__path__, str(tmp_path)])
        monkeypatch.setattr(sources, "REGISTRY", [*sources.REGISTRY, line])

    return add


@pytest.mark.filterwarnings("ignore:the result is near chance")  # without the new source
def test_the_new_source_is_weighed_and_helps(add_source, monkeypatch):
    # Two classes that link at random, and differ only in how many links their nodes have. The trees
    # would find that too, so they are given nothing to split on.
    monkeypatch.setattr("tugofwar.auto.views.node_columns", lambda links: None)
    random, truth = np.random.default_rng(0), np.arange(1000) % 2
    ends = random.choice(1000, (2, 10_000), p=(1 + 3 * truth) / 2500)
    graph = tow.Graph.from_edges(*ends[:, ends[0] != ends[1]], ids=range(1000))
    y = np.where(np.arange(1000) < 200, truth, -1)
    before = tow.AutoClassifier(class_prior="uniform").fit(graph, y)
    add_source()
    after = tow.AutoClassifier(class_prior="uniform").fit(graph, y)
    assert set(after.evidence_) == {*before.evidence_, "degree"}
    assert after.score(graph, truth) > max(before.score(graph, truth) + 0.1, 0.9)
    assert after.confidence_[y < 0].mean() > before.confidence_[y < 0].mean()
    assert after.explain(500).size


def test_it_stays_out_where_it_does_not_apply(add_source):
    X, y = (
        np.random.default_rng(0).normal(5 * (np.arange(60)[:, None] % 2), size=(60, 3)),
        {0: 0, 1: 1},
    )
    before = tow.AutoClassifier().fit(X, y).scores_
    add_source()
    np.testing.assert_array_equal(tow.AutoClassifier().fit(X, y).scores_, before)

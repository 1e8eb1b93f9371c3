"""The manual's code runs, its links lead somewhere, and it lists exactly the public names."""

import importlib
import re
import shlex
import warnings
from pathlib import Path

import pandas as pd
import pytest

from tugofwar.cli import main

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def run(page):
    names = {}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"2 of 6 rows are unreachable")  # the tutorial's network
        for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
            if language == "python":
                exec(compile(code, page.name, "exec"), names)
            else:
                program, *flags = shlex.split(code)
                assert (program, main(flags)) == ("tugofwar", 0)
    return names


def test_the_tutorial_shows_what_it_says(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found = run(ROOT / "docs" / "tutorial.md")
    assert (pd.read_csv("topics.csv").label == found["tickets"].topic).mean() > 0.9
    assert pd.read_csv("new.csv").label.tolist() == ["delivery"]
    assert 0.9 < found["accuracy"] < found["improved"]
    assert found["novel"][found["truth"] == 6].mean() > 0.5 > 0.1 > found["novel"].mean()
    assert found["doubted"] == found["changed"]
    assert found["network"].transduction_.tolist() == ["red", "red", "blue", "blue", None, None]
    assert (pd.read_csv("better.csv").label == found["truth"]).mean() > 0.9


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page.stem != "tutorial" and BLOCK.search(page.read_text("utf-8"))],
    ids=lambda page: page.name,
)
def test_the_code_of_the_other_pages_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "tow" in run(page)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.is_file()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


def test_the_api_page_lists_the_exports():
    listed, text = {}, (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    for module, names in re.findall(r"^\| ?`?([\w.]*)`? \| (`.*?) \|", text.split("##")[0], re.M):
        own = listed.setdefault(module or "tugofwar", set())
        own.update(re.findall(r"`(\w+)`", names))
    listed["tugofwar"] |= {"datasets", "theory"}
    assert len(listed) == 6
    for module, names in listed.items():
        assert names == set(importlib.import_module(module).__all__)

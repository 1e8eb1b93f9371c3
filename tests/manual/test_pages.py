"""The manual's code runs, its links lead somewhere, and it lists exactly the public interface.

Blocks of ``python`` and ``sh`` are run, in the order of their page. Blocks of ``console`` need a
download, a browser or a cluster, so only their flags are checked.
"""

import importlib
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tugofwar.cli import main

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
TUTORIAL = DOCS / "tutorial.md"
PAGES = [
    *(ROOT / name for name in ("README.md", "CHANGELOG.md", "CONTRIBUTING.md")),
    *sorted(page for page in DOCS.rglob("*.md") if "_build" not in page.relative_to(DOCS).parts),
]
# These two pages show other programs' flags, and code that belongs inside the package.
FOR_CONTRIBUTORS = ("CONTRIBUTING.md", "architecture.md")
USER_PAGES = [page for page in PAGES if page.name not in FOR_CONTRIBUTORS]
PUBLIC_SUBMODULES = ("datasets", "embeddings", "igt", "plots", "theory")
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]*")


def text_of(page):
    return page.read_text(encoding="utf-8")


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def run(page):
    """Gives the variables that the page's Python has set."""
    variables = {}
    for language, code in BLOCK.findall(text_of(page)):
        if language == "python":
            exec(compile(code, page.name, "exec"), variables)
            continue
        for line in code.replace("\\\n", "").splitlines():
            program, *arguments = shlex.split(line)
            assert (program, main(arguments)) == ("tugofwar", 0), line
    return variables


@pytest.fixture
def readers_files(tmp_path, monkeypatch, tickets):
    """Works in a folder with the files that the pages take a reader to have."""
    monkeypatch.chdir(tmp_path)
    random, rows = np.random.default_rng(0), np.arange(120)
    group, is_known = rows % 2, rows < 12
    labels = np.where(is_known, np.array(["a", "b"])[group], "")
    points = random.normal(3 * np.c_[group, 1 - group, group, 1 - group])
    numbers = pd.DataFrame(points).add_prefix("x")
    people = pd.DataFrame(
        {
            "age": np.where(rows % 9, random.normal(35 + 15 * group, 6).round(), np.nan),
            "income": [f"${income:,.2f}" for income in random.normal(3000 + 2000 * group, 500)],
            "store": random.integers(1, 5, rows.size),
            "city": random.choice(["Leeds", "York", "Hull"], rows.size),
            "joined": pd.date_range("2020-01-01", periods=rows.size, freq="5D"),
        }
    )
    ring = np.r_[rows, rows, 0], np.r_[(rows + 2) % rows.size, (rows + 6) % rows.size, 1]
    edges = pd.DataFrame({"source": ring[0], "target": ring[1]})
    tables = {
        "people": people.assign(y=labels),
        "more-people": people[60:],
        "tickets": tickets[["body", "y"]],
        "known": pd.DataFrame({"id": rows, "label": labels})[is_known],
        "edges": edges,
        "nodes": numbers.assign(id=rows, team=labels),
        "films": numbers.assign(genres=np.where(labels == "a", "a;c", labels)),
        "houses": numbers.assign(price=np.where(rows < 30, points.sum(axis=1), np.nan)),
    }
    for name, table in tables.items():
        table.to_csv(f"{name}.csv", index=False)
    np.save("embeddings.npy", points)
    for name, table in {"shards": numbers, "more-shards": numbers, "edge-shards": edges}.items():
        Path(name).mkdir()
        table[:60].to_parquet(f"{name}/0.parquet", index=False)
        table[60:].to_parquet(f"{name}/1.parquet", index=False)


def test_the_tutorial_shows_what_it_says(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shown = run(TUTORIAL)
    first, better = pd.read_csv("out.csv"), pd.read_csv("better.csv")
    assert list(first) == list(pd.read_csv("new.csv")) == ["id", "label", "confidence", "status"]
    assert first.status.value_counts().to_dict() == {"given": 9, "predicted": 169}
    assert (better.status == "given").sum() == 9 + 5
    assert "cross-validated on 14 labels" in capsys.readouterr().err
    assert all((table.label == shown["cultivars"]).mean() > 0.9 for table in (first, better))
    assert pd.read_csv("new.csv").label.tolist() == ["A", "B", "C"]
    assert (pd.read_csv("topics.csv").label == shown["tickets"].topic).mean() > 0.9

    assert 0.9 < shown["accuracy"] < min(shown["improved"], shown["sure_accuracy"])
    is_six = shown["truth"] == 6
    assert shown["novel"][is_six].mean() > 0.5 > 0.1 > shown["novel"][~is_six].mean()
    assert shown["doubted"] == shown["changed"]


@pytest.mark.parametrize(
    "page",
    [page for page in USER_PAGES if page != TUTORIAL and BLOCK.search(text_of(page))],
    ids=name_of,
)
@pytest.mark.usefixtures("readers_files")
def test_the_code_of_the_other_pages_runs(page):
    run(page)


@pytest.mark.usefixtures("readers_files")
def test_the_summary_has_the_lines_that_the_page_on_tables_quotes(capsys):
    assert main(shlex.split("label people.csv --label-column y -o out.csv")) == 0
    quoted = re.findall(r"^read  .*", text_of(DOCS / "how-to" / "tables.md"), re.MULTILINE)
    assert quoted
    assert set(quoted) <= set(capsys.readouterr().err.splitlines())


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / path if path else page
        assert target.is_file(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


def test_the_reference_lists_exactly_the_public_names():
    text = text_of(DOCS / "reference" / "api.md")
    listed = [
        f"{module}.{name}"
        for module, block in re.findall(r"currentmodule:: (\S+)(.*?)```", text, re.DOTALL)
        for name in re.findall(r"^   (\w+)$", block, re.MULTILINE)
    ]
    modules = ["tugofwar", *(f"tugofwar.{name}" for name in PUBLIC_SUBMODULES)]
    public = {
        f"{path}.{name}" for path in modules for name in importlib.import_module(path).__all__
    }
    assert sorted(listed) == sorted(public - set(modules))


@pytest.fixture
def flags(capsys):
    """The long flags that the help of any command shows."""

    def help_of(*command):
        with pytest.raises(SystemExit):
            main([*command, "--help"])
        return capsys.readouterr().out

    commands = re.search(r"\{(.*?)\}", overview := help_of())[1].split(",")
    return set(FLAG.findall(overview + "".join(map(help_of, commands))))


def test_the_reference_lists_exactly_the_flags(flags):
    assert set(FLAG.findall(text_of(DOCS / "reference" / "command-line.md"))) == flags


def test_the_pages_name_no_flag_that_the_commands_lack(flags):
    for page in USER_PAGES:
        without_dask = re.sub(r"^dask .*", "", text_of(page), flags=re.MULTILINE)
        assert set(FLAG.findall(without_dask)) <= flags, name_of(page)

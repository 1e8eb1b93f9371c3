"""The parts of the page for a project that goes on, in a real browser and mostly by keyboard."""

import json
import re
import threading

import numpy as np
import pandas as pd
import pytest

import tugofwar as tow
from tugofwar.review import last_guesses
from tugofwar.review.bulk import Selection, bulk_step
from tugofwar.session.open_session import OpenSession

from .test_page import expect, give, settle, shown, visit
from .test_server import ask

MARKUP = '<img src=x onerror="document.title=1"><b>'


@pytest.fixture
def table(serve):
    """300 rows of three kinds, of which the first nine have labels."""
    random, codes = np.random.default_rng(0), np.arange(300) % 3
    frame = pd.DataFrame(
        {
            "age": (25 + 20 * codes + random.normal(0, 2, 300)).round(1),
            "spend": random.normal(50, 10, 300).round(1),
            MARKUP: np.array([MARKUP, "Bonn"])[np.arange(300) % 2],
        }
    )
    served = serve(frame, {row: "xyz"[codes[row]] for row in range(9)})
    served.frame = frame
    return served


def selected(page, n):
    expect(page.locator("#bulk-count")).to_contain_text(re.compile(rf"^{n} rows? selected"))


def test_filter_accept_and_undo(page, table):
    before = table.given
    visit(page, table)
    page.keyboard.press("b")
    selected(page, 291)
    expect(page.locator("#grid .item")).to_have_count(60)
    page.keyboard.type("fy")
    page.keyboard.press("Enter")
    guessed = table.session.table().query("label == 'y' and status == 'predicted'").id
    selected(page, len(guessed))
    page.get_by_text("Filter by a column").press("Enter")
    for keys in "spend", ">", "50":
        page.keyboard.type(keys)
        page.keyboard.press("Tab")
    rows = [row for row in guessed if table.frame.spend[row] > 50]
    selected(page, len(rows))
    for key in "ArrowRight", "Space":
        page.keyboard.press(key)
    selected(page, len(rows) - 1)
    left_out = int(page.locator("#grid [aria-checked='false'] bdi").first.inner_text().split()[0])
    assert page.locator("#bulk-dialog img, #bulk-dialog b").count() == 0
    page.keyboard.press("y")
    expect(page.locator("#message")).to_contain_text(f"Accepted {len(rows) - 1} rows")
    assert table.given == before | {row: "y" for row in rows if row != left_out}
    assert shown(page) not in table.given
    page.keyboard.press("u")
    settle(page)
    assert table.given == before


def test_ticked_rows_are_relabelled_and_teach_the_new_class(page, table):
    visit(page, table)
    page.keyboard.type("b")
    page.fill("#by-text", "bonn")
    selected(page, 146)
    page.keyboard.press("Enter")
    for key in "g", "n", "ArrowDown", "Space", "ArrowDown", "Space", "r":
        page.keyboard.press(key)
    page.keyboard.insert_text(MARKUP)
    page.keyboard.press("Enter")
    expect(page.locator("#classes button")).to_have_count(4)
    steps = table.session.history().query("action == 'relabel'")
    assert (steps.label.tolist(), (steps.id % 2).tolist()) == ([MARKUP] * 2, [1, 1])
    assert f"{MARKUP}" in table.session._work.fit(table.session._work.answers()).result.classes
    assert page.locator("body b, main img").count() == 0


@pytest.mark.parametrize("by_keys", [False, True])
def test_a_lasso_selects_a_region_of_the_map(page, table, by_keys):
    visit(page, table)
    expect(page.locator("#map")).to_have_attribute("data-steps", "1")
    places, box = table.session._work.map_points(), page.locator("#map").bounding_box()
    size = np.array([box["width"], box["height"]]).round()
    corners = np.array([[0, 0], [0, 10], [-12, 10], [-12, -10], [0, -10]]) * 14
    if by_keys:
        page.keyboard.press("m")
        for arrow, n in ("Down", 10), ("Left", 12), ("Up", 20), ("Right", 12):
            for key in ["Space", *[f"Arrow{arrow}"] * n]:
                page.keyboard.press(key)
        page.keyboard.press("Enter")
    else:
        page.keyboard.down("Shift")
        for place, (x, y) in enumerate(corners + size / 2 + [box["x"], box["y"]]):
            page.mouse.move(x, y)
            if not place:
                page.mouse.down()
        page.mouse.up()
    offsets = 0.94 * size.min() * (places[9:] - 0.5)
    low, high = (
        np.all(
            (corners.min(axis=0) + pixels < offsets) & (offsets < corners.max(axis=0) - pixels),
            axis=1,
        ).sum()
        for pixels in (1, -1)
    )
    expect(page.locator("#bulk-count")).to_contain_text("rows selected")
    assert 20 < low <= int(page.inner_text("#bulk-count").split()[0]) <= high < 270


def test_what_was_seen_is_accepted_and_later_labels_stay(page, table):
    visit(page, table)
    page.keyboard.press("b")
    selected(page, 291)
    table.session.label({0: "y", 3: "y", 6: "y", 10: "z"})
    expect(page.locator("#count")).to_contain_text("10 of 300")
    page.keyboard.press("y")
    expect(page.locator("#count")).to_contain_text("300 of 300")
    assert (table.given[10], table.given[12]) == ("z", "x")


def test_keys_stay_and_why_names_columns(page, table):
    visit(page, table)
    for _ in range(6):
        assert page.locator(".choice .name").all_inner_texts() == ["x", "y", "z"]
        row = shown(page)
        page.keyboard.press("y")
        settle(page)
        assert table.given[row] == "xyz"[row % 3]
    expect(page.locator("#why:not(.old) .column").first).to_contain_text(
        f"age {table.frame.age[shown(page)]:g}"
    )
    give(page, "a")
    assert page.locator(".choice .name").all_inner_texts() == ["x", "y", "z", "a"]
    settle(page)
    page.reload()
    expect(page.locator(".choice .name")).to_have_text(["x", "y", "z", "a"])


def test_an_open_page_follows_an_add_and_shows_a_new_class(page, table):
    visit(page, table)
    strangers = table.frame[:30].assign(spend=table.frame.spend[:30] + 90)
    with pytest.warns(UserWarning, match="unlike the fitted"):
        table.session.add(strangers)
    expect(page.locator("#notices")).to_contain_text("30 of the 30 new rows may be of a new class")
    expect(page.locator("#count")).to_have_text("9 of 330 rows labelled")
    page.keyboard.type("wj")
    expect(page.locator("#row-title")).to_have_text(re.compile(r"Row 3[0-2]\d"))
    row = give(page, "rich")
    settle(page)
    assert table.given[row] == "rich"


def test_the_page_says_what_a_proof_covers(page, table):
    session = table.session
    session.prove(0.8)
    while not session.proven:
        session.label({row: "xyz"[row % 3] for row in session.suggest(20)})
    session.add(table.frame[:12].assign(age=table.frame.age[:12] + 0.05))
    page.goto(table.address)
    expect(page.locator("#verdict")).to_contain_text(
        re.compile("of the 300 labels.*not cover the 12 rows")
    )
    expect(page.locator("#row-title")).to_have_text(re.compile(r"Row 3[01]\d"))
    page.keyboard.press("b")
    page.keyboard.press("Escape")
    page.keyboard.press("t")
    page.keyboard.press("Enter")
    expect(page.locator("#verdict")).not_to_contain_text("not cover")


def test_two_people_get_other_rows_and_see_where_they_disagree(page, table):
    visit(page, table)
    other = page.context.new_page()
    visit(other, table)
    other.keyboard.press("i")
    other.keyboard.insert_text(MARKUP)
    with other.expect_navigation():
        other.keyboard.press("Enter")
    settle(other)
    shown(other)
    queues = [
        {
            card["row"]
            for card in page.request.get(f"{table.address}api/queue", params={"by": name}).json()[
                "cards"
            ]
        }
        for name in ("a", MARKUP)
    ]
    assert (min(map(len, queues)), queues[0] & queues[1]) == (30, set())
    other.keyboard.type("lj")
    expect(other.locator("#row-title")).to_have_text("Row 0")
    other.keyboard.press("2")
    expect(page.locator("#tabs")).to_contain_text("Disputed 1")
    page.keyboard.type("gj")
    expect(page.locator("#row-state")).to_have_text(f"a: x · {MARKUP}: y")
    page.keyboard.press("2")
    expect(page.locator("#tabs")).to_contain_text("Disputed 0")
    assert table.session.history().annotator.tolist()[-2:] == [MARKUP, "a"]
    assert other.locator("body b").count() == 0


def test_several_labels_are_ticked_and_then_given(page, serve):
    has = np.random.default_rng(0).random((200, 2)) < 0.5
    truth = [[name for name, own in zip("pq", row, strict=True) if own] for row in has]
    points = np.random.default_rng(1).normal(has * 8.0)
    served = serve(points, dict(enumerate(truth[:30])), multi_label=True)
    first = visit(page, served)
    page.keyboard.press("Enter")
    second = shown(page)
    for key in "1", "2":
        page.keyboard.press(key)
    give(page, "r")
    assert shown(page) == second
    page.keyboard.press("Enter")
    settle(page)
    labels = served.session.table().label
    assert (labels[first], labels[second]) == (
        truth[first],
        sorted({"p", "q", "r"} - {*truth[second]}),
    )
    page.keyboard.press("b")
    selected(page, 168)
    page.keyboard.type("rs")
    page.keyboard.press("Enter")
    expect(page.locator("#count")).to_contain_text("200 of 200")
    assert all(
        "s" in names
        for row, names in enumerate(served.session.table().label)
        if row > 29 and row not in (first, second)
    )


def test_the_sure_rows_and_the_history_are_exported(page, table):
    visit(page, table)
    page.keyboard.press("e")
    page.fill("#export-least", "100")
    with page.expect_download() as download:
        page.get_by_text("JSONL").press("Enter")
    rows = [json.loads(line) for line in download.value.path().read_text().splitlines()]
    assert [(row["id"], row["age"]) for row in rows] == list(enumerate(table.frame.age[:9]))
    tow.Session(table.path, annotator="=1+1").skip(20)
    assert b",'=1+1,skip,20," in ask(table.address, "api/export/history.csv")[1]


@pytest.mark.parametrize(
    "body",
    [
        [],
        {"x": 1},
        {"least": "a"},
        {"text": 1},
        {"lasso": [[1]]},
        {"conditions": [["age", "~", "1"]]},
        {"conditions": [[MARKUP, "<", "1"]]},
    ],
)
def test_a_bad_filter_gets_a_message(table, body):
    while not json.loads(ask(table.address, "api/snapshot")[1])["hasMap"]:
        pass
    assert ask(table.address, "api/select", body)[0] == 400


def test_a_label_given_in_bulk_leaves_later_and_checked_labels_as_they_are(tmp_path):
    session = tow.Session.create(tmp_path / "tags.tow", np.arange(20.0)[:, None], multi_label=True)
    session.label({0: ["a"], 1: ["a"]})
    seen = session._work.answers()
    selection = Selection(np.arange(2), seen.labels, seen, None)
    session.label({0: ["a", "b"]})
    session._work.file.write([bulk_step(session._work, "key", selection, selection.rows, "c")])
    assert session.table().label[:2].tolist() == [["a", "b"], ["a", "c"]]
    assert session._work.answers().checked.n_labels == 2


def test_a_reopened_page_shows_the_last_labels_before_its_fit(page, table, monkeypatch):
    visit(page, table)
    settle(page)
    table.stop()
    session, has_shown = table.session._work, threading.Event()
    recalled = last_guesses.recall(session, session.answers())
    assert recalled.labels.named(np.arange(300), session.answers().names) == [
        *table.session.table().label
    ]
    fit = OpenSession.fit
    monkeypatch.setattr(OpenSession, "fit", lambda *both: has_shown.wait() and fit(*both))
    table.start()
    try:
        page.goto(table.address)
        expect(page.locator("#map")).to_have_attribute("data-steps", "1")
    finally:
        has_shown.set()
    table.session.label({200: "z"})
    assert last_guesses.recall(session, session.answers()) is None

"""The page in a real browser. Only the test of the map uses the mouse."""

import io
import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import tugofwar as tow

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)

# Presses keys within one task, so that no reply can come between them, and notes what each saw.
BURST = """(keys) => [...keys].map((key) => {
  const seen = [document.getElementById("row").dataset.row,
                document.querySelectorAll(".choice .name")[key - 1]?.textContent];
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  return seen;
})"""


def shown(page):
    return int(
        page.wait_for_selector("#row[data-row]:not([data-row=''])").get_attribute("data-row")
    )


def settle(page):
    expect(page.locator("#saved")).to_have_text("Saved")


def visit(page, served):
    page.goto(served.address)
    settle(page)
    return shown(page)


def give(page, name, opener="n"):
    row = shown(page)
    page.keyboard.press(opener)
    page.keyboard.insert_text(name)
    page.keyboard.press("Enter")
    return row


def test_from_no_labels_to_an_export(page, serve):
    digits = tow.datasets.load("digits")
    served = serve(digits.features)
    visit(page, served)
    expect(page.locator("#row img")).to_have_js_property("naturalWidth", 8)
    rows = [give(page, f"digit {digits.labels[shown(page)]}") for _ in range(25)]
    settle(page)
    assert served.given == {row: f"digit {digits.labels[row]}" for row in rows}
    expect(page.locator("#count")).to_have_text("25 of 1,797 rows labelled")
    expect(page.locator("#range")).to_have_text(re.compile(r"likely \d+% to \d+%"))
    expect(page.locator("#curve polyline")).to_have_count(1)
    expect(page.locator("#classes button")).to_have_count(10)
    expect(page.locator("#why:not(.old) .item").first).to_contain_text("digit")
    page.keyboard.press("e")
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    table = pd.read_csv(download.value.path())
    assert np.mean(table.label == [f"digit {k}" for k in digits.labels]) > 0.9


def test_fast_typing_puts_each_label_on_the_row_that_was_shown(page, texts):
    expected = texts.given
    visit(page, texts)
    seen = page.evaluate(BURST, "123s" * 6)
    for keys in ["21", "3", "s12", "3321"]:  # and while refits arrive
        page.wait_for_selector("#row:not([data-row=''])")
        seen += page.evaluate(BURST, keys)
    settle(page)
    assert len({row for row, _ in seen if row}) == 34
    assert texts.given == expected | {int(row): name for row, name in seen if name}


def test_skip_undo_and_reload_keep_the_place(page, texts, tickets):
    before, first = texts.given, visit(page, texts)
    expect(page.locator("#row")).to_have_text(tickets.body[first])
    page.keyboard.press("1")
    second = shown(page)
    page.keyboard.press("s")
    third = shown(page)
    settle(page)
    page.reload()
    settle(page)
    assert shown(page) == third
    for row in second, first:
        page.keyboard.press("u")
        assert shown(page) == row
    settle(page)
    assert texts.given == before
    assert second in texts.session.suggest(90)


def test_a_lost_connection_is_shown_and_a_restart_loses_nothing(page, texts):
    before = texts.given
    visit(page, texts)
    texts.stop()
    expect(page.locator("#lost")).to_contain_text("The connection is lost")
    labels = {give(page, name): name for name in ("login", "billing")}
    expect(page.locator("#lost")).to_contain_text("keeps 2 answers")
    place = shown(page)
    texts.start()
    expect(page.locator("#lost")).to_be_hidden()
    settle(page)
    assert texts.given == before | labels
    texts.stop()
    texts.start()
    assert visit(page, texts) == place


def test_an_unsent_label_outlives_a_reload(page, texts):
    visit(page, texts)
    page.route("**/api/actions*", lambda route: route.abort())
    row = give(page, "kept")
    expect(page.locator("#lost")).to_be_visible()
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    assert row not in texts.given
    page.unroute("**/api/actions*")
    settle(page)
    assert texts.given[row] == "kept"


def test_text_stays_text(page, serve):
    markup = '<img src=x onerror="document.title=1"><b>'
    frame = pd.DataFrame({markup: [f"{markup} word{k % 3} {k}" for k in range(12)]})
    served = serve(frame.rename(lambda k: f"{markup}{k}"), text_column=markup, encoder="tfidf")
    visit(page, served)
    rows = [give(page, name) for name in (markup, "__proto__")]
    settle(page)
    assert served.given == dict(zip(rows, (markup, "__proto__"), strict=True))
    for place in "#row", "#row-title", "#choices", "#classes", "#items", "#why":
        expect(page.locator(place)).to_contain_text(markup)
    assert page.locator("main img, main b").count() == 0


def test_the_box_finds_one_of_hundreds_of_classes(page, serve):
    points = np.random.default_rng(0).normal(size=(600, 3))
    served = serve(points, {row: f"kind_{row}_Ä" for row in range(300)})
    visit(page, served)
    expect(page.locator(".choice")).to_have_count(9)
    row = give(page, "a 271", "/")
    settle(page)
    assert served.given[row] == "kind_271_Ä"


def test_lists_lead_to_a_doubtful_label_and_to_a_text(page, serve, tickets):
    labels = {row: tickets.topic[row] for row in range(0, 90, 2)} | {4: "login"}
    frame = pd.DataFrame(
        {"body": tickets.topic + " desk of " + tickets.topic + ": " + tickets.body}
    )
    served = serve(frame, labels, text_column="body", encoder="tfidf")
    visit(page, served)
    expect(page.locator("#tabs")).to_contain_text(re.compile("Doubtful [1-9]"))
    page.evaluate(BURST, "dj")  # the second comes before the list does
    expect(page.locator("#row-state")).to_have_text(re.compile("the other labels say billing"))
    assert give(page, "bill", "/") == 4
    page.keyboard.type("afCOURIER late")
    expect(page.locator("#items .item")).to_have_count(2)
    page.keyboard.press("Enter")
    expect(page.locator("#row")).to_contain_text("My courier is late.")
    page.keyboard.press("f")
    for key in "Delete", "Escape", "c", "Enter":
        page.keyboard.press(key)
    expect(page.locator("#list-note")).to_contain_text("rows of billing")
    give(page, "money", "r")
    settle(page)
    assert (served.given[4], set(served.given.values())) == (
        "money",
        {"money", "delivery", "login"},
    )


def test_the_map_follows_the_labels_and_opens_rows(page, serve):
    served = serve(nx.karate_club_graph(), {0: "teacher", 33: "officer"})
    visit(page, served)
    canvas = page.locator("#map")
    expect(canvas).to_have_attribute("data-steps", "1")
    places, box = served.session._work.map_points(), canvas.bounding_box()
    size = np.array([box["width"], box["height"]])
    x, y = size / 2 + 0.94 * size.min() * (places[11] - 0.5)
    canvas.click(position={"x": float(x), "y": float(y)})
    expect(page.locator("#row-title")).to_have_text("Row 11")
    expect(page.locator("#row")).to_contain_text(re.compile("1 neighbour.*teacher"))
    before = canvas.screenshot()
    served.session.label({0: "officer", 33: "teacher"})  # as another process would
    expect(canvas).to_have_attribute("data-steps", "2")
    assert canvas.screenshot() != before
    for key in "Escape", "m", "Enter":
        page.keyboard.press(key)
    middle = np.linalg.norm(places - 0.5, axis=1).argmin()
    expect(page.locator("#row-title")).to_have_text(f"Row {middle}")


def test_proving_hides_the_guess_of_a_drawn_row_and_says_when_it_is_done(serve, page):
    random = np.random.default_rng(0)
    codes = random.integers(3, size=600)
    truth = np.array(["c", "b", "a"])[codes].tolist()
    served = serve(random.normal(np.c_[codes == 1, codes == 2] * 7.0), dict(enumerate(truth[:30])))
    page.goto(served.address)
    page.wait_for_selector(".choice")
    page.keyboard.press("t")
    page.fill("#target", "85")
    page.keyboard.press("Enter")
    page.wait_for_selector("#proof:visible")
    bounds, n_drawn = [], 0
    while True:
        page.wait_for_selector("#verdict.good:visible, .choice")
        if page.is_visible("#verdict"):
            break
        shown = page.evaluate(
            """() => [row.dataset.row, document.getElementById("row-state").textContent,
                [...document.querySelectorAll(".choice")].map((one) => one.textContent),
                document.querySelectorAll(".choice.best, #why .item").length, bound.textContent]"""
        )
        row, state, keys, n_hints, bound = shown
        if not row:
            continue
        if state == "drawn at random":
            assert (keys, n_hints) == (["1a", "2b", "3c"], 0)
            card = page.request.get(f"{served.address}api/rows/{row}").json()["card"]
            assert (card["guess"], card["choices"]) == (-1, [])
            n_drawn += 1
        page.keyboard.press(next(key[0] for key in keys if key[1] == truth[int(row)]))
        page.wait_for_selector("#saved:text-is('Saved')")
        bounds.append(float(bound.removesuffix("%")))
    assert n_drawn >= 15
    assert bounds[0] < bounds[-1]
    assert "of the 600 labels are right" in page.inner_text("#verdict")
    assert served.session.proven
    report = page.request.get(f"{served.address}api/export/report.html").text()
    assert "Proven: 85% of the labels are right" in report
    table = pd.read_csv(
        io.StringIO(page.request.get(f"{served.address}api/export/table.csv").text())
    )
    assert table.label.tolist() == served.session.audit().labels.tolist()


def test_the_page_starts_with_the_named_classes(serve, page):
    with pytest.warns(UserWarning, match="only declare"):
        served = serve(np.random.default_rng(0).random((40, 2)), classes=["cat", "dog"])
    page.goto(served.address)
    page.wait_for_selector(".choice >> nth=1")
    assert page.locator(".choice .name").all_inner_texts() == ["cat", "dog"]
    assert page.locator(".class .chip").all_inner_texts() == ["cat", "dog"]

"""Mixed tables need no flag, however they were saved, and a saved model knows its columns."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tugofwar as tow
from tugofwar.io.rows import new_rows

N = 200
RANDOM = np.random.default_rng(0)
TRUTH = np.array(["a", "b"] * (N // 2))
PEOPLE = pd.DataFrame(
    {
        "length": RANDOM.normal(np.where(TRUTH == "a", 190, 220), 5).round(1),
        "price": RANDOM.normal(np.where(TRUTH == "a", 900, 2900), 200).round(2),
        "share": RANDOM.uniform(0, 100, N).round(1),
        "zip": RANDOM.choice(["01103", "04109", "94110"], N),
        "member": RANDOM.choice(["yes", "no"], N),
        "joined": pd.date_range("2020-01-01", periods=N, freq="3D").strftime("%Y-%m-%d"),
        "age": pd.array(np.where(np.arange(N) % 9, RANDOM.integers(18, 80, N), None), "Int64"),
        "y": np.where(np.arange(N) < 20, TRUTH, ""),
    }
)
CSV = PEOPLE.to_csv(index=False)
LABEL = "label p.csv --label-column y"


def csv(separator=",", **columns):
    return PEOPLE.assign(**columns).to_csv(index=False, sep=separator)


def with_second_line(line):
    return CSV.replace("\n", f"\n{line}\n", 1)


SAVED_AS = {
    "currency": csv(price=PEOPLE.price.map("${:,.2f}".format)),
    "units": csv(length=PEOPLE.length.map("{} mm".format), share=PEOPLE.share.map("{}%".format)),
    "German": PEOPLE.assign(joined=pd.to_datetime(PEOPLE.joined).dt.strftime("%d.%m.%Y")).to_csv(
        index=False, sep=";", decimal=","
    ),
    "American dates": csv(joined=pd.to_datetime(PEOPLE.joined).dt.strftime("%m/%d/%Y")),
    "a number for no data": csv(age=PEOPLE.age.fillna(-9999)),
    "a word for no data": csv(age=PEOPLE.age.astype(object).fillna("n/a")),
    "a row of dashes": with_second_line("-,-,-,,,,-,"),
    "a row of units": with_second_line("mm,USD,%,,,,years,"),
    "totals": f"{CSV}Total,{PEOPLE.price.sum():.2f},,,,,,\n",
    "bare totals": f"{CSV}{PEOPLE.length.sum():.1f},{PEOPLE.price.sum():.2f},,,,,,\n",
    "a remark": f"{CSV}\nSource: the shop's records\n",
    "a fence": f"```csv\n{CSV}```\n",
    "the header again": CSV.replace("\n", f"\n{CSV.partition(chr(10))[0]}\n", 30).replace(
        f"\n{CSV.partition(chr(10))[0]}", "", 29
    ),
}


@pytest.fixture
def clean(run):
    return run(f"{LABEL} --save-model m.tow", {"p.csv": CSV})


def test_a_mixed_table_needs_no_flag(clean):
    assert np.mean(clean.table.label == TRUTH) > 0.99
    for words in (
        "'zip', 'member' as categories",
        "'joined' as dates",
        "'age' as numbers, with gaps",
    ):
        assert words in clean.err
    assert clean.warnings == ""


@pytest.mark.parametrize("style", SAVED_AS)
def test_a_table_as_people_save_it(run, clean, style):
    predicted = run("predict m.tow p.csv")
    done = run(LABEL, {"p.csv": SAVED_AS[style]})
    assert (done.out, done.warnings) == (clean.out, "")
    assert run("predict m.tow p.csv").table.label.equals(predicted.table.label)
    if style in (
        "a row of units",
        "a row of dashes",
        "totals",
        "bare totals",
        "a remark",
        "a fence",
    ):
        assert "skipped" in done.err


def test_a_text_table_in_a_fence_keeps_the_fences_within_its_texts(run, tickets):
    table = tickets[["body", "y"]].assign(body=[*tickets.body[:-1], "see:\n```\nlogin\n```"])
    line, text = (
        "label t.csv --label-column y --text-column body --encoder tfidf",
        table.to_csv(index=False),
    )
    expected = run(f"{line} --keep-columns", {"t.csv": text}).table
    assert run(f"{line} --keep-columns", {"t.csv": f"```csv\n{text}```\n"}).table.equals(expected)
    assert expected.body.tolist() == table.body.tolist()


def test_a_column_of_texts_is_found_by_its_look(run, tickets):
    tickets[["body", "y"]].to_csv("t.csv", index=False)
    line = "label t.csv --label-column y --encoder tfidf"
    assert run(line).out == run(f"{line} --text-column body").out != ""


def test_a_parquet_categorical_of_digits_holds_categories(run):
    PEOPLE.assign(zip=pd.Categorical(RANDOM.choice(list("123"), N))).rename(
        columns={"zip": "level"}
    ).to_parquet("p.parquet")
    assert "'level', 'member' as categories" in run("label p.parquet --label-column y").err


def test_a_kind_is_declared_with_one_flag(run, clean):
    dates = csv(joined=[f"0{1 + k % 9}/0{1 + k % 7}/2024" for k in range(N)])
    run(LABEL, {"p.csv": dates}).refused("p.csv", "'joined'", "--kind joined=dates-day-first")
    done = run(f"{LABEL} --kind joined=dates-month-first --kind share=ids")
    assert "'joined' as dates, month first" in done.err
    assert "'share' left out" in done.err
    run("predict m.tow p.csv").refused("--kind joined=dates-day-first")
    assert run("predict m.tow p.csv --kind joined=dates-day-first").code == 0
    run(f"{LABEL} --kind colour=ids").refused("--kind is 'colour'")


def test_a_later_batch_that_has_its_dates_the_other_way_round_is_refused(run, monkeypatch):
    days = pd.date_range("2024-01-01", periods=N, freq="2h")
    run(f"{LABEL} --save-model m.tow", {"p.csv": csv(joined=days.strftime("%d/%m/%Y"))})
    monkeypatch.setattr(new_rows, "BATCH", 50)
    done = run("predict m.tow p.csv", {"p.csv": csv(joined=days.strftime("%m/%d/%Y"))})
    done.refused("later rows are dates-month-first", "--kind joined=dates-month-first")


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("length", PEOPLE.length / 10),
        ("price", PEOPLE.price * 100),
        ("share", PEOPLE.share / 100),
        ("member", PEOPLE.member.map({"yes": "gold", "no": "basic"})),
        ("joined", "last week"),
        ("price", ""),
    ],
)
def test_a_column_that_has_changed_its_meaning(run, clean, column, cells):
    usual = run("predict m.tow p.csv").table.confidence.astype(float)
    run("predict m.tow n.csv -o out.csv", {"n.csv": csv(**{column: cells})}).refused(
        f"'{column}'", "--allow-drift"
    )
    run("predict m.tow n.csv").refused("n.csv")
    assert not Path("out.csv").exists()
    unusual = run("predict m.tow n.csv --allow-drift").table.confidence.astype(float)
    assert unusual.max() <= 0.5 < 0.85 < usual.mean()
    with pytest.raises(ValueError, match=f"'{column}'.*allow_drift=True"):
        tow.load("m.tow").predict(PEOPLE.assign(**{column: cells}))


@pytest.mark.parametrize("container", [np.array, lambda X: pd.DataFrame(X).add_prefix("c")])
def test_the_confidence_falls_with_the_distance(tmp_path, container):
    X = RANDOM.normal(6.0 * (TRUTH == "a")[:, None], size=(N, 2))
    tow.AutoClassifier().fit(container(X), PEOPLE.y.tolist()).save(tmp_path / "m.tow")
    model = tow.load(tmp_path / "m.tow")
    confidence = model.table(container([[6, 6], [9.5, 9.5], [11, 11], [60, 60]])).confidence
    assert confidence.is_monotonic_decreasing
    assert confidence[0] > 0.9 > 0.01 > confidence[3]
    # One class alone is no drift.
    assert model.table(container(X[::2] + 0.1)).confidence.mean() > 0.9
    with pytest.raises(ValueError, match=r"column (0|'c0') is unlike"):
        model.table(container(X * [100, 1]))


def test_recoded_categories_are_matched(run, clean):
    expected = run("predict m.tow p.csv").table
    recoded = csv(zip=PEOPLE.zip.astype(int), member=PEOPLE.member.map({"yes": "Y", "no": "N"}))
    assert run("predict m.tow n.csv", {"n.csv": recoded}).table.equals(expected)
    converted = csv(length=[f"{length / 10:.2f} cm" for length in PEOPLE.length])
    run(f"{LABEL} --save-model m.tow", {"p.csv": SAVED_AS["units"]})
    assert run("predict m.tow n.csv", {"n.csv": converted}).table.label.equals(
        run("predict m.tow p.csv").table.label
    )


def test_later_dates_are_no_drift(run, clean):
    later = run("predict m.tow n.csv", {"n.csv": csv(joined="2031-05-05")}).table
    assert later.confidence.astype(float).mean() > 0.85


def test_regress_uses_the_better_method_by_default(run, data_folder):
    table = pd.read_csv(data_folder / "suite" / "quantities" / "housing.csv")
    table.assign(label=table.label.where(table.index < 100)).to_csv("h.csv", index=False)
    result = run("label h.csv --label-column label --regress --save-model m.tow").table
    errors = result.label.astype(float)[100:] - table.label[100:]
    assert 1 - np.mean(errors**2) / table.label[100:].var() > 0.7
    assert (
        list(result)
        == list(run("predict m.tow h.csv").table)
        == ["id", "label", "confidence", "status"]
    )

"""``tugofwar audit``."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tugofwar as tow

N, ASK = 800, "audit out.csv --accuracy 0.9 --ask 60 -o final.csv"


@pytest.fixture
def truth(run):
    random = np.random.default_rng(0)
    confidence, labels = random.random(N).round(3), random.choice(["True", "=b", "1"], N)
    truth = np.where(random.random(N) < 0.3 * (1 - confidence), "1", labels)
    ids = [f"{row:04}" for row in range(N)]
    columns = {"id": ids, "label": labels, "confidence": confidence, "text": "words", "llm": labels}
    pd.DataFrame(columns).to_csv("out.csv", index=False)
    return pd.Series(truth, ids)


def read(name):
    return pd.read_csv(name, dtype=str, keep_default_na=False)


def fill(name, truth):
    table = read(name)
    table.assign(label=truth[table.id].to_numpy()).to_csv(name, index=False)


def test_the_loop_ends_in_a_proof_that_python_confirms(run, truth):
    result, files = run(ASK), []
    assert list(read("final.ask.csv")) == ["id", "label", "text", "audit"]
    while "answer next" in result.err:
        files.append(result.err.split("--answers ")[-1].split()[0])
        fill(files[-1], truth.replace({"True": "TRUE", "1": "1.0"}))
        result = run(f"{ASK} --answers {files[-1]} --report report.html")
    assert "\nproven       at least 9" in result.err
    final, audit = read("final.csv"), tow.Audit.load("out.audit.json")
    assert final.label.str.lstrip("'").tolist() == audit.labels.tolist()
    assert (final.status == "given").sum() == audit.n_answers < N / 2
    assert np.mean(audit.labels == truth) > 0.88
    assert "Proven: 90%" in Path("report.html").read_text()
    assert "\nproven " in run(f"{ASK} --answers {' '.join(files)}").err
    assert read("final.csv").equals(final)


def test_blanks_are_asked_again_and_a_question_mark_skips(run, truth):
    run(ASK)
    first = read("final.ask.csv")
    first.assign(label=["?", "", *truth[first.id[2:]]]).to_csv("check.csv", index=False)
    assert "58, of which" in run(f"{ASK} --answers check.csv").err
    again = read("final.ask-2.csv").id.tolist()
    assert (again[0], first.id[0] in again) == (first.id[1], False)


def test_answers_for_other_predictions_are_refused(run, truth):
    run(ASK)
    fill("final.ask.csv", truth)
    read("out.csv").assign(label="1").to_csv("other.csv", index=False)
    run("audit other.csv --answers final.ask.csv").refused("row 2", "other predictions")
    assert not Path("other.audit.json").exists()
    Path("out.audit.json").rename("kept.json")
    run(f"{ASK} --answers final.ask.csv").refused("--record")
    run("audit other.csv --record kept.json").refused("record of other predictions")
    run(f"{ASK} --record kept.json --seed 3").refused("--seed 0")


def test_sorting_the_predictions_changes_nothing(run, truth):
    run(ASK)
    fill("final.ask.csv", truth)
    read("out.csv").sort_values("confidence").to_csv("out.csv", index=False)
    assert run(f"{ASK} --answers final.ask.csv").code == 0
    given = read("final.csv").query("status == 'given'")
    assert given.label.str.lstrip("'").tolist() == truth[given.id].tolist() != []


def test_rows_that_were_not_asked_for_are_no_evidence(run, truth):
    truth[:400].rename("label").rename_axis("id").to_csv("mine.csv")
    assert "at least 50% of" in run("audit out.csv --accuracy 0.9 --answers mine.csv").err


def test_an_unknown_row_loses_nothing(run, truth):
    run(ASK)
    before = Path("out.audit.json").read_bytes()
    run(f"{ASK} --answers a.csv", {"a.csv": "id,label\n0001,1\nx,1\n"}).refused(
        "row 3", "no id 'x'"
    )
    assert Path("out.audit.json").read_bytes() == before


def test_a_measurement_can_go_on_to_a_proof(run, truth):
    run("audit out.csv --ask 100")
    fill("out.ask.csv", truth)
    assert "not proven" not in run("audit out.csv --answers out.ask.csv").err
    assert "99% takes about" in run("audit out.csv --accuracy 0.99 --ask 5").err


def test_a_target_that_is_no_share(run, capsys):
    with pytest.raises(SystemExit):
        run("audit out.csv --accuracy 95")
    assert "try 0.95" in capsys.readouterr().err


def test_it_replaces_neither_the_predictions_nor_answers(run, truth):
    run("audit out.csv -o out.csv").refused("would replace")
    run(ASK)
    fill("final.ask.csv", truth)
    run(f"{ASK} --ask-file final.ask.csv").refused("may hold answers")


def test_the_predictions_are_no_answers(run, truth):
    read("out.csv")[["id", "label"]].to_csv("copy.csv", index=False)
    for name in "out.csv", "copy.csv":
        run(f"{ASK} --answers {name}").refused("looks like the predictions")


def test_the_questions_show_no_column_that_gives_the_label_away(run, truth):
    table = read("out.csv")
    extra = {
        "name": table.label.map({"True": "yes", "=b": "bee", "1": "one"}),
        "prob_1": table.confidence,
    }
    table.assign(**extra, weekday=table.index % 7).to_csv("out.csv", index=False)
    assert "do not show llm, name, prob_1" in run(ASK).err
    assert list(read("final.ask.csv")) == ["id", "label", "text", "weekday", "audit"]


def test_skips_that_block_the_proof_are_asked_again(run, truth):
    run("audit out.csv --accuracy 0.99 --ask 30")
    (first := read("out.ask.csv")).assign(label="unknown").to_csv("out.ask.csv", index=False)
    assert "block the proof" in run("audit out.csv --ask 30 --answers out.ask.csv").err
    assert set(read("out.ask-2.csv").id) == set(first.id)

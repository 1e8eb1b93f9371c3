"""Labels stay on their rows when the data moves, and other tools' exports are read as they are."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

import tugofwar as tow
from tugofwar.io.labels.content import row_checks
from tugofwar.review.exports import export

RANDOM = np.random.default_rng(0)
N = 60
TRUTH = np.array(["a", "b"] * (N // 2))
POINTS = RANDOM.normal(4.0 * (TRUTH == "a")[:, None], size=(N, 80))
# The first row is deleted, and two others come to the front.
MOVED = np.r_[58, 59, 1:58]


def save(kind, rows):
    """Writes those rows of the data, and gives the flags that read them."""
    table = pd.DataFrame(POINTS[rows]).add_prefix("x")
    if kind == "array":
        np.save("d.npy", POINTS[rows])
        return "d.npy"
    if kind == "vectors":
        pd.DataFrame({"embedding": list(POINTS[rows])}).to_parquet("d.parquet", index=False)
        return "d.parquet"
    if kind == "texts":
        words = [f"{TRUTH[k] * 5} is the topic, {'xyz'[k % 3]}{'o' * (k // 3)}" for k in rows]
        pd.DataFrame({"body": words}).to_csv("d.csv", index=False)
        return "d.csv --text-column body --encoder tfidf"
    table.iloc[:, : 80 if kind == "wide" else 3].to_csv("d.csv", index=kind == "indexed")
    return "d.csv"


def fill_in(name="first.csv", **options):
    table = pd.read_csv(name)
    table = table[table.id > 0]
    table.assign(label=TRUTH[table.id]).to_csv(name, index=False, **options)
    return table.id.tolist()


@pytest.mark.parametrize("kind", ["narrow", "indexed", "wide", "array", "vectors", "texts"])
def test_suggestions_follow_their_rows(run, kind):
    run(f"label {save(kind, np.arange(N))} --suggest 10 --suggest-file first.csv")
    asked = fill_in()
    given = run(f"label {save(kind, MOVED)} --labels first.csv").given
    assert {MOVED[int(row)]: label for row, label in given.items()} == {k: TRUTH[k] for k in asked}


def test_a_spreadsheet_may_round_the_numbers_and_change_the_marks(run):
    run(f"label {save('narrow', np.arange(N))} --suggest 10 --suggest-file first.csv")
    asked = fill_in(sep=";", decimal=",", float_format="%.9g")
    given = run(f"label {save('narrow', MOVED)} --labels first.csv").given
    assert sorted(MOVED[list(map(int, given))]) == sorted(asked)


@pytest.mark.parametrize("kind", ["narrow", "array"])
def test_an_answer_for_a_deleted_row_is_refused(run, kind):
    run(f"label {save(kind, np.arange(N))} --suggest 10 --suggest-file first.csv")
    asked = fill_in()
    line = f"label {save(kind, np.delete(np.arange(N), asked[0]))} --labels first.csv"
    run(line).refused("first.csv, row 2", "changed or deleted", "--skip-unknown")
    assert len(run(f"{line} --skip-unknown").given) == len(asked) - 1


@pytest.mark.parametrize("kind", ["narrow", "wide", "array", "memory"])
def test_a_session_s_labels_follow_their_rows(run, kind):
    kind, data = ("array", POINTS) if kind == "memory" else (kind, save(kind, np.arange(N)))
    (session := tow.Session.create("s.tow", data)).label({k: TRUTH[k] for k in (3, 4, 59)})
    files = {"k.csv": export(session._work, "labels.csv", 0.0)}
    given = run(f"label {save(kind, MOVED)} --labels k.csv", files).given
    assert given == {"4": "b", "5": "a", "1": "b"}


def test_real_ids_are_checked_against_the_content(run):
    data = "id,body\np,red rose\nq,blue sky\nr,red roses\ns,blue skies\n"
    line = "label d.csv --text-column body --encoder tfidf --labels k.csv"
    files = {"d.csv": data, "k.csv": "id,body,label\np,red rose,a\nq,blue sky,b\n"}
    assert run(line, files).given == {"p": "a", "q": "b"}
    files["k.csv"] = "id,body,label\np,red rose,a\nr,blue sky,b\n"
    run(line, files).refused("row 3", "'blue sky'", "'red roses'")


def test_content_that_does_not_tell_the_rows_apart_is_refused(run):
    data = "size,colour\n1.5,red\n2.5,red\n8.5,blue\n9.5,blue\n"
    files = {"d.csv": data, "k.csv": "id,colour,label\n0,red,a\n1,blue,b\n"}
    run("label d.csv --labels k.csv", files).refused("have moved", "colour")


def test_the_data_s_own_copy_of_the_labels_is_no_feature(run):
    files = {"d.csv": "x,kind\n1.5,a\n2.5,a\n8.5,b\n", "k.csv": "id,kind\n0,a\n2,b\n"}
    run("label d.csv --labels k.csv", files).refused("'kind'", "--label-column", "--ignore")


def test_the_checks_never_change():
    """Files that users have filled in hold them."""
    import scipy.sparse as sp

    rows = np.array([[0.0, 1.5, -2.0], [0.0, -0.0, 0.0]])
    assert row_checks(rows) == row_checks(sp.csr_array(rows)) == ["r6dccdf1f02c0", "r000000000000"]


TEXTS = ["the parcel is late", "my bill is wrong", "the parcel is lost", "my bill is too high"]
# In every export the second text is b, the first is a, and the others have no label.
ORDER = [TEXTS[1], TEXTS[0], TEXTS[3], TEXTS[2]]


def choice(*labels, **more):
    result = {"from_name": "topic", "type": "choices", "value": {"choices": list(labels)}}
    return {"result": [result], "was_cancelled": False} | more


def short(k, label):
    return {"text": ORDER[k], "id": k + 1, "topic": label, "annotator": 1, "annotation_id": k}


def flat(k, values, statuses):
    responses = {"topic.responses": values, "topic.responses.status": statuses}
    about = {"id": f"uuid-{k}", "status": "pending", "_server_id": "x", "topic.suggestion": "c"}
    return about | {"text": ORDER[k]} | responses


EXPORTS = {
    "doccano.jsonl": [
        {"id": k + 1, "text": text, "label": label, "Comments": []}
        for k, (text, label) in enumerate(zip(ORDER, [["b"], ["a"], [], []], strict=True))
    ],
    "lists.parquet": [
        {"id": k, "label": label} for k, label in enumerate([["a"], ["b"], [], None])
    ],
    "prodigy.jsonl": [
        {"text": text, "label": label, "answer": answer, "_input_hash": hash(text) % 999 + 1}
        for text, label, answer in [
            (ORDER[0], "a", "reject"),
            (ORDER[0], "b", "accept"),
            (ORDER[1], "a", "accept"),
            (ORDER[2], "b", "reject"),
            (ORDER[3], "b", "ignore"),
        ]
    ],
    "prodigy-choice.jsonl": [
        {"text": text, "options": [{"id": "a"}, {"id": "b"}], "accept": [label], "answer": answer}
        for text, label, answer in zip(
            ORDER, "baab", ["accept"] * 2 + ["reject", "ignore"], strict=True
        )
    ],
    "studio.json": [
        {"id": 1, "data": {"text": ORDER[0]}, "annotations": [choice("b"), choice("b")]},
        {"id": 2, "data": {"text": ORDER[1]}, "annotations": [choice("a")]},
        {"id": 3, "data": {"text": ORDER[2]}, "annotations": [choice("a", was_cancelled=True)]},
        {"id": 4, "data": {"text": ORDER[3]}, "annotations": [], "predictions": [choice("b")]},
    ],
    "studio-min.json": [short(0, "b"), short(1, {"choices": ["a"]}), short(2, None)],
    "studio.csv": [short(0, "b"), short(1, "a"), short(2, None)],
    "argilla.json": [
        {
            "id": f"uuid-{k}",
            "fields": {"text": ORDER[k]},
            "suggestions": {"topic": {"value": "c"}},
            "responses": {"topic": [{"value": label, "user_id": "u"}]} if label else {},
        }
        for k, label in enumerate(["b", "a", None])
    ],
    "argilla.parquet": [
        flat(0, ["b"], ["submitted"]),
        flat(1, ["b", "a"], ["draft", "submitted"]),
        flat(2, ["a"], ["discarded"]),
        flat(3, None, None),
    ],
    "no-ids.csv": [{"body": ORDER[0], "topic": "b"}, {"body": ORDER[1], "topic": "a"}],
}


def write(name, records):
    if name.endswith(".parquet"):
        pyarrow.parquet.write_table(pa.Table.from_pylist(records), name)
    elif name.endswith(".csv"):
        pd.DataFrame(records).to_csv(name, index=False)
    else:
        lines = "".join(json.dumps(record) + "\n" for record in records)
        Path(name).write_text(lines if name.endswith("l") else json.dumps(records, indent=1))


@pytest.mark.parametrize("name", EXPORTS)
@pytest.mark.parametrize("ids", [None, ["1", "2", "3", "4"], ["p", "q", "r", "s"]])
def test_exports_as_labels(run, name, ids):
    if ids and name == "lists.parquet":
        ids = ["0", "1", "2", "3"]  # this one has nothing but its ids to go by
    pd.DataFrame(({"id": ids} if ids else {}) | {"body": TEXTS}).to_csv("d.csv", index=False)
    write(name, EXPORTS[name])
    given = run(f"label d.csv --text-column body --encoder tfidf --labels {name}").given
    assert given == dict(zip(ids or ["0", "1"], "ab", strict=False))


@pytest.mark.parametrize(
    ("name", "column"),
    [("doccano.jsonl", "label"), ("prodigy-choice.jsonl", "label"), ("studio.json", "topic")],
)
def test_exports_as_data(run, name, column):
    write(name, EXPORTS[name])
    table = run(f"label {name} --text-column text --encoder tfidf --label-column {column}").table
    assert table.label.tolist() == ["b", "a", "b", "a"]
    assert table.status.tolist() == ["given"] * 2 + ["predicted"] * 2


def test_annotators_who_disagree_are_refused(run):
    write("k.json", [{"data": {"text": TEXTS[0]}, "annotations": [choice("a"), choice("b")]}])
    pd.DataFrame({"body": TEXTS}).to_csv("d.csv", index=False)
    run("label d.csv --text-column body --labels k.json").refused("row 1", "disagree")


def test_an_export_of_other_data_is_refused(run):
    write("k.jsonl", EXPORTS["doccano.jsonl"])
    pd.DataFrame({"body": ["red rose", "blue sky"] * 3}).to_csv("d.csv", index=False)
    run("label d.csv --text-column body --labels k.jsonl").refused("belongs to this data")


@pytest.mark.parametrize("name", ["d.jsonl", "d.parquet"])
def test_lists_of_labels(run, name):
    lists = [["a", "b"], None, ["a"], None, [], None]
    write(name, [{"x": k + 0.5, "tags": tags} for k, tags in enumerate(lists)])
    run(f"label {name} --label-column tags").refused("row 1", "['a', 'b']", "--multi-label")
    assert run(f"label {name} --label-column tags --multi-label").given == {
        "0": "a;b",
        "2": "a",
        "4": "",
    }


@pytest.mark.parametrize("word", ["NA", "?", "unknown", "N/A", "-1", "to do"])
def test_a_word_for_no_label_on_most_rows(run, flowers, word):
    flowers.assign(species=flowers.species.replace("", word)).to_csv("f.csv", index=False)
    line = "label f.csv --id-column name --label-column species"
    run(line).refused(repr(word), "--blank", "--keep-spellings")
    assert run(f"{line} --blank '{word}'").table.label.tolist() == ["rose", "iris"] * 20
    assert len(run(f"{line} --keep-spellings").given) == 40


def test_one_class_in_two_spellings(run, flowers):
    flowers.loc[2, "species"] = "rose."
    flowers.to_csv("f.csv", index=False)
    run("label f.csv --id-column name --label-column species").refused("'rose'", "'rose.'")
    session = tow.Session.create("s.tow", [[0], [1], [9]])
    session.label({0: "high"})
    with pytest.raises(ValueError, match=r"'high' and 'high\.'"):
        session.label({1: "low", 2: "high."})
    session.label({0: "High"})  # which corrects the only row that had it
    session.label({2: "high"}, keep_spellings=True)
    assert session.table().status.tolist() == ["given", "predicted", "given"]


def test_quantities_are_not_taken_for_classes(run, flowers):
    flowers.assign(species=flowers.length.where(flowers.index < 10)).to_csv("f.csv", index=False)
    run("label f.csv --id-column name --label-column species").refused("fractions", "--regress")


def test_composed_and_decomposed_letters_spell_one_class(run):
    rows = "x,y\n0,caf\u00e9\n1,cafe\u0301\n2,\n8,tea\n9,\n"
    result = run("label p.csv --label-column y", {"p.csv": rows})
    assert len(set(result.labels.values())) == 2


def test_a_tools_text_is_checked_under_another_name_of_the_column(run):
    data = "id,body\n2,my invoice is wrong\n1,the parcel is late\n3,wrong invoice\n4,late parcel\n"
    line = "label d.csv --text-column body --encoder tfidf --labels k.csv"
    rows = "my invoice is wrong,bill\n{}the parcel is late,post\n"
    run(line, {"d.csv": data, "k.csv": "id,text,label\n1," + rows.format("2,")}).refused(
        "tool's own"
    )
    assert run(line, {"k.csv": "text,label\n" + rows.format("")}).given == {
        "2": "bill",
        "1": "post",
    }


def test_labelled_copies_of_rows_need_no_ids_whatever_their_first_column(run, flowers):
    table = flowers.assign(name=["x", "y"] * 20).rename(
        columns={"name": "town", "species": "label"}
    )
    files = {
        "d.csv": table.drop(columns="label").to_csv(index=False),
        "k.csv": table[3::-1].to_csv(index=False),
    }
    assert run("label d.csv --labels k.csv", files).given == dict(
        zip("0123", table.label, strict=False)
    )


def test_an_earlier_result_is_refused_as_the_data(run, flowers):
    run(
        "label p.csv --label-column species --id-column name --keep-columns -o r.csv",
        {"p.csv": flowers.to_csv(index=False)},
    )
    run("label r.csv --label-column label").refused("earlier result")

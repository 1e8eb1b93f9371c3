"""Texts, images and tables on the command line."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

TEXTS = "--text-column body --label-column y --encoder tfidf"
AWKWARD = ['#late "parcel", again; why|so\tlate', "=the parcel\n# is\n\nlate", "NA", "-parcel late"]


def written(table, name):
    match Path(name).suffix:
        case ".csv" | ".tsv":
            table.to_csv(name, sep="\t" if name.endswith("tsv") else ",", index=False)
        case ".jsonl":
            table.to_json(name, orient="records", lines=True)
        case ".parquet":
            table.to_parquet(name)
    return name


def test_texts_by_the_default_model(run, tickets):
    tickets.to_csv("t.csv", index=False)
    first, second = (run("label t.csv --text-column body --label-column y") for _ in range(2))
    assert first.table.columns.tolist() == ["id", "label", "confidence", "status"]
    assert np.mean(first.table.label == tickets.topic) > 0.95
    assert (first.out, first.warnings) == (second.out, "")
    assert "left out column 'topic'" in first.err
    assert "0 cut, 0 empty" in first.err
    assert "encoded 90, and took 0" in first.err
    assert "encoded 0, and took 90" in second.err


@pytest.mark.parametrize("name", ["t.csv", "t.tsv", "t.jsonl", "t.parquet"])
def test_any_text_stays_whole_and_an_empty_one_keeps_its_row(run, tickets, name):
    table = tickets[["body", "y"]].copy()
    table.loc[[31, 32, 33, 35, 36], "body"] = [*AWKWARD, ""]
    done = run(f"label {written(table, name)} {TEXTS} --keep-columns body -o out.parquet")
    assert done.warnings == ""
    assert "2 empty" in done.err  # no other text has a term of NA
    result = pd.read_parquet("out.parquet")
    assert result.body.tolist() == table.body.tolist()
    assert result.loc[36, ["id", "label", "status"]].tolist() == ["36", "", "unreachable"]


def test_texts_as_people_save_them(run, tickets):
    table = tickets[["body", "y"]]
    clean = run(f"label {written(table, 't.csv')} {TEXTS}").table
    text = table.to_csv(sep=";", index=False)
    for content in (
        "\ufeff" + text.replace("\n", "\r\n"),
        f"Tickets\n\n{text};\n;\n",
        text.replace("\n", "\n\n"),
    ):
        assert run(f"label t.csv {TEXTS}", {"t.csv": content}).table.equals(clean)


@pytest.mark.parametrize("column", ["body", "the body"])
def test_a_single_column(run, tickets, column):
    texts = tickets.body.str.replace(" ", "; ", n=1).mask(tickets.index == 5, "")
    texts.rename(column).to_csv("t.csv", index=False)
    tickets.y.rename_axis("id").to_csv("known.csv")
    result = run(
        f"label t.csv --text-column '{column}' --labels known.csv --encoder tfidf --keep-columns"
    )
    assert result.table[column].tolist() == texts.tolist()


def test_suggestions_show_the_text_and_a_later_file_overrules(run, tickets):
    tickets.to_csv("t.csv", index=False)
    assert run(f"label t.csv {TEXTS} --suggest 4 -o out.csv").code == 0
    asked = pd.read_csv("out.suggest.csv")
    assert asked.columns.tolist() == ["id", "label", "body"]
    assert asked.body.tolist() == tickets.body[asked.id].tolist()
    asked.assign(label="login").to_csv("out.suggest.csv", index=False)
    line = f"label t.csv {TEXTS} --labels out.suggest.csv --labels mend.csv"
    run(line, {"mend.csv": f"id,label\n{asked.id[0]},billing\n0,delivery\n"}).refused("--overrule")
    done = run(f"{line} --overrule")
    assert [done.given[str(row)] for row in (0, *asked.id[:2])] == ["delivery", "billing", "login"]
    assert "overruled those of 2 rows" in done.err
    run(f"{line} --overrule", {"mend.csv": "id,label\n1,a\n1,b\n"}).refused("Keep one.")


def test_the_first_rows_to_label_show_their_text(run, tickets):
    tickets[["body"]].to_csv("t.csv", index=False)
    assert (
        run(
            "label t.csv --text-column body --encoder tfidf --suggest 6 --suggest-file first.xlsx"
        ).code
        == 0
    )
    asked = pd.read_excel("first.xlsx")
    assert asked.body.tolist() == tickets.body[asked.id].tolist()


def test_kept_columns_stay_text_and_apart_from_ours(run, flowers):
    table = flowers.assign(status="=1+1", **{"@x": "a\rb"})
    line = "label f.jsonl --label-column species --ignore status --ignore @x --id-column name"
    written(table, "f.jsonl")
    result = run(f"{line} --keep-columns status,@x --keep-columns width").table
    assert result.columns.tolist()[4:] == ["input_status", "'@x", "width"]
    assert result.iloc[0, 4:].tolist() == ["'=1+1", "a\rb", str(flowers.width[0])]
    run(f"{line} --keep-columns hue").refused("--keep-columns is 'hue'")


def test_a_table_with_either_decimal_mark(run, flowers):
    table = flowers.assign(
        width=flowers.width.mask(flowers.index == 9),
        soil=["clay", "sand"] * 20,
        height=(flowers.length * 1000).astype(int),
        seen=pd.date_range("2020-01-05", periods=40).strftime("%d.%m.%Y"),
        name=flowers.name + "x",
    )
    table.to_csv("a.csv", index=False)
    spaced = table.assign(height=[f"{height:,}".replace(",", "\u00a0") for height in table.height])
    spaced.to_csv("b.csv", index=False, sep=";", decimal=",", na_rep="NA")
    line = "--label-column species"
    clean, other = run(f"label a.csv {line}"), run(f"label b.csv {line}")
    assert clean.table.label.tolist() == ["rose", "iris"] * 20
    assert (other.out, other.warnings) == (clean.out, "")
    for words in (
        "'width' as numbers, with gaps",
        "'soil' as categories",
        "'seen' as dates",
        "'name' left out",
    ):
        assert words in other.err


def test_texts_on_the_nodes_of_a_graph(run, tickets):
    tickets.rename_axis("id").iloc[::-1].to_csv("t.csv")
    pairs = "".join(f"{k},{k // 30 * 30 + (k + 1) % 30}\n" for k in range(90))
    line = f"label t.csv --edges e.csv {TEXTS} --keep-columns topic --save-model m.tow"
    result = run(line, {"e.csv": f"source,target\n{pairs}5,lone\n"}).table.set_index("id")
    assert result.label.drop("lone").tolist() == result.topic.drop("lone").tolist()
    assert result.loc["lone", ["label", "topic"]].tolist() == ["billing", ""]
    new = run("predict m.tow t.csv --keep-columns topic").table
    assert np.mean(new.label == new.topic) > 0.9


@pytest.fixture
def photos(run, pictures):
    names = [f"{'a/b/' * (k % 2)}{k}{['.png', '.PNG', '.JpG'][k % 3]}" for k in range(12)]
    names[1] = "cafe\u0301.png"
    Path("photos/a/b").mkdir(parents=True)
    for name, picture in zip(names, pictures, strict=True):
        Image.fromarray(picture).save(f"photos/{name}")
    for name in "broken.jpg", "notes.txt", "._0.png":
        Path("photos", name).write_text("no image")
    return names


def test_a_folder_of_images(run, photos):
    known = f"file,label\ncafé.png,stripes\n.\\{photos[7].replace('/', chr(92))},disc\n"
    line = "label photos/ --labels k.csv -k 3 --suggest 2 --save-model m.tow"
    done = run(line, {"k.csv": known})
    expected = dict(zip(photos, ["stripes"] * 6 + ["disc"] * 6, strict=True))
    expected |= {"café.png": expected.pop(photos[1]), "broken.jpg": ""}
    expected.pop(photos[1], None)
    assert done.labels == expected
    assert done.warnings.startswith("warning: photos/broken.jpg is left blank")
    assert "\n" not in done.warnings
    assert all(Path(path).is_file() for path in pd.read_csv("labels.suggest.csv").path)
    assert run("predict m.tow photos").labels == expected

    table = pd.DataFrame({"file": [*photos, ""], "y": ["stripes", *[""] * 10, "disc", ""], "n": 1})
    table.to_csv("photos/t.csv", index=False)
    by_column = run("label photos/t.csv --image-column file --label-column y -k 3")
    assert by_column.table.label.tolist() == ["stripes"] * 6 + ["disc"] * 6 + [""]
    assert "encoded 0, and took 12" in by_column.err
    assert run("predict m.tow photos/t.csv --image-column file").table.label.equals(
        by_column.table.label
    )


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("t.csv --text-column text --label-column y", "--text-column is 'text'"),
        ("t.csv --text-column y --label-column y", "both the labels and"),
        (f"t.csv {TEXTS} --standardize", "--standardize has no effect"),
        (f"t.csv {TEXTS} --save-model t.csv", "would replace"),
        ("t.csv --image-column body --label-column y", "names a file"),
        ("t.csv --text-column body --label-column y --device nowhere", "Try 'cpu'"),
        ("x.npy --encoder table --labels k.csv", "--encoder has no effect"),
        ("x.npy --keep-columns --labels k.csv", "--keep-columns has no effect"),
        ("--edges e.csv --labels k.csv --save-model m.tow", "links alone"),
        (". --labels k.csv", "no image in it"),
        (". --labels k.csv --text-column body", "on a folder of images"),
    ],
)
def test_refusals(run, tickets, line, words):
    tickets.to_csv("t.csv", index=False)
    np.save("x.npy", np.eye(4))
    run(f"label {line}", {"k.csv": "id,label\n0,a\n", "e.csv": "0,1\n"}).refused(words)


def test_without_torch_only_other_models_ask_for_the_extra(run, tickets):
    tickets.to_csv("t.csv", index=False)
    code = """import sys
class Missing:
    def find_spec(self, name, *_):
        if name == "torch":
            raise ModuleNotFoundError(name, name=name)
sys.meta_path.insert(0, Missing())
from tugofwar.cli import main
line = "label t.csv --text-column body --label-column y --no-cache -o out.csv"
print(main([*line.split(), "--encoder", "all-mpnet-base-v2"]), main(line.split()))"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["1", "0"]
    assert 'pip install ".[torch]"\nOr pass --encoder tfidf' in done.stderr

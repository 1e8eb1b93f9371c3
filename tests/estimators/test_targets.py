import re

import numpy as np
import pandas as pd
import pytest

import tugofwar as tow
from reference.gallery import path

NAN = np.nan


@pytest.mark.parametrize(
    ("y", "unlabeled"),
    [
        (["cat", None, NAN, "dog"], -1),
        (["cat", NAN, NAN, "dog"], -1),
        (["cat", -1, -1, "dog"], -1),
        (["cat", "?", None, "dog"], "?"),
        (np.array(["cat", "", "", "dog"]), -1),
        (np.array(["cat", NAN, NAN, "dog"]), "nan"),
        (np.array(["cat", -1, -1, "dog"]), "-1"),
        (pd.Series(["cat", pd.NA, "", "dog"], dtype="string"), -1),
        (pd.Series(["cat", None, None, "dog"], dtype="category"), -1),
        (pd.Series([2**60 + 1, None, None, 2**60 + 2], dtype="Int64"), -1),
        ([3, -1, -1, 7], -1),
        (np.array([3, NAN, NAN, 7]), -1),
        (np.array([3, 0, 0, 7], np.uint8), 0),
        (np.ma.masked_array([3, 3, 3, 7], [0, 1, 1, 0]), -1),
        ([-1, NAN, NAN, 1], None),
        ([False, None, None, True], -1),
    ],
)
def test_blanks_and_classes(y, unlabeled):
    model = tow.PLaplaceClassifier(unlabeled=unlabeled).fit(path(4), y)
    assert model.classes_.tolist() == [y[0], y[3]]
    assert model.transduction_.tolist() == [y[0], y[0], y[3], y[3]]
    assert model.status_.tolist() == ["given", "predicted", "predicted", "given"]


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([-1, NAN, NAN, 1], "unlabeled"),
        (np.array(["cat", -1, -1, "dog"]), "'-1'.*unlabeled"),
        (np.array(["cat", NAN, NAN, "dog"]), "'nan'.*unlabeled"),
        (np.array([0, -1, -1, 1]).astype(np.uint8), "255.*unlabeled"),
        ([-1] * 4, "no label"),
        ([0, 1], "2 entries for 4 rows"),
        ([0, None, 0.5, 1], r"y\[2\] is 0.5.*Regressor"),
        ([0, None, None, "a"], "mixes"),
        ([0, None, [1, 2], 1], r"y\[2\]"),
        ({"a", "b"}, "is a set"),
    ],
)
def test_unclear_labels_are_refused(y, message):
    with pytest.raises(ValueError, match=message):
        tow.PLaplaceClassifier().fit(path(4), y)


@pytest.mark.parametrize(
    ("y", "unlabeled", "blank"),
    [
        ([3, 7, -1], -1, -1),
        ([3, 7, 0], 0, 0),
        ([3, 7, None], -1, -1),
        ([-1, 1, None], None, None),
        (["a", "b", ""], -1, None),
    ],
)
def test_what_an_unreachable_row_holds(y, unlabeled, blank):
    graph = tow.Graph.from_edges([0], [1], ids=range(3))
    with pytest.warns(UserWarning, match="1 of 3 rows"):
        model = tow.PLaplaceClassifier(unlabeled=unlabeled).fit(graph, y)
    assert model.transduction_.tolist() == [*y[:2], blank]


@pytest.mark.parametrize("word", ["unknown", "NA", "<NA>", ".", "\\N", " ", "ask Bo", -999])
def test_a_word_for_no_label(word):
    first, last = (1, 2) if word == -999 else ("cat", "dog")
    y = [first, *[word] * 58, last]
    # Only its share speaks against a word that is no usual one for a gap.
    told = pytest.warns if word in ("ask Bo", -999) else pytest.raises
    kind = UserWarning if word in ("ask Bo", -999) else ValueError
    with told(kind, match=f"58 of 60 rows.*{re.escape(f'unlabeled={word!r}')}"):
        tow.LaplaceClassifier().fit(path(60), y)
    model = tow.LaplaceClassifier(unlabeled=word).fit(path(60), y)
    assert model.transduction_.tolist() == [first] * 30 + [last] * 30


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (["cat", "N/A", None, "dog"], "unlabeled='N/A'"),
        (["A;B", None, None, "C"], "'A;B'.*several labels"),
        (["A", "A, B", None, "B"], "'A, B'.*several labels"),
        (["['A']", "['A', 'B']", None], "several labels"),
        (["1", "1.0", None, "2"], "'1' and '1.0'"),
        (["cat", "Cat ", None, "dog"], "'Cat ' and 'cat'"),
        (["\u00e9", "e\u0301", None], "Unicode"),
        (["high", "high.", None, "low"], "'high' and 'high.'"),
        (["in stock", "in_stock", None], "'in stock' and 'in_stock'"),
    ],
)
def test_classes_that_look_like_slips(y, message):
    with pytest.raises(ValueError, match=message):
        tow.LaplaceClassifier().fit(path(len(y)), y)
    model = tow.LaplaceClassifier(keep_spellings=True).fit(path(len(y)), y)
    assert set(model.classes_) == set(y) - {None}


def test_as_many_classes_as_rows_get_a_warning():
    with pytest.warns(UserWarning, match="30 classes for 30 rows"):
        tow.LaplaceClassifier().fit(path(30), np.arange(30))


@pytest.mark.parametrize(
    ("y", "count"),
    [
        ([1, 1.0, None, 2], 2),
        (["007", "7", None], 2),
        (["Paris, TX", "Austin, TX", None], 2),
        ([0] * 59 + [1], 2),
        ([*range(25), *[-1] * 35], 25),
    ],
)
def test_classes_that_need_no_warning(y, count):
    assert tow.LaplaceClassifier().fit(path(len(y)), y).classes_.size == count

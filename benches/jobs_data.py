"""Data with quantities, and with several labels a row."""

import json
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.preprocessing import scale

import tugofwar as tow
from tugofwar._base.arguments import Floats

from .corpus import path, task

# The regressor's constants are chosen on the first of these alone.
DEVELOPMENT = ["wine", "cancer", "letter", "adult-hours"]
SET_ASIDE = ["diabetes", "penguins", "adult-age"]
DIGIT_LABELS = {
    "even": [0, 2, 4, 6, 8],
    "above four": [5, 6, 7, 8, 9],
    "prime": [2, 3, 5, 7],
    "has a loop": [0, 6, 8, 9],
    "square": [0, 1, 4, 9],
    "seven": [7],
}


def quantities(name: str) -> tuple[Floats, Floats]:
    """A table, with numbers standardised and categories one-hot, and a column to predict."""
    match name:
        case "diabetes":
            table, column = datasets.load_diabetes(as_frame=True).frame, "target"
        case "wine":
            table, column = datasets.load_wine(as_frame=True).data, "proline"
        case "cancer":
            table, column = datasets.load_breast_cancer(as_frame=True).data, "worst symmetry"
        case "penguins":
            table, column = pd.read_csv(path("tables/penguins.csv")).dropna(), "body_mass_g"
        case "letter":
            table = pd.read_csv(path("tables/letter.csv")).select_dtypes("number")
            column = table.columns[7]
        case _:
            table = pd.read_csv(path("tables/adult.csv")).drop(columns="fnlwgt")
            column = table.filter(regex=f"^{name.removeprefix('adult-')}").columns[0]
    truth, numbers = table.pop(column).to_numpy(float), table.select_dtypes("number").columns
    table[numbers] = scale(table[numbers])
    return pd.get_dummies(table).to_numpy(float), truth


def several_labels(name: str) -> tuple[Any, Floats]:
    if name == "digits":
        digits = tow.datasets.load("digits")
        return digits.features, 1.0 * np.transpose(
            [np.isin(digits.labels, own) for own in DIGIT_LABELS.values()]
        )
    genres = json.loads(path("graphs/deezer-ro/RO_genres.json").read_text())
    liked = pd.Series([genres[str(user)] for user in range(len(genres))]).str.join("|")
    return task("deezer").links, liked.str.get_dummies().to_numpy(float)

"""Columns with a few values cut the graph of neighbours, but must not decide the clusters."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import tugofwar as tow


@pytest.mark.parametrize("is_encoded", [False, True])
def test_categories_and_years_of_noise_do_not_make_the_clusters(is_encoded):
    random, truth = np.random.default_rng(0), np.arange(600) % 3
    table = pd.DataFrame(random.normal(3 * np.tile(np.eye(3), 2)[truth]), columns=list("abcdef"))
    table["sex"] = random.choice(["female", "male"], 600)
    table["site"] = random.choice(["north", "south", "west"], 600)
    table["year"] = random.integers(2007, 2009, 600)
    data = tow.Encoder().fit_transform(table) if is_encoded else table
    assert adjusted_rand_score(truth, tow.cluster(data, 3)) > 0.9


def test_categories_that_agree_do():
    random, truth = np.random.default_rng(0), np.arange(600) % 2
    table = pd.DataFrame(random.normal(size=(600, 3)), columns=list("abc"))
    for name in "uvwxyz":
        table[name] = np.where(truth ^ (random.random(600) < 0.05), "yes", "no")
    assert adjusted_rand_score(truth, tow.cluster(table, 2)) > 0.9

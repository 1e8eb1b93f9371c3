"""``tugofwar demo``."""

import time
from argparse import Namespace

import numpy as np

from .. import datasets
from ..estimators.auto import AutoClassifier

LABELS_A_CLASS = 3


def run(flags: Namespace) -> None:
    digits = datasets.load("digits")
    X, truth, y = digits.features, digits.labels, digits.few_labels(LABELS_A_CLASS)
    start = time.perf_counter()
    model = AutoClassifier().fit(X, y)
    low, estimate, high = model.expected_accuracy_
    seconds, blank = time.perf_counter() - start, y == -1
    print(f"Labelled {blank.sum():,} images of digits from {LABELS_A_CLASS} labels a class.")
    print(f"expected   {estimate:.0%} right, likely {low:.0%} to {high:.0%}")
    print(f"accuracy   {np.mean(model.transduction_[blank] == truth[blank]):.1%}")
    print(f"time       {seconds:.3f} s")

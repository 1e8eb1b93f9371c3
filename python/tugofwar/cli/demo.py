"""``tugofwar demo``."""

import time

import numpy as np
from sklearn.datasets import load_digits

from ..learners.p_laplace import PLaplaceClassifier

LABELS_A_CLASS = 3


def run() -> None:
    X, truth = load_digits(return_X_y=True)
    random, y = np.random.default_rng(0), np.full(truth.size, -1)
    for digit in range(10):
        y[random.choice(np.flatnonzero(truth == digit), LABELS_A_CLASS, replace=False)] = digit
    start = time.perf_counter()
    model = PLaplaceClassifier().fit(X, y)
    seconds, blank = time.perf_counter() - start, y == -1
    print(f"Labelled {blank.sum():,} images of digits from {LABELS_A_CLASS} labels a class.")
    print(f"accuracy            {np.mean(model.transduction_[blank] == truth[blank]):.1%}")
    print(f"proven error bound  {model.error_bound_:.1e}")
    print(f"certified labels    {model.certified_[blank].mean():.1%}")
    print(f"time                {seconds:.3f} s")

"""Published data sets.

>>> data = load("digits")
>>> data.features.shape, data.few_labels(2).max().item()
((1797, 64), 9)
"""

from .catalog import load
from .dataset import Dataset
from .idx import read_idx

__all__ = ["Dataset", "load", "read_idx"]

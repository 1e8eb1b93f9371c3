"""Published data sets."""

from .catalog import load
from .dataset import Dataset
from .idx import read_idx

__all__ = ["Dataset", "load", "read_idx"]

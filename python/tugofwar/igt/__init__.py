"""The Interferometric Graph Transform, and classifiers for nodes with features."""

from .._base.extras import requires_extra

with requires_extra("torch"):
    from .classifier import IGTClassifier
    from .gcn import GCNClassifier
    from .transform import IGT

__all__ = ["IGT", "GCNClassifier", "IGTClassifier"]

"""The guarantees of Calder and Drenska, worked out for a given graph.

Numbers of theorems and equations are those of "Consistency of semi-supervised learning,
stochastic tug-of-war games, and the p-Laplacian".
"""

from .blocks import BlockGuarantee, block_guarantee, block_shares
from .bounds import geometric_bound
from .report import Consistency, consistency

__all__ = [
    "BlockGuarantee",
    "Consistency",
    "block_guarantee",
    "block_shares",
    "consistency",
    "geometric_bound",
]

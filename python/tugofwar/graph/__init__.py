"""Graphs: the type, how one is built or converted, and what is derived from it."""

from .graph import Graph, require_graph

__all__ = ["Graph", "require_graph"]

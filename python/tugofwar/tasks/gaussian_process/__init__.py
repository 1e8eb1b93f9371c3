"""From numbers at a few nodes to numbers at all, by the graph and the features together."""

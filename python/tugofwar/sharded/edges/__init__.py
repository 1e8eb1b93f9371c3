"""One graph in parts: p-Laplace learning with its proof, where no process holds all the edges.

``numbering`` turns the shards into buckets of nodes with their rows, ``cells`` grows small groups
in them, and ``partition`` deals those out to the parts. ``solver`` then leads the rounds, in
which each ``part`` sweeps its own rows, and ``results`` writes what was proven.
"""

"""One graph in parts: p-Laplace learning with its proof, where no process holds all the edges.

``job`` runs the steps in this order. ``numbering`` gives each node a number and gathers its edges.
``partition`` grows small connected groups of nodes, the cells, and deals those out to the parts.
``solving`` starts a ``solver`` on one worker. That coordinates ``rounds``, in which each ``part``
sweeps its nodes and sends its ``borders`` to the others. ``confidence`` solves again with some
labels hidden, and ``results`` writes what was proven. A part's border is its nodes that have a
neighbour in another part, and its ghosts are its copies of those neighbours.
"""

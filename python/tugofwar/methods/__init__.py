"""The published methods, one to a file and listed in ``registry``, and the steps that they share.

A method is a function from a ``Problem`` to ``Scores``. In the equations, W is the matrix of
weights, D that of the degrees, and L = D - W the graph Laplacian.
"""

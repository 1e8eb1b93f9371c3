"""What can be asked of a data set: classes, quantities, several labels, ranks and clusters.

Each task takes ``GraphData`` and gives a ``Result`` by rows. Estimators, jobs and sessions all
call these. Unless a comment names another origin, the constants in this package were set by hand,
on the data sets of the benchmarks.
"""

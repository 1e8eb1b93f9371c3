"""The default learner. Start reading at ``fit.py``.

Several sources each score every class for every row. Their scores are added with weights, which
start from a prior and then follow how the sources do on hidden labels.

``priors.json`` is fitted by ``python -m benches.tune``. Unless a comment names another origin,
the other constants in this package were set by hand, with the sets of ``benches/suite.py`` in
view. Those that bound a sample trade time against noise.
"""

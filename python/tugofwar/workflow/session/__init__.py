"""The labelling loop, kept in one file. ``Session`` and the review page both work on a ``Work``."""

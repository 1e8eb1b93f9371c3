"""Hints: what is known of the classes beside the labels, namely their names and others' guesses.

Unlike the sources in ``sources/``, hints work with no label, and for classes that have none. So
they are weighed in a second stage, in which the default's fit on the labels is one more source.
``fit.py`` reads from top to bottom.
"""

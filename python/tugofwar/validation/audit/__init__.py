"""Proves that a share of some labels is right, from few answers.

``check.py`` alone decides what is proven. ``plan.py`` chooses what to ask, and a poor choice there
can only cost answers. docs/explanations/audit.md has the argument.

Rows go by their *place* here: their position when they are sorted by confidence, the surest first.
"""

"""Turns raw texts, images and tables into features.

``plan`` decides how to take each column, and returns a ``Recipe`` of fitted ``Part`` objects, which
encodes rows. torch is imported only when a model has to run.
"""

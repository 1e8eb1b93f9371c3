"""Naive NumPy twins of the kernels, and small graphs to try them on."""

"""Converts users' matrices, and the containers of other libraries."""

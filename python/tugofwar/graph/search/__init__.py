"""Nearest-neighbour search, in the core or on a torch device."""

"""Builds graphs from features, from precomputed matrices and at random."""

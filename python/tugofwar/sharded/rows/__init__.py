"""Shards of rows: a fit on a sample, and then every shard through the saved model."""

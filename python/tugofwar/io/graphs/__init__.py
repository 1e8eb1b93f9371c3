"""Graphs and their tables of nodes. ``reader.read_network`` picks the reader for a file."""

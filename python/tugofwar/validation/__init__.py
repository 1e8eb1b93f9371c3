"""Hides given labels, and learns from them how far a result can be trusted."""

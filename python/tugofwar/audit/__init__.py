"""The audit as users see it: with their ids and classes, and its report."""

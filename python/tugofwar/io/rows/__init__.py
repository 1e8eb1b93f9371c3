"""The rows to label: points, their raw columns, and new rows for a saved model."""

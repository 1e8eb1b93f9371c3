"""The rows to label: points, raw columns, and new rows for a saved model."""

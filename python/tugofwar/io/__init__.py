"""Users' own files. docs/reference/files.md gives the formats and the limits."""

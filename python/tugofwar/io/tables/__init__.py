"""Tables. ``formats.open_table`` picks a file's reader, and gives a ``table.Table`` over it."""

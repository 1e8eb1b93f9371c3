"""The columns of a table. ``kinds`` decides what each holds, and other files encode one kind."""

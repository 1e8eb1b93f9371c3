"""Reads and checks what the user says of some rows: classes, quantities or several labels."""

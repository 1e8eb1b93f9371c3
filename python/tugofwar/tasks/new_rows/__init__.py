"""Carries a result over to rows that were not fitted. All of it is plain data, to be saved."""

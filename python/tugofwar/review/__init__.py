"""The page of ``tugofwar review``: a server on this machine, and in ``page/`` what it serves."""

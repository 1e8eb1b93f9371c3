"""Labels files, and how their labels find their rows."""

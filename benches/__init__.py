"""Side-by-side runs against other libraries. docs/reference/benchmarks.md says how to run them."""

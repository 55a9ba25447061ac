"""Trees, meanings, examples and results."""

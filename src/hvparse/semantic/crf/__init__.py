"""The conditional random field: its features, its two scorers, and their training."""

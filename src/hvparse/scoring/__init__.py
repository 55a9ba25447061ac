"""Bracket scores, meaning scores and significance tests."""

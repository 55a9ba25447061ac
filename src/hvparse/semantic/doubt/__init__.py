"""Accounting for every word of a text, so that confidence means right and complete."""

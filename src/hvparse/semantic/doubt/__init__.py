"""Checking that a parse covers its text, so that confidence means right and complete."""

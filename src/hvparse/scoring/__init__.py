"""Scores for meanings and trees, significance tests, error analysis and its report."""

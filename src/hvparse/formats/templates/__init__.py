"""Sentence templates in hassil's syntax, as training examples."""

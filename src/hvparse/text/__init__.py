"""Tokens with offsets, folding, numbers and catalogs."""

"""Tokens with offsets, spelling variants, numbers and catalogs."""

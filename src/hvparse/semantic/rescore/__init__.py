"""Reranking whole parses, and calibrating their confidence."""

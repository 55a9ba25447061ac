"""The hidden-variable reranker."""

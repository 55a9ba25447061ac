"""Decoding: emission scores and beam search, from a batch of texts to its k-best parses."""

"""The second look at a parse: reranking whole meanings, confidence and refusal."""

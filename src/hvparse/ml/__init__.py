"""What every learner shares: optimisers, layers, hashing, losses, word vectors and the encoder."""

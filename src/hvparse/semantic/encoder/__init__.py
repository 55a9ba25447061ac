"""A pretrained encoder as one more scorer of the lattice. `hvparse.ml.encoder` runs it."""

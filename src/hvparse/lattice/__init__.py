"""The stack lattice and its dynamic programs."""

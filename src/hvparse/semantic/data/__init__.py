"""From examples to lattice constraints: words, symbols, catalogs and the training set."""

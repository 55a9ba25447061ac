"""Static word vectors: a table of pieces, its look-up, and the ways to get one."""

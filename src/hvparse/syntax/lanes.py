"""Rows of `LANES` floats in vector registers. `load` and `store` count in rows."""

from hvparse.runtime.simd import loader, spreader, storer
from hvparse.runtime.simd import total as total

LANES = 32  # Part of the model format.

load, store, spread = loader(LANES, stride=LANES), storer(stride=LANES), spreader(LANES)

"""Rows of `LANES` floats in vector registers. `load` and `store` count in rows."""

from hvparse.work.lanes import loader, spreader, storer
from hvparse.work.lanes import total as total

LANES = 32  # Part of the model format.

load, store, spread = loader(LANES, stride=LANES), storer(stride=LANES), spreader(LANES)

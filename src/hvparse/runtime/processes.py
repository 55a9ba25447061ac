"""Former names, until their users have moved to `parallel.py`."""

import functools

from hvparse.runtime.parallel import parallel_map

process_map = functools.partial(parallel_map, mode="processes")
stream_map = functools.partial(parallel_map, mode="stream")

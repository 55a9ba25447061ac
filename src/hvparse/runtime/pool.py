"""Former names, until their users have moved to `parallel.py`."""

from hvparse.runtime.parallel import batches, thread_count
from hvparse.runtime.parallel import parallel_map as ordered_map

__all__ = ["batches", "ordered_map", "thread_count"]

"""A former name, until its user has moved to `parallel.py`."""

from hvparse.runtime.parallel import thread_pool as crew

__all__ = ["crew"]

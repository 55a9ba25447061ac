"""A former name, until its users have moved to `simd.py`."""

from hvparse.runtime.simd import prefetch

__all__ = ["prefetch"]

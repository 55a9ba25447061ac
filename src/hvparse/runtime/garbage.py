"""Python's cycle collector takes a fifth of the time of importing, loading and compiling."""

import contextlib
import gc
from collections.abc import Iterator


@contextlib.contextmanager
def collector_paused() -> Iterator[None]:
    """For work that makes many lasting objects, which the collector would walk again and again."""
    if not gc.isenabled():  # Whoever paused it resumes it.
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def collect_seldom() -> None:
    """For a process of our own. Little here makes cycles, so looking for them often is waste."""
    gc.set_threshold(200_000)

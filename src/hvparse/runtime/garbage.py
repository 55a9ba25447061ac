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


@contextlib.contextmanager
def starting_up() -> Iterator[None]:
    """For work that a process does only once, such as an import, and whose objects all stay.

    They go straight to the oldest generation, and so are not walked in each of the younger ones.
    """
    with collector_paused():
        yield
        if not gc.get_freeze_count():  # What the program froze must stay frozen.
            gc.freeze()
            gc.unfreeze()


def collect_seldom() -> None:
    """For a process of our own. Little here makes cycles, so looking for them often is waste."""
    gc.set_threshold(200_000)

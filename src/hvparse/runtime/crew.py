"""Threads that share out many short jobs, such as the parts of one step of training."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

ShareOut = Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]]


@contextlib.contextmanager
def crew(size: int) -> Iterator[ShareOut]:
    """A `map` in which the caller does its share, as waking a thread is slow beside such a job."""
    with ThreadPoolExecutor(max(size - 1, 1)) as pool:

        def share_out(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
            own = -(-len(items) // size)
            others = [pool.submit(function, item) for item in items[own:]]
            return [*map(function, items[:own]), *(future.result() for future in others)]

        yield share_out

"""Share work among threads so that the result never depends on their number."""

import itertools
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from hvparse.errors import InputError

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def thread_count(jobs: int | None) -> int:
    """The number of threads to run; `None` means one for each core."""
    if jobs is None:
        return os.cpu_count() or 1
    if jobs < 1:
        raise InputError(f"jobs is {jobs}; give 1 or more, or leave it out to use every core")
    return jobs


def ordered_map(
    function: Callable[[Item], Outcome], items: Iterable[Item], jobs: int | None
) -> Iterator[Outcome]:
    """Like `map`, on `jobs` threads, reading only a few items ahead of the consumer."""
    threads = thread_count(jobs)
    if threads == 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Outcome]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def batches(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Consecutive lists of `size` items; the last may be shorter."""
    remaining = iter(items)
    while batch := list(itertools.islice(remaining, size)):
        yield batch

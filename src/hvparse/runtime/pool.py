"""Share work among threads or workers so that the result never depends on their number."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any, TypeVar

from hvparse.errors import InputError
from hvparse.runtime.shipping import Shipment

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def thread_count(jobs: int | None) -> int:
    """The number of threads to run; `None` means one for each core."""
    if jobs is None:
        usable = getattr(os, "sched_getaffinity", None)  # A process may be held to a few cores.
        return len(usable(0)) if usable else os.cpu_count() or 1
    if jobs < 1:
        raise InputError(f"jobs is {jobs}; give 1 or more, or leave it out to use every core")
    return jobs


def ordered_map(
    function: Callable[[Item], Outcome],
    items: Iterable[Item],
    jobs: int | None,
    executor: Executor | None = None,
) -> Iterator[Outcome]:
    """Like `map`, on `jobs` threads, reading only a few items ahead of the consumer.

    An `executor` takes the place of the threads, and `jobs` then says how many workers to keep
    busy. Unless it is a thread pool, `function` must pickle; each worker is sent it about once.
    """
    workers = thread_count(jobs)
    if executor is None and workers == 1:
        yield from map(function, items)
    elif executor is None:
        pool = ThreadPoolExecutor(workers)
        try:
            yield from ordered_map(function, items, workers, pool)
        finally:  # A thread cannot be stopped, but Ctrl-C need not wait for it.
            pool.shutdown(wait=not isinstance(sys.exception(), KeyboardInterrupt))
    elif isinstance(executor, ThreadPoolExecutor):
        yield from _in_order(
            lambda item: executor.submit(function, item), lambda f, _: f.result(), items, workers
        )
    else:
        shipment = Shipment(function, executor, workers)
        # Twice as many are under way, to hide the journey there and back.
        yield from _in_order(shipment.submit, shipment.outcome, items, 2 * workers)


def _in_order(
    submit: Callable[[Item], Future[Any]],
    outcome: Callable[[Future[Any], Item], Outcome],
    items: Iterable[Item],
    ahead: int,
) -> Iterator[Outcome]:
    pending: deque[tuple[Future[Any], Item]] = deque()
    try:
        for item in items:
            pending.append((submit(item), item))
            if len(pending) > ahead:
                yield outcome(*pending.popleft())
        while pending:
            yield outcome(*pending.popleft())
    finally:
        for future, _ in pending:
            future.cancel()


def batches(
    items: Iterable[Item], size: int, weigh: Callable[[Item], int] = lambda _: 1
) -> Iterator[list[Item]]:
    """Consecutive lists, each ended by the item that brings its weight to `size`."""
    batch, weight = [], 0
    for item in items:
        batch.append(item)
        weight += weigh(item)
        if weight >= size:
            yield batch
            batch, weight = [], 0
    if batch:
        yield batch

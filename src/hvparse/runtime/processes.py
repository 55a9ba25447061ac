"""Sharing out work that holds the GIL, among processes where that is safe and else threads."""

import itertools
import multiprocessing
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor

from hvparse.runtime.pool import Item, Outcome, ordered_map, thread_count

_SECONDS_TO_START = {"fork": 0.05, "spawn": 2.0}


def process_map(
    function: Callable[[Item], Outcome],
    items: Iterable[Item],
    jobs: int | None,
    executor: Executor | None = None,
) -> Iterator[Outcome]:
    """`ordered_map` for a few long tasks. Items and outcomes must pickle.

    Workers are forked, so they start at once, and share the memory that `function` reads.
    """
    return _shared_out(function, items, jobs, executor, may_spawn=False)


def stream_map(
    function: Callable[[Item], Outcome],
    items: Iterable[Item],
    jobs: int | None,
    executor: Executor | None = None,
) -> Iterator[Outcome]:
    """`ordered_map` for many short tasks. Items, outcomes and `function` must pickle.

    It works alone for as long as workers take to start, so a short input never starts them,
    and forked ones find the kernels loaded.
    """
    items = iter(items)
    if executor is None and thread_count(jobs) > 1:
        seconds = _SECONDS_TO_START["spawn" if _can_spawn() else "fork"]
        deadline = time.perf_counter() + seconds
        for item in items:
            yield function(item)
            if time.perf_counter() > deadline:
                break
    yield from _shared_out(function, items, jobs, executor, may_spawn=True)


def _shared_out(
    function: Callable[[Item], Outcome],
    items: Iterable[Item],
    jobs: int | None,
    executor: Executor | None,
    may_spawn: bool,
) -> Iterator[Outcome]:
    if executor is None:
        items = iter(items)
        opening = list(itertools.islice(items, thread_count(jobs)))
        items, jobs = itertools.chain(opening, items), max(len(opening), 1)
        method = "fork" if _can_fork() else "spawn" if may_spawn and _can_spawn() else None
        if method and jobs > 1 and not multiprocessing.current_process().daemon:
            from hvparse.runtime.workers import Workers

            with Workers() as workers:
                for _ in range(jobs):
                    workers.start_one(function, method)
                yield from workers.map(items)
            return
    yield from ordered_map(function, items, jobs, executor)


def _can_fork() -> bool:
    """A fork would copy the locks that other threads hold, and macOS's libraries forbid it."""
    return sys.platform == "linux" and threading.active_count() == 1


def _can_spawn() -> bool:
    """A spawned worker runs the main module again, so the program must have asked for them."""
    return sys.platform != "linux" and multiprocessing.get_start_method(allow_none=True) == "spawn"

"""The parallel map. Outcomes come in order, and never depend on the number of workers."""

import contextlib
import itertools
import multiprocessing
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any, Literal, TypeVar

from hvparse.errors import InputError

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_SECONDS_TO_START = {"fork": 0.05, "spawn": 2.0}


def parallel_map(
    function: Callable[[Item], Outcome],
    items: Iterable[Item],
    jobs: int | None,
    executor: Executor | None = None,
    *,
    mode: Literal["threads", "processes", "stream"] = "threads",
) -> Iterator[Outcome]:
    """Like `map`, on `jobs` workers, reading only a few items ahead of the consumer.

    Args:
        jobs: None means one for each core.
        executor: takes the place of our own workers; `jobs` says how many of its to keep busy.
            Unless it is a thread pool, `function` must pickle. Each worker is sent it about once.
        mode: `threads` is for kernels, which release the GIL. The others are for work that holds
            it; items and outcomes must pickle, and threads serve where processes are unsafe.
            `processes` is for a few long tasks. Workers are forked, so they start at once and
            share the memory that `function` reads. `stream` is for many short tasks, and
            `function` must pickle too. It works alone for as long as workers take to start, so a
            short input never starts them, and forked ones find the kernels loaded.
    """
    workers = thread_count(jobs)
    items = iter(items)
    if executor is not None:
        yield from _on_executor(function, items, workers, executor)
        return
    start_method = None
    if mode != "threads" and workers > 1:
        if mode == "stream":
            deadline = time.perf_counter() + _SECONDS_TO_START["spawn" if _can_spawn() else "fork"]
            for item in items:
                yield function(item)
                if time.perf_counter() > deadline:
                    break
        opening = list(itertools.islice(items, workers))
        items = itertools.chain(opening, items)
        workers = len(opening)
        start_method = start_method_for(may_spawn=mode == "stream")
    if workers <= 1:
        yield from map(function, items)
    elif start_method:
        yield from _on_processes(function, items, workers, start_method)
    else:
        pool = ThreadPoolExecutor(workers)
        try:
            yield from _on_executor(function, items, workers, pool)
        finally:  # A thread cannot be stopped, but Ctrl-C need not wait for it.
            pool.shutdown(wait=not isinstance(sys.exception(), KeyboardInterrupt))


@contextlib.contextmanager
def thread_pool(size: int) -> Iterator[Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]]]:
    """A `map` to call many times on a few tiny tasks, such as the parts of one minibatch.

    Its threads last, and the caller does its share, as waking a thread is slow beside such a task.
    """
    with ThreadPoolExecutor(max(size - 1, 1)) as pool:

        def pool_map(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
            own = -(-len(items) // size)
            others = [pool.submit(function, item) for item in items[own:]]
            return [*map(function, items[:own]), *(future.result() for future in others)]

        yield pool_map


def thread_count(jobs: int | None) -> int:
    """The number of threads to run; `None` means one for each core."""
    if jobs is None:
        usable = getattr(os, "sched_getaffinity", None)  # A process may be held to a few cores.
        return len(usable(0)) if usable else os.cpu_count() or 1
    if jobs < 1:
        raise InputError(f"jobs is {jobs}; give 1 or more, or leave it out to use every core")
    return jobs


def batches(
    items: Iterable[Item], size: int, weigh: Callable[[Item], int] = lambda _: 1
) -> Iterator[list[Item]]:
    """Consecutive lists, each ended by the item that brings its weight to `size`."""
    batch: list[Item] = []
    weight = 0
    for item in items:
        batch.append(item)
        weight += weigh(item)
        if weight >= size:
            yield batch
            batch = []
            weight = 0
    if batch:
        yield batch


def _on_executor(
    function: Callable[[Item], Outcome], items: Iterable[Item], workers: int, executor: Executor
) -> Iterator[Outcome]:
    if isinstance(executor, ThreadPoolExecutor):
        return _in_order(
            lambda item: executor.submit(function, item), lambda f, _: f.result(), items, workers
        )
    from hvparse.runtime.executors import Broadcast

    broadcast = Broadcast(function, executor, workers)
    # Twice as many are under way, to hide the journey there and back.
    return _in_order(broadcast.submit, broadcast.outcome, items, 2 * workers)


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


def _on_processes(
    function: Callable[[Item], Outcome], items: Iterable[Item], count: int, start_method: str
) -> Iterator[Outcome]:
    from hvparse.runtime.workers import Workers

    with Workers() as workers:
        for _ in range(count):
            workers.start_one(function, start_method)
        yield from workers.map(items)


def start_method_for(may_spawn: bool) -> str | None:
    """How this process can safely start workers, if it can."""
    if multiprocessing.current_process().daemon:  # A worker may have no children.
        return None
    if _can_fork():
        return "fork"
    return "spawn" if may_spawn and _can_spawn() else None


def _can_fork() -> bool:
    """A fork would copy the locks that other threads hold, and macOS's libraries forbid it."""
    return sys.platform == "linux" and threading.active_count() == 1


def _can_spawn() -> bool:
    """A spawned worker runs the main module again, so the program must have asked for them."""
    return sys.platform != "linux" and multiprocessing.get_start_method(allow_none=True) == "spawn"

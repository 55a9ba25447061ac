"""The process pool behind `parallel_map`: workers that run one function, on one item at a time.

The standard pools cannot both stop in the middle of a long task and survive a killed worker.
"""

import contextlib
import gc
import logging
import logging.handlers
import multiprocessing
import multiprocessing.connection
import os
import signal
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from types import SimpleNamespace
from typing import Any

from hvparse.errors import InputError
from hvparse.runtime.garbage import collect_seldom

_AHEAD = 4  # Outcomes for each worker that may wait for an earlier one.


class Workers(contextlib.ExitStack):
    """Leaving the context kills them."""

    def __init__(self) -> None:
        super().__init__()
        self._idle: list[Any] = []
        self._busy: dict[Any, int] = {}  # The number of each one's item.

    def start_one(self, function: Callable[[Any], Any], start_method: str) -> None:
        context: Any = multiprocessing.get_context(start_method)
        ours, theirs = context.Pipe()
        self._idle.append(self.enter_context(ours))
        worker = context.Process(target=_work, args=(function, theirs), daemon=True)
        with theirs, _noticing_deaths():
            worker.start()
        self.callback(worker.join)
        self.callback(worker.kill)

    def send(self, number: int, item: Any) -> None:
        """Give an item to an idle worker."""
        with _noticing_deaths():
            self._idle[-1].send(item)
        self._busy[self._idle.pop()] = number

    def map(self, items: Iterable[Any]) -> Iterator[Any]:
        finished: dict[int, tuple[Any, BaseException | None]] = {}
        numbered = enumerate(items)
        turn = 0  # The number of the next outcome to yield.
        most = _AHEAD * len(self._idle)
        following = next(numbered, None)
        while following or self._busy or finished:
            if following and self._idle and following[0] < turn + most:
                self.send(*following)
                following = next(numbered, None)
            elif turn in finished:
                outcome, error = finished.pop(turn)
                if error:
                    raise error
                yield outcome
                turn += 1
            else:
                finished.update(self._listen())

    def _listen(self) -> Iterator[tuple[int, Any]]:
        ready: list[Any] = multiprocessing.connection.wait(list(self._busy))
        for worker in ready:
            with _noticing_deaths():
                message = worker.recv()
            if isinstance(message, logging.LogRecord):
                logging.getLogger(message.name).handle(message)
            else:
                self._idle.append(worker)
                yield self._busy.pop(worker), message


@contextlib.contextmanager
def _noticing_deaths() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError):
        raise InputError(
            "a worker was killed or could not start, perhaps for memory; lower --jobs"
        ) from None


def _end_with_parent() -> None:
    """Even if it is killed, and even in the middle of a task."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(function: Callable[[Any], Any], parent: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.freeze()  # The parent's objects stay in shared pages, and its garbage is not finalised.
    collect_seldom()
    log = logging.getLogger("hvparse")
    log.handlers = [logging.handlers.QueueHandler(SimpleNamespace(put_nowait=parent.send))]
    log.propagate = False
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            item = parent.recv()
            try:
                parent.send((function(item), None))
            except Exception as error:  # Raised again in the parent.
                error.add_note(f"In a worker:\n{traceback.format_exc()}")
                parent.send((None, error))

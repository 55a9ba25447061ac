"""Sending a large function to other processes once, rather than with every item."""

import hashlib
import pickle
import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import Any

_MOST_KEPT = 2
_kept: dict[bytes, Callable[[Any], Any]] = {}
_lock = threading.Lock()


class Shipment:
    """Items go out with the function's digest, and again with the function if a worker lacks it.

    That asks nothing of the executor, and also serves a worker that joins late.
    """

    def __init__(self, function: Callable[[Any], Any], executor: Executor, workers: int) -> None:
        self._executor, self._first_wave = executor, workers
        self._pickled = pickle.dumps(function, pickle.HIGHEST_PROTOCOL)
        self._digest = hashlib.sha256(self._pickled).digest()

    def submit(self, item: Any) -> Future[list[Any]]:
        self._first_wave -= 1
        pickled = self._pickled if self._first_wave >= 0 else None
        return self._executor.submit(_call, self._digest, pickled, item)

    def outcome(self, future: Future[list[Any]], item: Any) -> Any:
        if not (answer := future.result()):
            answer = self._executor.submit(_call, self._digest, self._pickled, item).result()
        return answer[0]


def _call(digest: bytes, pickled: bytes | None, item: Any) -> list[Any]:
    """The outcome in a list, which is empty if this worker has not been sent the function."""
    with _lock:
        function = _kept.pop(digest, None) or (pickled and pickle.loads(pickled))
        if not function:
            return []
        _kept[digest] = function
        if len(_kept) > _MOST_KEPT:
            del _kept[next(iter(_kept))]
    return [function(item)]

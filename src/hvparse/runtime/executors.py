"""Executors whose workers share no memory with us: process pools, and Dask's clusters."""

import contextlib
import hashlib
import pickle
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from typing import Any

from hvparse.errors import InputError, needing_extra

PATIENCE = 30
"""Seconds to wait for a scheduler, and then for its first worker."""

# In a worker: the functions that it was last sent, by their digests.
_MOST_KEPT = 2
_kept: dict[bytes, Callable[[Any], Any]] = {}
_lock = threading.Lock()


class Broadcast:
    """Sends a large function to each worker once, rather than with every item.

    Items go out with the function's digest, and again with the function if a worker lacks it.
    That asks nothing of the executor, and also serves a worker that joins late.
    """

    def __init__(self, function: Callable[[Any], Any], executor: Executor, workers: int) -> None:
        self._executor = executor
        self._first_wave = workers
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


@contextlib.contextmanager
def cluster(address: str | None) -> Iterator[tuple[Executor | None, int | None]]:
    """The executor of the Dask scheduler at `address`, and its threads; or None for both."""
    if address is None:
        yield None, None
        return
    import importlib.metadata

    with needing_extra("dask"):
        import distributed
    dask: Any = distributed
    try:
        client = dask.Client(address, timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        cure = "start one with `dask scheduler`, and give its address as tcp://HOST:PORT"
        raise InputError(f"no Dask scheduler answers at {address} ({error}); {cure}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=PATIENCE)
        except TimeoutError:
            raise InputError(f"the cluster has no worker; run `dask worker {address}`") from None
        ours = importlib.metadata.version("hvparse")
        for worker, theirs in client.run(
            importlib.metadata.version, "hvparse", on_error="return"
        ).items():
            if theirs != ours:
                raise InputError(f"the worker at {worker} lacks hvparse {ours}; install it there")
        try:
            yield client.get_executor(pure=False), sum(client.nthreads().values())
        except (dask.KilledWorker, dask.comm.CommClosedError, CancelledError) as error:
            raise InputError(f"Dask gave up ({error!r}); look at the cluster's logs") from None

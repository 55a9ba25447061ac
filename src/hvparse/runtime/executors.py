"""The executor of a Dask cluster."""

import contextlib
import importlib.metadata
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from typing import Any

from hvparse.errors import InputError
from hvparse.runtime.extras import needing_extra

PATIENCE = 30
"""Seconds to wait for a scheduler, and then for its first worker."""


@contextlib.contextmanager
def cluster(address: str | None) -> Iterator[tuple[Executor | None, int | None]]:
    """The executor of the Dask scheduler at `address`, and its threads; or None for both."""
    if address is None:
        yield None, None
        return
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

"""Keep NumPy's matrix products on the thread that asks for them.

Our networks' products are too small to share out: BLAS's own threads would only spin, and the
last bits of a sum would depend on how many there were.
"""

import contextlib
import functools
import threading
from collections.abc import Iterator

from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

_controller = functools.cache(ThreadpoolController)
_lock = threading.Lock()
_limit = contextlib.ExitStack()
_users = 0


@contextlib.contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is process-wide, so the first thread in sets it and the last out lifts it."""
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()

"""Compiling a job's kernels on a second core, before the job comes to them.

Numba compiles a kernel for the types of a call, so it takes a list of the calls that the job made
on an earlier run: see `scripts/list_kernels.py`. A line that has gone out of date costs only time.
"""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hvparse.runtime import kernel_store
from hvparse.runtime.garbage import starting_up
from hvparse.runtime.kernel import INTERPRETED
from hvparse.runtime.parallel import start_method_for, thread_count
from hvparse.runtime.workers import Workers


@contextlib.contextmanager
def compiling_ahead(listing: Path, jobs: int | None) -> Iterator[None]:
    """In a first run, a forked process compiles the listed kernels from the last to the first.

    The job meanwhile starts from the first, and the two meet halfway.
    """
    with Workers() as workers:
        if thread_count(jobs) > 1 and start_method_for(may_spawn=False) and not INTERPRETED:
            lines = listing.read_text(encoding="utf-8").splitlines()
            missing = _missing(lines)
            is_first_run = len(missing) > len(lines) / 2  # A few may be of no use to this job.
            if is_first_run and kernel_store.writable_folder():
                workers.start_one(lambda _: _compile(missing[::-1]), "fork")
                workers.send(0, None)
        yield


def _missing(lines: list[str]) -> list[tuple[Any, Any]]:
    """The dispatcher and signature of each listed kernel that has not been compiled."""
    missing = []
    with starting_up():
        for line in lines:
            with contextlib.suppress(Exception):  # It is out of date, or Numba's internals differ.
                from hvparse.runtime.numba_internals.signatures import from_line

                dispatcher, signature = from_line(line)
                if not dispatcher.is_stored(signature):
                    missing.append((dispatcher, signature))
    return missing


def _compile(kernels: list[tuple[Any, Any]]) -> None:
    for dispatcher, signature in kernels:
        with contextlib.suppress(Exception):
            dispatcher.compile(signature)

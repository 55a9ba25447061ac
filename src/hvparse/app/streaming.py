"""Streams of input: answering lines as they arrive, and carrying on after a bad one."""

import contextlib
import os
import queue
import stat
import sys
import threading
from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

import click

from hvparse.errors import InputError, OnFault

Line = TypeVar("Line")

_LINES_A_CHUNK = 1024
_PAUSE = 0.0002  # Seconds of silence that end a batch.
_LONG_PAUSE = 0.1  # The same after a full chunk, which shows that a file is being piped in.
_MOST_NAMED = 20


@contextlib.contextmanager
def deferring_faults() -> Iterator[OnFault]:
    """Warn of each bad item and carry on; fail at the end if there were any."""
    count = 0

    def on_fault(fault: InputError) -> None:
        nonlocal count
        count += 1
        if count <= _MOST_NAMED:
            click.echo(f"warning: {fault}", err=True)

    yield on_fault
    if count:
        named = f" The first {_MOST_NAMED} are named above." if count > _MOST_NAMED else ""
        raise InputError(
            f"could not read {count:,} of the inputs; an empty result keeps the place of each."
            + named
        )


def is_live(source: str | None) -> bool:
    """Whether someone may be waiting at the other end, as nobody is with `< texts.txt`."""
    try:
        return source == "-" and not stat.S_ISREG(os.fstat(sys.stdin.fileno()).st_mode)
    except OSError:
        return True


def as_they_come(lines: Iterable[Line]) -> Iterator[Iterator[Line]]:
    """Batches that end at each pause in the input: one typed line, or all of a piped file."""
    reader = _BackgroundReader(lines)
    while not reader.has_ended:
        yield reader.batch()
    if reader.error:
        raise reader.error


class _BackgroundReader(Generic[Line]):
    """A thread reads each chunk and then ends, so that workers can be forked between chunks."""

    def __init__(self, lines: Iterable[Line]) -> None:
        self._lines = iter(lines)
        self._arrived: queue.SimpleQueue[Line | None] = queue.SimpleQueue()
        self._thread: threading.Thread | None = None
        self._is_exhausted = False
        self.has_ended = False
        self.error: Exception | None = None

    def batch(self) -> Iterator[Line]:
        pause = None  # The first line may take any time.
        while not self.has_ended:
            if self._thread is None:
                self._thread = threading.Thread(target=self._read_chunk, daemon=True)
                self._thread.start()
            chunk = []
            try:
                while (line := self._arrived.get(timeout=pause)) is not None:
                    chunk.append(line)
                    pause = pause or _PAUSE
            except queue.Empty:
                yield from chunk
                return
            self._thread.join()
            self._thread = None
            self.has_ended = self._is_exhausted
            pause = _LONG_PAUSE if len(chunk) == _LINES_A_CHUNK else _PAUSE
            yield from chunk

    def _read_chunk(self) -> None:
        try:
            for _ in range(_LINES_A_CHUNK):
                self._arrived.put(next(self._lines))
        except StopIteration:
            self._is_exhausted = True
        except Exception as error:  # Raised again in the thread that can report it.
            self._is_exhausted = True
            self.error = error
        self._arrived.put(None)

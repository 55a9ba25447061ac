"""Reading standard input without making a person, or another program, wait for answers."""

import os
import queue
import stat
import sys
import threading
from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

Line = TypeVar("Line")

_LINES_A_CHUNK = 1024
# Seconds of silence that end a burst: at its start, and once a whole chunk has poured in.
_PAUSE, _LONG_PAUSE = 0.0002, 0.1


def is_live(source: str | None) -> bool:
    """Whether someone may be waiting at the other end, as nobody is with `< texts.txt`."""
    try:
        return source == "-" and not stat.S_ISREG(os.fstat(sys.stdin.fileno()).st_mode)
    except OSError:
        return True


def as_they_come(lines: Iterable[Line]) -> Iterator[Iterator[Line]]:
    """Bursts of lines with no pause in them: one line when they trickle, all when they pour."""
    listener = _Listener(lines)
    while not listener.has_ended:
        yield listener.burst()
    if listener.error:
        raise listener.error


class _Listener(Generic[Line]):
    """A thread reads each chunk and then ends, so that workers can be forked between chunks."""

    def __init__(self, lines: Iterable[Line]) -> None:
        self._lines = iter(lines)
        self._arrived: queue.SimpleQueue[Line | None] = queue.SimpleQueue()
        self._thread: threading.Thread | None = None
        self._is_dry = self.has_ended = False
        self.error: Exception | None = None

    def burst(self) -> Iterator[Line]:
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
            self._thread, self.has_ended = None, self._is_dry
            pause = _LONG_PAUSE if len(chunk) == _LINES_A_CHUNK else _PAUSE
            yield from chunk

    def _read_chunk(self) -> None:
        try:
            for _ in range(_LINES_A_CHUNK):
                self._arrived.put(next(self._lines))
        except StopIteration:
            self._is_dry = True
        except Exception as error:  # Raised again in the thread that can report it.
            self._is_dry, self.error = True, error
        self._arrived.put(None)

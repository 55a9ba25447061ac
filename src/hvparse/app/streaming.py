"""Reading standard input without making a person, or another program, wait for answers."""

import os
import queue
import stat
import threading
from collections.abc import Iterable, Iterator
from typing import TextIO

_MOST_WAITING = 4096


def is_a_file(stream: TextIO) -> bool:
    """Whether nobody can be waiting at the other end, as with `< texts.txt`."""
    try:
        return stat.S_ISREG(os.fstat(stream.fileno()).st_mode)
    except OSError:
        return False


def as_they_come(lines: Iterable[str]) -> Iterator[list[str]]:
    """Batches of whichever lines have arrived: one when they trickle, thousands when they pour."""
    arrived: queue.SimpleQueue[str | BaseException | None] = queue.SimpleQueue()
    room = threading.Semaphore(_MOST_WAITING)

    def listen() -> None:
        try:
            for line in lines:
                room.acquire()
                arrived.put(line)
            arrived.put(None)
        except Exception as error:  # Raised again in the thread that can report it.
            arrived.put(error)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        items = [arrived.get(), *(arrived.get() for _ in range(arrived.qsize()))]
        room.release(len(items))
        yield [item for item in items if isinstance(item, str)]
        if isinstance(items[-1], BaseException):
            raise items[-1]
        if items[-1] is None:
            return

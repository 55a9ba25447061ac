import itertools
import logging
import multiprocessing
import os
import queue
import signal
import sys
import threading
import time

import pytest

from hvparse import InputError
from hvparse.app import streaming
from hvparse.runtime import parallel
from hvparse.runtime.parallel import parallel_map

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks workers")


@pytest.fixture
def alone(monkeypatch):
    """As if no other test had left a thread running."""
    monkeypatch.setattr(parallel, "_can_fork", lambda: True)
    yield
    assert not [each for each in multiprocessing.active_children() if "Fork" in each.name]


def test_outcomes_and_warnings_come_back_from_other_processes_in_order(alone, caplog):
    def work(number):
        time.sleep(0.05 * (number == 0))
        logging.getLogger("hvparse").warning("saw %d", number)
        return bytes(100_000) + bytes([number]), os.getpid()

    outcomes, workers = zip(*parallel_map(work, range(40), 3, mode="processes"), strict=True)
    assert [outcome[-1] for outcome in outcomes] == list(range(40))
    assert len(set(workers) - {os.getpid()}) == 3
    assert sorted(caplog.messages) == sorted(f"saw {number}" for number in range(40))


def test_an_error_comes_in_its_turn(alone):
    quotients = parallel_map(lambda number: 6 // number, [3, 2, 0, 1], 2, mode="processes")
    assert (next(quotients), next(quotients)) == (2, 3)
    with pytest.raises(ZeroDivisionError):
        next(quotients)


def test_a_killed_worker_is_reported_and_the_others_are_stopped(alone):
    def work(number):
        time.sleep(600) if number else os.kill(os.getpid(), signal.SIGKILL)

    with pytest.raises(InputError, match="a worker was killed"):
        list(parallel_map(work, range(2), 2, mode="processes"))


def test_a_slow_item_does_not_let_the_input_run_ahead(alone):
    numbers = itertools.count()
    next(parallel_map(lambda number: time.sleep(0.1 * (number == 0)), numbers, 2, mode="processes"))
    assert next(numbers) < 12


def test_only_a_long_stream_starts_workers(alone, monkeypatch):
    monkeypatch.setitem(parallel._SECONDS_TO_START, "fork", 600)
    assert set(parallel_map(lambda _: os.getpid(), range(9), 2, mode="stream")) == {os.getpid()}
    monkeypatch.setitem(parallel._SECONDS_TO_START, "fork", 0)
    assert len(set(parallel_map(lambda _: os.getpid(), range(9), 2, mode="stream"))) == 3


def test_threads_serve_beside_another_thread():
    (timer := threading.Timer(600, print)).start()
    try:
        assert set(parallel_map(lambda _: os.getpid(), range(4), 2, mode="processes")) == {
            os.getpid()
        }
    finally:
        timer.cancel()
        timer.join()


def test_where_no_fork_is_safe_workers_can_be_spawned(monkeypatch):
    monkeypatch.setattr(parallel, "_can_fork", lambda: False)
    monkeypatch.setattr(parallel, "_can_spawn", lambda: True)
    monkeypatch.setitem(parallel._SECONDS_TO_START, "spawn", 0)
    assert len(set(parallel_map(os.readlink, ["/proc/self"] * 6, 2, mode="stream"))) == 3


def test_lines_that_trickle_come_at_once_and_lines_that_pour_come_together(monkeypatch):
    monkeypatch.setattr(streaming, "_LINES_A_CHUNK", 3)
    typed = queue.SimpleQueue()
    bursts = streaming.as_they_come(iter(typed.get, None))
    for line in "abcdefg":
        typed.put(line)
        assert list(next(bursts)) == [line]
    monkeypatch.setattr(streaming, "_PAUSE", 600)
    monkeypatch.setattr(streaming, "_LONG_PAUSE", 600)
    for line in (*"hijklmnopq", None):
        typed.put(line)
    assert list(map(list, bursts)) == [list("hijklmnopq")]

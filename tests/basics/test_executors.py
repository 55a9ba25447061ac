import itertools
import multiprocessing
import pickle
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor

import pytest
from corpora import lamps

import hvparse
from hvparse.runtime import executors
from hvparse.runtime.parallel import parallel_map


class Forgetful(Executor):
    """Counts the bytes that it is sent, and loses its worker's memory at the tenth call."""

    def __init__(self):
        self.sizes = []

    def submit(self, function, *arguments):
        self.sizes.append(len(pickle.dumps(arguments)))
        if len(self.sizes) == 10:
            executors._kept.clear()
        future = Future()
        future.set_result(function(*arguments))
        return future


def test_a_function_is_sent_once_and_again_to_a_new_worker():
    table = list(range(10_000, 0, -1))
    executor = Forgetful()
    assert list(parallel_map(table.__getitem__, range(50), 1, executor)) == table[:50]
    assert 2 <= sum(size > 10_000 for size in executor.sizes) <= 4


def test_an_executor_reads_only_a_little_ahead():
    numbers = itertools.count()
    assert list(itertools.islice(parallel_map(abs, numbers, 2, Forgetful()), 3)) == [0, 1, 2]
    assert next(numbers) < 10


@pytest.mark.parametrize("kind", ["threads", "processes"])
def test_any_executor_gives_the_results_of_a_series(kind):
    parser = hvparse.train(lamps())
    texts = [f"{text} {number}" for number in range(130) for text, _ in lamps()]
    expected = parser.parse_many(texts, nbest=2, jobs=1)
    spawn = multiprocessing.get_context("spawn")
    with ThreadPoolExecutor(2) if kind == "threads" else ProcessPoolExecutor(1, spawn) as executor:
        assert parser.parse_many(texts, nbest=2, jobs=1, executor=executor) == expected
        with pytest.raises(hvparse.InputError, match="not a root"):
            parser.parse_many(texts[:1], roots=["absent"], executor=executor)

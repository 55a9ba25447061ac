import itertools
import os
import signal
import subprocess
import sys

import pytest
from corpora import lamps, write_examples
from distributed import Client, LocalCluster

import hvparse
from hvparse.app import bulk
from hvparse.runtime import parallel
from hvparse.semantic import parser

TEXTS = [f"{text} {number}" for number in range(90) for text, _ in lamps()]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bulk")
    hvparse.train(lamps()).save(folder / "model")
    write_examples(folder / "data.jsonl", lamps())
    (folder / "texts").write_text("\n".join(TEXTS))
    return folder


@pytest.fixture(scope="module")
def cluster():
    settings = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster:
        yield cluster


@pytest.fixture(autouse=True)
def small_tasks(folder, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.setattr(parser, "_LETTERS_A_TASK", 3000)
    monkeypatch.setitem(parallel._SECONDS_TO_START, "fork", 0)


def test_processes_and_dask_print_what_a_series_does(run, request):
    command = ("parse", "model", "-i", "texts")
    series = run(*command, "--jobs", 1).stdout.splitlines()
    assert len(series) == len(TEXTS)
    assert run(*command, "--jobs", 2).stdout.splitlines() == series
    piped = [sys.executable, "-m", "hvparse", "parse", "model", "--jobs", "2"]
    assert subprocess.check_output(piped, input="\n".join(TEXTS), text=True).splitlines() == series
    address = request.getfixturevalue("cluster").scheduler_address  # Its threads forbid forks.
    assert run(*command, "--scheduler", address).stdout.splitlines() == series


def test_folds_and_training_on_dask(run, cluster, folder):
    command = ("eval", "--folds", 2, "data.jsonl", "--json")
    on_dask = cluster.scheduler_address
    assert run(*command, "--scheduler", on_dask).stdout == run(*command).stdout != ""
    assert run("train", "data.jsonl", "-o", "again", "--scheduler", on_dask).exit_code == 0
    assert (folder / "again").read_bytes() == (folder / "model").read_bytes()


def test_a_worker_may_die_midway(cluster):
    printer = bulk.Printer(hvparse.load("model"), "jsonl", False, {})
    with Client(cluster, set_as_default=False) as client:
        victim, _ = client.run(os.getpid).values()
        lines = printer.stream(TEXTS, 2, client.get_executor(pure=False))
        opening = list(itertools.islice(lines, 500))
        os.kill(victim, signal.SIGKILL)
        assert opening + list(lines) == printer(TEXTS)


def test_input_is_read_only_a_little_ahead():
    printer = bulk.Printer(hvparse.load("model"), "meaning", False, {})
    numbers = itertools.count()
    lines = printer.stream((f"open the blinds {number}" for number in numbers), 2, None)
    assert len(list(itertools.islice(lines, 1000))) == 1000 and next(numbers) <= 2200


def test_a_bad_address_and_a_missing_extra_are_named(run, monkeypatch):
    command = ("parse", "model", "hello", "--scheduler", "nowhere://")
    assert "no Dask scheduler answers" in run(*command).stderr
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert 'pip install ".[dask]"' in run(*command).stderr

"""Memory and results of parsing many lines: on one core, on two, and on Dask."""

import os
import signal
import sys
import threading

from distributed import Client, LocalCluster
from tasks import print_header, print_row

from timing.costs import HVPARSE, command

_FEW = 10_000
_IN_PYTHON = """
import sys, hvparse
lines = (line.rstrip("\\n") for line in open(sys.argv[2], encoding="utf-8"))
for result in hvparse.load(sys.argv[1]).parse_stream(lines, jobs=2):
    print(hvparse.to_json(result))
"""


def run(bench):
    model = bench.model(bench.task)
    count = 4 * bench.given.lines
    few, many = (bench.texts(bench.task, own) for own in (_FEW, count))
    parse = [*HVPARSE, "parse", model, "-i"]
    print_header("run", "lines", "seconds", "peak MiB", "SHA-256 of the output")
    _measure("`--jobs 1`", _FEW, *parse, few, "--jobs", 1)
    alone = _measure("`--jobs 1`", count, *parse, many, "--jobs", 1)
    _measure("`--jobs 2`", count, *parse, many, "--jobs", 2)
    _measure("`jobs=2`, from Python", count, sys.executable, "-c", _IN_PYTHON, model, many)
    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
        with Client(cluster) as client:
            victim, _ = client.run(os.getpid).values()
        threading.Timer(alone.wall / 3, os.kill, (victim, signal.SIGKILL)).start()
        on_dask = *parse, many, "--scheduler", cluster.scheduler_address
        _measure("Dask, 2 workers, one killed midway", count, *on_dask)


def _measure(title, count, *arguments):
    cost = command(*arguments, repeats=1)
    print_row(title, f"{count:,}", cost.wall, f"{cost.mib:.0f}", cost.digest)
    return cost

"""First runs, each with no compiled kernels."""

import os
import tempfile

from tasks import print_header, print_row

from timing.costs import HVPARSE, command


def run(bench):
    runs = {"`demo`": ["demo"], "`parse`": ["parse", bench.model(bench.task), "hello"]}
    print_header("command", "first run, s", "first run, CPU s", "second run, CPU s")
    for title, arguments in runs.items():
        with tempfile.TemporaryDirectory() as empty:
            environment = os.environ | {"NUMBA_CACHE_DIR": empty}
            costs = [command(*HVPARSE, *arguments, repeats=1, env=environment) for _ in range(2)]
        print_row(title, costs[0].wall, *(cost.cpu for cost in costs))

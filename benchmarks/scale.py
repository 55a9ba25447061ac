"""Memory and results of parsing many lines: in series, on threads, on processes and on Dask."""

import argparse
import hashlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from demo_model import HVPARSE, save_model, texts
from distributed import Client, LocalCluster
from tasks import print_header, print_row

_ON_THREADS = """
import sys, hvparse
from concurrent.futures import ThreadPoolExecutor
lines = (line.rstrip("\\n") for line in open(sys.argv[2], encoding="utf-8"))
with ThreadPoolExecutor(2) as pool:
    for result in hvparse.load(sys.argv[1]).parse_stream(lines, jobs=2, executor=pool):
        print(hvparse.to_json(result))
"""
# A child inherits its parent's peak memory, so a small parent starts each command.
_MEASURED = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
"""


def measure(title, command, count, midway=None):
    """Memory is the peak of the command's largest process."""
    started, digest, lines = time.perf_counter(), hashlib.sha256(), 0
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", _MEASURED, *command], **pipes) as process:
        for lines, line in enumerate(process.stdout, start=1):
            digest.update(line)
            if midway and lines == count // 2:
                midway()
        messages = process.stderr.read().decode()
    assert lines == count, messages
    peak, seconds = int(messages.split()[-1]) / 1024, time.perf_counter() - started
    print_row(title, f"{count:,}", seconds, f"{peak:.0f}", digest.hexdigest()[:8])


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--lines", type=int, default=1_000_000)
    count = arguments.parse_args().lines
    with tempfile.TemporaryDirectory() as name:
        model, few, many = (Path(name, part) for part in ("model", "few", "many"))
        save_model(model, "hvs")
        for path, size in ((few, 10_000), (many, count)):
            with path.open("w", encoding="utf-8") as file:
                file.writelines(text + "\n" for text in texts(size, longest=4))
        parse = [*HVPARSE, "parse", model, "-i"]
        print_header("run", "lines", "seconds", "peak MiB", "SHA-256 of the output")
        measure("`--jobs 1`", [*parse, few, "--jobs", "1"], 10_000)
        measure("`--jobs 1`", [*parse, many, "--jobs", "1"], count)
        measure("`--jobs 2`", [*parse, many, "--jobs", "2"], count)
        measure("2 threads, from Python", [sys.executable, "-c", _ON_THREADS, model, many], count)
        local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
        with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
            with Client(cluster) as client:
                victim, _ = client.run(os.getpid).values()
            measure(
                "Dask, 2 workers, one killed midway",
                [*parse, many, "--scheduler", cluster.scheduler_address],
                count,
                midway=lambda: os.kill(victim, signal.SIGKILL),
            )


if __name__ == "__main__":
    main()

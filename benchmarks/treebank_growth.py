"""How `hvparse train` grows with a treebank, in time and in memory.

    uv run --group benchmarks python benchmarks/treebank_growth.py DATA/native/penn/keyaki.psd.xz

It runs the command, on two cores, on one tree in ten and then on the whole file. Memory is the
peak of all its processes together, as the proportional set size of Linux.
"""

import argparse
import contextlib
import resource
import subprocess
import tempfile
import time
from pathlib import Path

import psutil
from timing.costs import HVPARSE

import hvparse


def memory_of(process: psutil.Process) -> int:
    with contextlib.suppress(psutil.NoSuchProcess):  # A worker may end meanwhile.
        return sum(each.memory_full_info().pss for each in [process, *process.children(True)])
    return 0


def train(treebank: Path, model: Path, jobs: int) -> tuple[float, int]:
    """The CPU seconds and the peak bytes."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    process = psutil.Popen([*HVPARSE, "train", treebank, "-o", model, "--jobs", str(jobs)])
    peak = 0
    while process.poll() is None:
        peak = max(peak, memory_of(process))
        time.sleep(1)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, peak


def tiny_arguments(data):
    return None  # It starts the command in processes of its own.


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("treebank", type=Path)
    arguments.add_argument("--every", type=int, nargs="+", default=[10, 1])
    arguments.add_argument("--jobs", type=int, default=2)
    treebank, steps, jobs = vars(arguments.parse_args()).values()
    everything = hvparse.read(treebank)
    print("| trees | CPU s | CPU ms a tree | peak MiB | model, MB |\n|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        sample = Path(scratch, "sample.mrg")
        model = Path(scratch, "model.hvp")
        for step in steps:
            trees = everything[::step]
            sample.write_text("".join(f"{tree}\n" for tree in trees), "utf-8")
            seconds, peak = train(treebank if step == 1 else sample, model, jobs)
            cells = len(trees), seconds, 1000 * seconds / len(trees), peak / 2**20
            size = model.stat().st_size / 1e6
            print("|", *(f"{cell:,.0f} |" for cell in (*cells, size)), flush=True)


if __name__ == "__main__":
    main()

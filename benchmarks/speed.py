"""Time each feature through the command line, Python and HTTP, beside its peer where it has one."""

import argparse
import gc
import importlib
import logging
import os
import tempfile
import time
from pathlib import Path

USUAL = ["parsing", "starting", "serving", "features", "reading", "scoring", "trees", "cores"]
ON_REQUEST = ["compiling", "volume", "growing", "generative"]


def tiny_arguments(data):
    sizes = ["--trees", 12, "--lists", 12, "--lines", 20]
    return [
        data,
        "generative",
        "--tasks",
        "tiny",
        "--treebank",
        "toy",
        *sizes,
        "--keep",
        data / "kept",
    ]


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("data", type=Path, help="the folder that holds tasks/ and nbest/")
    arguments.add_argument(
        "parts", nargs="*", help=f"default: {', '.join(USUAL)}; also {', '.join(ON_REQUEST)}"
    )
    arguments.add_argument(
        "--tasks",
        nargs="+",
        default=["snips", "top-reminder", "hass-en", "top-weather-25"],
        help="with one root and copied values, as the peer needs; the first serves every part",
    )
    arguments.add_argument("--treebank", default="wsj-sample", help="a folder of nbest/")
    arguments.add_argument("--trees", type=int, default=500, help="to train a treebank parser on")
    arguments.add_argument("--lists", type=int, default=1500, help="to train a reranker on")
    arguments.add_argument(
        "--lines", type=int, default=250_000, help="to parse; `volume` takes 4 times as many"
    )
    arguments.add_argument("--keep", type=Path, help="a folder that keeps the models between runs")
    given = arguments.parse_args()
    if unknown := set(given.parts) - {*USUAL, *ON_REQUEST}:
        arguments.error(f"there is no part {unknown.pop()}")

    # Before NumPy loads, here and in every command: idle threads would count as CPU time.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    logging.getLogger("hvparse").setLevel(logging.ERROR)
    from timing.bench import Bench

    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(given, given.keep or Path(scratch))
        for part in given.parts or USUAL:
            started = time.perf_counter()
            run = importlib.import_module(f"timing.{part}").run
            gc.freeze()  # Or each timing would pay to walk the benchmark's own objects.
            print(f"## {part.capitalize()}\n")
            run(bench)
            print(f"\nThis part took {time.perf_counter() - started:.0f} s.\n", flush=True)


if __name__ == "__main__":
    main()

"""The reranker's time and memory, through the command line and Python, once compiled.

    uv run python benchmarks/reranking_speed.py DATA/nbest/craft [--jobs N] [--no-dev]

The folder is as for reranking.py. The dev lists are reranked; the test lists are not read.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from hvparse.rerank import Reranker, read_nbest, read_trees, train


def time_command(task: str, *arguments: object) -> None:
    start = time.perf_counter()
    command = [sys.executable, "-m", "hvparse", *map(str, arguments)]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"{task} failed")
    seconds, wall = usage.ru_utime + usage.ru_stime, time.perf_counter() - start
    print(f"| {task} | {seconds:.1f} CPU s, {wall:.1f} s, {usage.ru_maxrss / 1024:.0f} MiB |")


def time_call(task: str, lists: int, call: Callable[[], object]) -> None:
    rates = []
    for _ in range(3):
        start = time.process_time()
        call()
        rates.append(lists / (time.process_time() - start))
    print(f"| {task} | {statistics.median(rates):,.0f} lists a CPU s |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--no-dev", action="store_true", help="hold out training lists instead")
    folder, jobs, no_dev = vars(parser.parse_args()).values()
    training, dev = (
        (folder / f"{part}.nbest.gz", folder / f"{part}.gold.mrg") for part in ("train", "dev")
    )
    lists = list(read_nbest(dev[0]))
    train(lists[:20], read_trees(dev[1])[:20]).rerank(lists[0])  # Compile first.

    print(f"| {folder.name}, --jobs {jobs} | |\n|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        model, one_list = Path(scratch, "model.hvp"), Path(scratch, "one.nbest")
        one_list.write_text("".join(f"-1\t{tree}\n" for tree in lists[0].trees), encoding="utf-8")
        options = ["--jobs", jobs, *([] if no_dev else ["--dev", *dev])]
        time_command("`rerank train`", "rerank", "train", *training, "-o", model, *options)
        print(f"| model file | {model.stat().st_size / 1e6:.1f} MB |")
        time_command("`rerank apply`, one list", "rerank", "apply", model, one_list)
        time_command("`rerank apply`, dev", "rerank", "apply", model, dev[0], "--jobs", jobs)
        reranker = Reranker.load(model)

    def from_file() -> list[str]:
        return [str(ranking.best) for ranking in reranker.rerank_many(read_nbest(dev[0]), jobs)]

    time_call("loaded: from the file to printed trees", len(lists), from_file)
    time_call("`rerank_many`", len(lists), lambda: list(reranker.rerank_many(lists, jobs)))
    time_call("`rerank`, a list at a time", len(lists), lambda: list(map(reranker.rerank, lists)))
    time_call("`read_nbest`", len(lists), lambda: list(read_nbest(dev[0])))


if __name__ == "__main__":
    main()

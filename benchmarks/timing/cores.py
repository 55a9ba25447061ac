"""Seconds by the clock, on one core and on two. Commands include their start."""

import functools
import os
import tempfile
import time
from pathlib import Path

from tasks import print_header, print_row

import hvparse
from timing.costs import HVPARSE, Cost, command, figure


def run(bench):
    task, lines = bench.task, bench.texts(bench.task, bench.given.lines)
    model = bench.model(task)
    reranker, treebank = (
        bench.train_on_trees(own, 1)[0] for own in ("reranker", "treebank parser")
    )
    lists, sentences = bench.treebank / "train.nbest.gz", bench.sentences("train")
    parser, texts = hvparse.load(model), lines.read_text(encoding="utf-8").splitlines()[:100_000]
    bench.compile_parser()
    treebank_parser, few = (
        hvparse.load(treebank),
        sentences.read_text(encoding="utf-8").splitlines()[:500],
    )
    treebank_parser.parse(few[0])
    trees = f"up to {bench.given.trees:,} trees"
    jobs = {
        f"`train`, {task.name}": _call(functools.partial(bench.train, task)),
        f"`hvparse parse`, {bench.given.lines:,} lines": _command("parse", model, "-i", lines),
        f"`parse_many`, {len(texts):,} texts": _call(functools.partial(parser.parse_many, texts)),
        f"`hvparse rerank train`, {trees}": _training(bench, "reranker"),
        "`hvparse rerank apply`, the training lists": _command("rerank", "apply", reranker, lists),
        f"`hvparse train`, {trees}": _training(bench, "treebank parser"),
        "`hvparse parse`, the training sentences": _command("parse", treebank, "-i", sentences),
        f"`parse_many`, {len(few)} sentences": _call(
            functools.partial(treebank_parser.parse_many, few)
        ),
    }
    print_header("job", "one core, s", "two cores, s", "times as fast", "cores kept busy", "output")
    for title, job in jobs.items():
        one, two = job(1), job(2)
        figures = map(figure, (one.wall, two.wall, one.wall / two.wall, two.cpu / two.wall))
        print_row(title, *figures, "the same" if one.digest == two.digest else "DIFFERS")


def _command(*arguments):
    return lambda jobs: command(*HVPARSE, *arguments, "--jobs", jobs, repeats=1)


def _training(bench, kind):
    def train(jobs):
        model, cost = bench.train_on_trees(kind, jobs)
        return cost._replace(digest=model.read_bytes())

    return train


def _call(function):
    def call(jobs):
        cpu, wall = sum(os.times()[:4]), time.perf_counter()
        outcome = function(jobs=jobs)
        cost = sum(os.times()[:4]) - cpu, time.perf_counter() - wall
        return Cost(*cost, 0, hash(_bytes(outcome) if hasattr(outcome, "save") else repr(outcome)))

    return call


def _bytes(parser):
    with tempfile.TemporaryDirectory() as folder:
        parser.save(path := Path(folder, "model"))
        return path.read_bytes()

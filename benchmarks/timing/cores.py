"""Seconds by the clock, on one core and on two. Commands include their start."""

import itertools
import os
import tempfile
import time
from pathlib import Path

from tasks import print_header, print_row

import hvparse
from hvparse.app.demo import TIMETABLE
from timing.costs import HVPARSE, Cost, command, figure

_DEMO = TIMETABLE / "examples.jsonl"
# For calls, which hold all their results.
_TEXTS = 100_000
_SENTENCES = 500


def run(bench):
    print_header("job", "one core, s", "two cores, s", "times as fast", "cores kept busy", "output")
    for title, job in itertools.chain(_meanings(bench), _trees(bench)):
        one = job(1)
        two = job(2)
        figures = map(figure, (one.wall, two.wall, one.wall / two.wall, two.cpu / two.wall))
        print_row(title, *figures, "the same" if one.digest == two.digest else "DIFFERS")


def _meanings(bench):
    task = bench.task
    count = bench.given.lines
    bench.compile_parser()
    yield f"`train`, {task.name}", _call(bench.train, task._replace(dev=None))
    yield f"`train`, {task.name}, with `dev`", _call(bench.train, task)
    yield "`train`, the demo's examples", _call(hvparse.train, hvparse.read(_DEMO))
    model = bench.model(task)
    lines = bench.texts(task, count)
    yield f"`hvparse parse`, {count:,} lines", _command("parse", model, "-i", lines)
    yield _many(model, lines, _TEXTS, "texts")


def _trees(bench):
    lists, trees = (f"up to {size:,} trees" for size in bench.sizes.values())
    yield f"`hvparse rerank train`, {lists}", _training(bench, "reranker")
    model = bench.train_on_trees("reranker", 1)[0]
    path = bench.treebank / "train.nbest.gz"
    yield "`hvparse rerank apply`, the training lists", _command("rerank", "apply", model, path)
    yield f"`hvparse train`, {trees}", _training(bench, "treebank parser")
    model = bench.train_on_trees("treebank parser", 1)[0]
    lines = bench.sentences("train")
    yield "`hvparse parse`, 1,500 sentences", _command("parse", model, "-i", lines)
    yield _many(model, lines, _SENTENCES, "sentences")


def _many(model, path, count, unit):
    parser = hvparse.load(model)
    lines = path.read_text(encoding="utf-8").splitlines()[:count]
    parser.parse(lines[0])
    return f"`parse_many`, {len(lines):,} {unit}", _call(parser.parse_many, lines)


def _command(*arguments):
    return lambda jobs: command(*HVPARSE, *arguments, "--jobs", jobs, repeats=1)


def _training(bench, kind):
    def train(jobs):
        model, cost = bench.train_on_trees(kind, jobs)
        return cost._replace(digest=model.read_bytes())

    return train


def _call(function, given):
    def call(jobs):
        cpu = sum(os.times()[:4])
        wall = time.perf_counter()
        outcome = function(given, jobs=jobs)
        cost = sum(os.times()[:4]) - cpu, time.perf_counter() - wall
        return Cost(*cost, 0, hash(_bytes(outcome) if hasattr(outcome, "save") else repr(outcome)))

    return call


def _bytes(parser):
    with tempfile.TemporaryDirectory() as folder:
        parser.save(path := Path(folder, "model"))
        return path.read_bytes()

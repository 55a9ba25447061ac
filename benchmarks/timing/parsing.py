"""The parser against string matching + CRFsuite + logistic regression, on one core."""

import pickle
import sys

from peer import Peer
from tasks import print_row, read_tasks, timed

import hvparse
from timing.costs import HVPARSE, PEER, command, print_race, print_race_header, seconds

_SINGLES = 250
_WARMING = 1000
_TURNS = 12


def run(bench):
    bench.compile_parser()
    print_race_header()
    for task in read_tasks(bench.given.data, bench.given.tasks):
        _use(bench, task, _train(bench, task))
        _use_commands(bench, task)


def _train(bench, task):
    parser, ours = timed(lambda: bench.train(task), patience=5)
    peer, theirs = timed(lambda: Peer(task.train), patience=5)
    print_race("**train**", f"{task.name}, {len(task.train):,} examples", ours, theirs)
    parser.save(model := bench.folder / f"{task.name}.hvp")
    (peer_model := model.with_suffix(".peer")).write_bytes(pickle.dumps(peer))
    sizes = (path.stat().st_size / 1e6 for path in (model, peer_model))
    print_row("model file", task.name, "MB", *sizes, "")
    loads = (lambda: hvparse.load(model), lambda: pickle.loads(peer_model.read_bytes()))
    print_race("load", task.name, *map(seconds, loads))
    return peer


def _use(bench, task, peer):
    texts = [example.text for example in task.test]
    model = bench.model(task)
    found = hvparse.load(model).parse_many(texts), zip(texts, peer.parse_many(texts), strict=True)
    exact = (hvparse.score(task.test, own)["exact_match"] for own in found)
    print_row("exact match", task.name, "%", *exact, "")
    few = texts[:_SINGLES]
    races = [
        (
            "`parse_many`",
            texts,
            lambda p: p.parse_many(texts, jobs=1),
            lambda: peer.parse_many(texts),
        ),
        (
            "`parse`, one at a time",
            few,
            lambda p: [p.parse(text) for text in few],
            lambda: [peer.parse_many([text]) for text in few],
        ),
        ("`parse_many`, 5-best", texts, lambda p: p.parse_many(texts, nbest=5, jobs=1), None),
        ("`align`", few, lambda p: p.align(task.test[:_SINGLES]), None),
    ]
    for job, own, ours, theirs in races:
        # They take turns, so that a slow spell of the machine cannot fall on one alone.
        turns = [
            (_on_new_texts(model, task, ours), timed(theirs, 1)[1] if theirs else 0)
            for _ in range(_TURNS if theirs else 3)
        ]
        costs = (min(side) or None for side in zip(*turns, strict=True))
        print_race(job, task.name, *costs, count=len(own), unit="texts")


def _on_new_texts(model, task, use):
    """A parser remembers the words and values that it has met, so this one has met only others."""
    for name, module in list(sys.modules.items()):
        for value in vars(module).values() if name.startswith("hvparse.") else ():
            if hasattr(value, "cache_clear"):
                value.cache_clear()
    parser = hvparse.load(model)
    others = task.train[:_WARMING]
    parser.parse_many((example.text for example in others), jobs=1)
    parser.align(others[:5])
    return timed(lambda: use(parser), 1)[1]


def _use_commands(bench, task):
    model = bench.model(task)
    lines = bench.texts(task, len(task.texts))
    test = bench.file(task, "test")
    ours = command(*HVPARSE, "parse", model, "-i", lines, "--jobs", 1)
    theirs = command(*PEER, "parse", bench.peer_model(task), lines)
    print_race(
        "`hvparse parse -i`", f"{task.name}, {len(task.texts):,} lines", ours.cpu, theirs.cpu
    )
    given = f"{task.name}, {len(task.test):,} examples"
    print_race("`hvparse eval`", given, command(*HVPARSE, "eval", model, test, "--jobs", 1).cpu)
    print_race("`hvparse align`", given, command(*HVPARSE, "align", model, test).cpu)

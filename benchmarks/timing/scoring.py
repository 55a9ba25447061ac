"""Scoring and comparing, on meanings and on trees."""

import contextlib
import io

import numpy as np
from PYEVALB.scorer import Scorer
from scipy.stats import permutation_test

import hvparse
from hvparse.scoring.significance import shuffling_test
from timing.costs import HVPARSE, command, print_race, print_race_header, seconds

_TRIALS = 20_000


def run(bench):
    print_race_header()
    _meanings(bench, bench.task)
    gold = bench.treebank / "test.gold.mrg"
    first, second = (bench.treebank / f"reference/test.{own}.mrg" for own in ("1best", "reranked"))
    ratios = [hvparse.score(gold, own).measures["labelled_f"] for own in (first, second)]
    given = f"{len(ratios[0].numerators):,} trees"
    # PYEVALB cannot drop traces, so both score one parser's trees against the other's.
    ours = seconds(lambda: hvparse.score(first, second))
    theirs = seconds(lambda: _pyevalb(first, second))
    print_race("`score`", f"{given}; PYEVALB", ours, theirs)
    print_race("`hvparse score`", given, command(*HVPARSE, "score", gold, first).cpu)
    ours = seconds(lambda: shuffling_test(*ratios, _TRIALS))
    theirs = seconds(lambda: _scipy(*ratios))
    print_race(
        "the shuffling test of F1", f"{given}; SciPy", ours, theirs, count=_TRIALS, unit="trials"
    )
    comparing = command(*HVPARSE, "compare", gold, first, second)
    print_race("`hvparse compare`", f"{given}, a million trials a measure", comparing.cpu)


def _meanings(bench, task):
    parser = hvparse.load(bench.model(task))
    for part, examples in (("test", task.test), ("train", task.train)):
        results = parser.parse_many(example.text for example in examples)
        given = f"{task.name}, {len(results):,} results"
        gold = bench.file(task, part)
        cost = seconds(lambda pair=(examples, results): hvparse.score(*pair))
        print_race("`score`", given, cost, count=len(results), unit="results")
        found = bench.written(f"{task.name}-{part}-results.jsonl", map(hvparse.to_json, results))
        print_race("`hvparse score`", given, command(*HVPARSE, "score", gold, found).cpu)
        comparing = command(*HVPARSE, "compare", gold, found, gold)
        print_race("`hvparse compare`", f"{given}, a million trials a measure", comparing.cpu)


def _pyevalb(gold, test):
    with gold.open() as golds, test.open() as tests, contextlib.redirect_stdout(io.StringIO()):
        return Scorer().score_corpus(golds, tests)


def _scipy(first, second):
    """The samples are row numbers, so that a sentence's two counts are swapped together."""
    numerators = np.concatenate([first.numerators, second.numerators])
    denominators = np.concatenate([first.denominators, second.denominators])

    def gap(*samples, axis):
        ours, theirs = (
            numerators[rows].sum(axis) / denominators[rows].sum(axis)
            for rows in (sample.astype(int) for sample in samples)
        )
        return ours - theirs

    rows = np.arange(len(numerators)).reshape(2, -1)
    return permutation_test(rows, gap, permutation_type="samples", n_resamples=_TRIALS, batch=1000)

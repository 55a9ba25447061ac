"""The reranker and the treebank parser, on one core."""

from tasks import print_header, print_row

import hvparse
from timing.costs import HVPARSE, command, figure, seconds

_FEW = 100
_LONG = 250


def run(bench):
    print_header("job", "input", "CPU s", "items a CPU s", "peak MiB")
    _reranker(bench)
    _treebank_parser(bench)


def _reranker(bench):
    model = _trained(bench, "reranker", "`hvparse rerank train`")
    test = bench.treebank / "test.nbest.gz"
    reranker = hvparse.load(model)
    lists = list(hvparse.rerank.read_nbest(test))
    for count, path in ((1, bench.first_trees(1)[0]), (len(lists), test)):
        cost = command(*HVPARSE, "rerank", "apply", model, path, "--jobs", 1)
        _print_command("`hvparse rerank apply`", f"lists: {count:,}", cost)
    _print_call("`rerank.apply`", lists, lambda: list(hvparse.rerank.apply(reranker, test, jobs=1)))
    _print_call("`rerank_many`", lists, lambda: list(reranker.rerank_many(lists, jobs=1)))
    few = lists[:_FEW]
    _print_call("`rerank`, one at a time", few, lambda: list(map(reranker.rerank, few)))


def _treebank_parser(bench):
    model = _trained(bench, "treebank parser", "`hvparse train`")
    test = bench.sentences("test")
    sentences = test.read_text(encoding="utf-8").splitlines()
    words = [word for sentence in sentences for word in sentence.split() if word != "."]
    for given, arguments in {
        "one sentence": sentences[:1],
        f"{len(sentences):,} sentences": ["-i", test],
        f"a sentence of {_LONG} words": [" ".join(words[:_LONG])],
    }.items():
        cost = command(*HVPARSE, "parse", model, *arguments, "--jobs", 1)
        _print_command("`hvparse parse`", given, cost)
    parser = hvparse.load(model)
    few = sentences[:_FEW]
    _print_call("first stage, 50-best", few, lambda: parser.parse_many(few, rerank=False, jobs=1))
    _print_call("both stages, `parse_many`", few, lambda: parser.parse_many(few, jobs=1))
    _print_call("both stages, one at a time", few, lambda: list(map(parser.parse, few)))


def _trained(bench, kind, job):
    model, cost = bench.train_on_trees(kind, jobs=1)
    given = f"{bench.given.treebank}, up to {bench.sizes[kind]:,} trees"
    _print_command(f"**{job}**", f"{given}; a model of {model.stat().st_size / 1e6:.0f} MB", cost)
    return model


def _print_command(job, given, cost):
    print_row(job, given, figure(cost.cpu), "", f"{cost.mib:,.0f}")


def _print_call(job, items, call):
    cost = seconds(call)
    print_row(job, f"{len(items):,} sentences", figure(cost), figure(len(items) / cost), "")

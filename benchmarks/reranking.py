"""The reranker's accuracy: every method beside the first stage, BLLIP's reranker and the oracle.

    uv run python benchmarks/reranking.py DATA/nbest/craft [--part dev]

The folder holds train, dev and test lists (PART.nbest.gz), their gold trees (PART.gold.mrg) and,
if there is one to compare with, another reranker's choices (reference/PART.reranked.mrg).
"""

import argparse
import dataclasses
from collections.abc import Iterator
from pathlib import Path

from hvparse import rerank
from hvparse.rerank import RankingExample, Reranker
from hvparse.rerank.examples import matches_of
from hvparse.rerank.mixing import fit_mixture
from hvparse.runtime.parallel import batches
from hvparse.scoring.matches import Matches
from hvparse.scoring.parseval import score_tree_files
from hvparse.scoring.significance import sign_test

SYSTEMS = {
    "lexical": {"method": "lexical"},
    "part of speech": {"method": "pos"},
    "supersense": {"method": "supersense"},
    "MIX, one value a word": {"method": "mix", "values": 1},
    "MIX": {"method": "mix"},
    "Collins reranker": {"method": "collins"},
    "MIX+": {"method": "mix+"},
}
ABLATIONS = {
    "MIX+ without the span network": {"spans"},
    "MIX+ without the tree features": {"features"},
    "MIX+ without the hidden-value models": {"lexical", "pos", "supersense"},
}
COMPARISONS = [
    ("MIX", "first stage"),
    ("MIX", "MIX, one value a word"),
    ("MIX", "Collins reranker"),
    ("Collins reranker", "first stage"),
    ("MIX+", "first stage"),
    ("MIX+", "MIX"),
    ("MIX+", "Collins reranker"),
    ("MIX+", "BLLIP reranker"),
]


def reranked(reranker: Reranker, examples: list[RankingExample]) -> Matches:
    rankings = reranker.rerank_many((example.nbest for example in examples), jobs=1)
    return matches_of(examples, (ranking.choice for ranking in rankings))


def without(reranker: Reranker, dropped: set[str], dev: list[RankingExample]) -> Reranker:
    """Experts are trained apart, so leaving some out only takes a new mixture."""
    experts = {name: expert for name, expert in reranker.experts.items() if name not in dropped}
    reduced = dataclasses.replace(reranker, experts=experts)
    lists = batches((example.nbest for example in dev), 16)
    evidence = [own for batch in lists for own in reduced.evidence(batch)]
    mixture = fit_mixture(evidence, [example.errors for example in dev])
    return dataclasses.replace(reduced, weights=mixture.weights)


def rerankers(
    train: list[RankingExample], dev: list[RankingExample]
) -> Iterator[tuple[str, Reranker]]:
    for name, options in SYSTEMS.items():
        reranker = rerank.train_on_examples(train, dev, jobs=1, **options)
        yield name, reranker
    for name, dropped in ABLATIONS.items():
        yield name, without(reranker, dropped, dev)


def tiny_arguments(data):
    return [data / "nbest/toy"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--part", choices=["dev", "test"], default="test")
    folder, part = vars(parser.parse_args()).values()
    train, dev, test = (
        list(rerank.label_lists(folder / f"{name}.nbest.gz", folder / f"{name}.gold.mrg"))
        for name in ("train", "dev", part)
    )
    results = {}

    def report(name: str, on_dev: Matches, on_test: Matches) -> None:
        results[name] = on_test
        scores = on_dev.f, on_test.recall, on_test.precision, on_test.f
        print(f"| {name} |", *(f"{score.percent:.2f} |" for score in scores), flush=True)

    def report_choices(name: str, choose) -> None:
        report(name, *(matches_of(examples, map(choose, examples)) for examples in (dev, test)))

    print(f"| {folder.name} | dev F1 | {part} LR | {part} LP | {part} F1 |\n|---|--:|--:|--:|--:|")
    report_choices("first stage", lambda example: example.nbest.favourite)
    if (folder / "reference").is_dir():
        report(
            "BLLIP reranker",
            *(
                score_tree_files(
                    folder / f"{name}.gold.mrg", folder / f"reference/{name}.reranked.mrg"
                )
                for name in ("dev", part)
            ),
        )
    for name, reranker in rerankers(train, dev):
        report(name, reranked(reranker, dev), reranked(reranker, test))
    report_choices("oracle", lambda example: example.matches.f.by_sentence().argmax())

    print(f"\n| sign test on {part} | wins | losses | p |\n|---|--:|--:|--:|")
    for first, second in COMPARISONS:
        if second in results:
            wins, losses, p_value = dataclasses.astuple(
                sign_test(results[first].f, results[second].f)
            )
            print(f"| {first} against {second} | {wins} | {losses} | {p_value:.2g} |")


if __name__ == "__main__":
    main()

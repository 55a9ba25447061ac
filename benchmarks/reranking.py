"""The reranker's accuracy: every method beside the first stage, BLLIP's reranker and the oracle.

    uv run python benchmarks/reranking.py DATA/nbest/craft [--part dev] [--every N] [--seed N]

The folder holds train, dev and test lists (PART.nbest.gz), their gold trees (PART.gold.mrg) and,
if there is one to compare with, another reranker's choices (reference/PART.reranked.mrg).
Experts are trained apart, so each is trained once, and a system is only a mixture of some of them.
"""

import argparse
import dataclasses
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from hvparse import rerank
from hvparse.rerank import RankingExample, Reranker
from hvparse.rerank.examples import FirstStage, matches_of
from hvparse.rerank.mixing import fit_mixture
from hvparse.runtime.parallel import batches
from hvparse.scoring.matches import Matches
from hvparse.scoring.parseval import score_tree_files
from hvparse.scoring.significance import shuffling_test, sign_test

# Each run trains some experts. Those with one value a word have a 1 after their names.
RUNS = [("mix+", None), ("lexical", None), ("supersense", None), ("collins", None), ("mix", 1)]
MIX = ["lexical", "pos", "supersense"]
SYSTEMS = {
    "lexical": ["lexical"],
    "part of speech": ["pos"],
    "supersense": ["supersense"],
    "MIX, one value a word": [f"{name}1" for name in MIX],
    "MIX": MIX,
    "Collins reranker": ["collins"],
    "MIX and Collins, one value a word": ["collins", *(f"{name}1" for name in MIX)],
    "MIX and Collins": ["collins", *MIX],
}
# What each adds to the default's experts, and what it leaves out.
VARIANTS = {
    "default": ([], []),
    "default, with lexical too": (["lexical"], []),
    "default without the span network": ([], ["spans"]),
    "default without the tree features": ([], ["features"]),
    "default without the hidden-value models": ([], MIX),
}
COMPARISONS = [
    ("MIX", "first stage"),
    ("MIX", "MIX, one value a word"),
    ("MIX", "Collins reranker"),
    ("MIX and Collins", "Collins reranker"),
    ("MIX and Collins", "MIX and Collins, one value a word"),
    ("default", "MIX and Collins"),
    ("default", "default without the hidden-value models"),
    ("default", "BLLIP reranker"),
]


def scores_of(reranker: Reranker, examples: list[RankingExample], suffix: str) -> dict[str, list]:
    """For each column of the mixture, its scores [candidate] for each list."""
    lists = batches((example.nbest for example in examples), 16)
    evidence = [own for batch in lists for own in reranker.evidence(batch)]
    names = [*FirstStage.COLUMNS, *(name + suffix for name in reranker.experts)]
    return {name: [own[:, column] for own in evidence] for column, name in enumerate(names)}


def evidence_of(scores: dict[str, list], experts: list[str]) -> list[np.ndarray]:
    columns = (scores[name] for name in (*FirstStage.COLUMNS, *experts))
    return [np.column_stack(own) for own in zip(*columns, strict=True)]


def systems(
    train: list[RankingExample], dev: list[RankingExample], test: list[RankingExample], seed: int
) -> Iterator[tuple[str, Matches, Matches]]:
    """Each system's name, and its brackets on dev and on test."""
    on_dev = {}
    on_test = {}
    mixtures = dict(SYSTEMS)
    for method, values in RUNS:
        if method in on_dev:  # The default has this expert.
            continue
        reranker = rerank.train_on_examples(
            train, dev, method=method, values=values, seed=seed, jobs=1
        )
        if method == "mix+":
            for name, (added, left_out) in VARIANTS.items():
                mixtures[name] = [own for own in [*reranker.experts, *added] if own not in left_out]
        on_dev |= scores_of(reranker, dev, str(values or ""))
        on_test |= scores_of(reranker, test, str(values or ""))
    for name, experts in mixtures.items():
        weights = fit_mixture(evidence_of(on_dev, experts), [each.errors for each in dev]).weights
        matches = (
            matches_of(examples, ((own @ weights).argmax() for own in evidence_of(scores, experts)))
            for examples, scores in ((dev, on_dev), (test, on_test))
        )
        yield name, *matches


def tiny_arguments(data):
    return [data / "nbest/toy"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--part", choices=["dev", "test"], default="test")
    parser.add_argument("--every", type=int, default=1, help="train on one list in so many")
    parser.add_argument("--seed", type=int, default=0)
    folder, part, every, seed = vars(parser.parse_args()).values()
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
    for outcome in systems(train[::every], dev, test, seed):
        report(*outcome)
    report_choices("oracle", lambda example: example.matches.f.by_sentence().argmax())

    print(f"\n| sign test on {part} | wins | losses | p | p of F1, by shuffling |")
    print("|---|--:|--:|--:|--:|")
    for first, second in COMPARISONS:
        if second in results:
            wins, losses, p_value = dataclasses.astuple(
                sign_test(results[first].f, results[second].f)
            )
            of_f = shuffling_test(results[first].f, results[second].f, 100_000, 0)
            print(f"| {first} against {second} | {wins} | {losses} | {p_value:.2g} | {of_f:.2g} |")


if __name__ == "__main__":
    main()

"""The treebank parser's accuracy.

    uv run python benchmarks/treebank_parser.py DATA/nbest/craft MODEL [--test]

The folder holds PART.gold.mrg for train, dev and test, and another parser's trees in
reference/PART.1best.mrg and reference/PART.reranked.mrg. MODEL is trained unless it exists.
"""

import argparse
from pathlib import Path

import hvparse
from hvparse.scoring.significance import shuffling_test
from hvparse.syntax import TreebankParser


def report_accuracy(parser: TreebankParser, folder: Path, part: str) -> None:
    gold = folder / f"{part}.gold.mrg"
    scores = hvparse.evaluate(parser, hvparse.read(gold))
    print(f"| {part} | {scores}, {scores.fallbacks} fallbacks |")
    for stage, ours in (("1best", "first_stage_f"), ("reranked", "labelled_f")):
        theirs = hvparse.score(gold, folder / f"reference/{part}.{stage}.mrg").measures[
            "labelled_f"
        ]
        p_value = shuffling_test(scores.measures[ours], theirs, 100_000, 0)
        print(f"| {part}, reference {stage} | F1 {theirs.percent:.2f}, p = {p_value:.2g} |")


def tiny_arguments(data):
    return [data / "nbest/toy", data / "treebank.hvp", "--test"]


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("folder", type=Path)
    arguments.add_argument("model", type=Path)
    arguments.add_argument("--test", action="store_true", help="score the test trees too")
    folder, model, test = vars(arguments.parse_args()).values()
    print(f"| {folder.name} | |\n|---|---|")
    if not model.exists():
        hvparse.train(hvparse.read(folder / "train.gold.mrg")).save(model)
    parser = TreebankParser.load(model)
    for part in ("dev", "test") if test else ("dev",):
        report_accuracy(parser, folder, part)


if __name__ == "__main__":
    main()

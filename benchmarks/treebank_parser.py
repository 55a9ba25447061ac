"""The treebank parser's accuracy and speed, on one core.

    uv run python benchmarks/treebank_parser.py DATA/nbest/craft MODEL [--test] [--encoder NAME]

The folder holds PART.gold.mrg for train, dev and test, and perhaps another parser's trees in
reference/PART.1best.mrg and reference/PART.reranked.mrg. MODEL is trained unless it exists.
"""

import argparse
import resource
import time
from pathlib import Path

import hvparse
from hvparse.scoring.significance import shuffling_test
from hvparse.syntax import TreebankParser

TIMED_SENTENCES = 400


def report_accuracy(parser: TreebankParser, folder: Path, part: str) -> None:
    gold = folder / f"{part}.gold.mrg"
    scores = hvparse.evaluate(parser, hvparse.read(gold), jobs=1)
    print(f"| {part} | {scores}, {scores.fallbacks} fallbacks |")
    stages = {"1best": "first_stage_f", "reranked": "labelled_f"}
    for stage, ours in stages.items() if (folder / "reference").is_dir() else ():
        theirs = hvparse.score(gold, folder / f"reference/{part}.{stage}.mrg").measures[
            "labelled_f"
        ]
        p_value = shuffling_test(scores.measures[ours], theirs, 100_000, 0)
        print(f"| {part}, reference {stage} | F1 {theirs.percent:.2f}, p = {p_value:.2g} |")


def report_speed(parser: TreebankParser, folder: Path) -> None:
    sentences = [tree.words for tree in hvparse.read(folder / "dev.gold.mrg")[:TIMED_SENTENCES]]
    ways = {
        "first stage, 50-best": lambda: parser.rank(sentences, 50, rerank=False),
        "both stages, `parse_many`": lambda: parser.parse_many(sentences, jobs=1),
        "both stages, one at a time": lambda: list(map(parser.parse, sentences)),
    }
    for name, parse in ways.items():
        started = time.process_time()
        parse()
        print(f"| {name} | {len(sentences) / (time.process_time() - started):.0f} a CPU s |")


def train(folder: Path, model: Path, encoder: str | None) -> None:
    started = time.process_time()
    hvparse.train(hvparse.read(folder / "train.gold.mrg"), encoder=encoder, jobs=1).save(model)
    seconds = time.process_time() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    size = model.stat().st_size / 1e6
    print(f"| training | {seconds:,.0f} CPU s, peak {peak:,.0f} MiB, {size:.0f} MB |", flush=True)


def tiny_arguments(data):
    return [data / "nbest/toy", data / "treebank.hvp", "--test"]


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("folder", type=Path)
    arguments.add_argument("model", type=Path)
    arguments.add_argument("--test", action="store_true", help="score the test trees too")
    arguments.add_argument("--encoder")
    folder, model, test, encoder = vars(arguments.parse_args()).values()
    print(f"| {folder.name} | |\n|---|---|")
    if not model.exists():
        train(folder, model, encoder)
    parser = TreebankParser.load(model)
    for part in ("dev", "test") if test else ("dev",):
        report_accuracy(parser, folder, part)
    report_speed(parser, folder)


if __name__ == "__main__":
    main()

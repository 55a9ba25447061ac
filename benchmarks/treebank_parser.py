"""The treebank parser's accuracy, time and memory, once its kernels are compiled.

    uv run python benchmarks/treebank_parser.py DATA/nbest/craft MODEL [--test] [--jobs N]

The folder holds PART.gold.mrg for train, dev and test, and another parser's trees in
reference/PART.1best.mrg and reference/PART.reranked.mrg. MODEL is trained unless it exists.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from reranking_speed import time_command

import hvparse
from hvparse.scoring.significance import shuffling_test
from hvparse.syntax import TreebankParser

LONG = 250


def report_accuracy(parser: TreebankParser, folder: Path, part: str) -> None:
    gold = folder / f"{part}.gold.mrg"
    scores = hvparse.evaluate(parser, hvparse.read(gold), jobs=1)
    print(f"| {part} | {scores}, {scores.fallbacks} fallbacks |")
    for stage, ours in (("1best", "first_stage_f"), ("reranked", "labelled_f")):
        theirs = hvparse.score(gold, folder / f"reference/{part}.{stage}.mrg").measures[
            "labelled_f"
        ]
        p_value = shuffling_test(scores.measures[ours], theirs, 100_000, 0)
        print(f"| {part}, reference {stage} | F1 {theirs.percent:.2f}, p = {p_value:.2g} |")


def report_speed(parser: TreebankParser, sentences: list[list[str]]) -> None:
    tasks = {
        "first stage, 50-best": lambda: parser.parse_many(sentences, rerank=False, jobs=1),
        "both stages": lambda: parser.parse_many(sentences, jobs=1),
        "both stages, one at a time": lambda: list(map(parser.parse, sentences)),
    }
    for task, call in tasks.items():
        rates = []
        for _ in range(3):
            start = time.process_time()
            call()
            rates.append(len(sentences) / (time.process_time() - start))
        print(f"| {task} | {statistics.median(rates):,.0f} sentences a CPU s |")


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("folder", type=Path)
    arguments.add_argument("model", type=Path)
    arguments.add_argument("--test", action="store_true", help="score the test trees too")
    arguments.add_argument("--jobs", type=int, default=1, help="threads for training")
    folder, model, test, jobs = vars(arguments.parse_args()).values()
    dev = hvparse.read(folder / "dev.gold.mrg")
    sentences = [tree.words for tree in dev]
    words = [word for sentence in sentences for word in sentence if word != "."]

    print(f"| {folder.name} | |\n|---|---|")
    if not model.exists():
        hvparse.train(dev[:60], grammars=1, jobs=1).parse("Compile first .")
        training = folder / "train.gold.mrg"
        time_command(f"`train --jobs {jobs}`", "train", training, "-o", model, "--jobs", jobs)
    print(f"| model file | {model.stat().st_size / 1e6:.1f} MB |")
    with tempfile.TemporaryDirectory() as scratch:
        lines = Path(scratch, "lines.txt")
        for task, batch in {
            "one sentence": sentences[:1],
            "dev": sentences,
            f"{LONG} words": [words[:LONG]],
            f"{100 * LONG:,} words": [(words * 100)[: 100 * LONG]],
        }.items():
            lines.write_text("".join(" ".join(own) + "\n" for own in batch), encoding="utf-8")
            time_command(f"`parse`, {task}", "parse", model, "-i", lines, "--jobs", 1)
    parser = TreebankParser.load(model)
    for part in ("dev", "test") if test else ("dev",):
        report_accuracy(parser, folder, part)
    report_speed(parser, sentences)


if __name__ == "__main__":
    main()

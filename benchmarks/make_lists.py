"""Split a CorpusSearch treebank by document, and make n-best lists for `reranking.py`.

    uv run python benchmarks/make_lists.py DATA/native/penn/keyaki.psd.xz keyaki

The folder gets PART.gold.mrg and PART.nbest.gz for train, dev and test. The lists are the 50 best
of hvparse's first stage, jackknifed for train. A tree that has no parse is left out, and counted.
"""

import argparse
import re
from collections import Counter
from pathlib import Path

from xopen import xopen

from hvparse.formats.nbest import berkeley_list
from hvparse.rerank import RankingExample, Tree, read_trees
from hvparse.syntax.cleaning import clean
from hvparse.syntax.training import ranking_examples, train_first_stage

DOCUMENT = re.compile(r"\(ID\s+\d+_([^;)\s]+)")  # As in (ID 12_news_1;JP).
LARGEST_HELD_OUT = 1000  # Trees. A larger document would dominate dev or test.
PARTS_IN_TURN = ["test", "train", "train", "train", "dev", "train", "train", "train"]


def split_by_document(treebank: Path) -> dict[str, list[Tree]]:
    with xopen(treebank, encoding="utf-8") as file:
        documents = DOCUMENT.findall(file.read())
    small = [name for name, size in Counter(documents).items() if size <= LARGEST_HELD_OUT]
    part_of = {name: PARTS_IN_TURN[at % len(PARTS_IN_TURN)] for at, name in enumerate(small)}
    parts = {"train": [], "dev": [], "test": []}
    for document, tree in zip(documents, map(clean, read_trees(treebank)), strict=True):
        if tree.words:
            parts[part_of.get(document, "train")].append(tree)
    return parts


def write_part(folder: Path, part: str, examples: list[RankingExample]) -> None:
    golds = "".join(f"{example.gold[0]}\n" for example in examples)
    (folder / f"{part}.gold.mrg").write_text(golds, "utf-8")
    with xopen(folder / f"{part}.nbest.gz", "w", compresslevel=1, encoding="utf-8") as file:
        for example in examples:
            file.write(berkeley_list(list(example.nbest.trees), example.nbest.scores.tolist()))


def tiny_arguments(data):
    treebank = data / "documents.psd"
    trees = (data / "nbest/toy/train.gold.mrg").read_text().splitlines() * 15
    phrases = [tree.partition(" ")[2].removesuffix(")") for tree in trees]
    treebank.write_text("".join(f"( {p} (ID 1_{n // 6}))\n" for n, p in enumerate(phrases)))
    return [treebank, data / "documents", "--grammars", "1"]


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("treebank", type=Path)
    arguments.add_argument("folder", type=Path)
    arguments.add_argument("--grammars", type=int, default=8)
    arguments.add_argument("--jobs", type=int)
    treebank, folder, grammars, jobs = vars(arguments.parse_args()).values()
    parts = split_by_document(treebank)
    folder.mkdir(parents=True, exist_ok=True)
    parser, jackknifed = train_first_stage(parts["train"], grammars, 0, jobs, jackknife=True)
    print("| part | trees | words | trees with a list |\n|---|--:|--:|--:|")
    for part, trees in parts.items():
        is_training = part == "train"
        examples = jackknifed if is_training else ranking_examples(parser.first_stage, trees, jobs)
        write_part(folder, part, examples)
        words = sum(len(tree.words) for tree in trees)
        print(f"| {part} | {len(trees):,} | {words:,} | {len(examples):,} |", flush=True)


if __name__ == "__main__":
    main()

"""Reading examples, trees and n-best lists."""

import gzip

import nltk
import yaml

import hvparse
from timing.costs import HVPARSE, command, print_race, print_race_header, seconds


def run(bench):
    task = bench.task
    print_race_header()
    for part in ("dev", "train"):
        path = bench.file(task, part)
        count = len(hvparse.read(path))
        given = f"{task.name}, {count:,} examples"
        print_race("`read`, JSON Lines", given, _reading(path), count=count, unit="examples")
    print_race("`hvparse convert`", given, command(*HVPARSE, "convert", path, "--to", "jsonl").cpu)

    bot = bench.given.data / "native/rasa/financial-demo/data/nlu/nlu.yml"
    only_yaml = seconds(lambda: yaml.safe_load(bot.read_text(encoding="utf-8")))
    print_race("`read`, Rasa", "financial-demo; `yaml.safe_load` alone", _reading(bot), only_yaml)

    for part in ("dev", "train"):
        path = bench.treebank / f"{part}.gold.mrg"
        count = len(hvparse.read(path))
        given = f"{count:,} trees; NLTK"
        print_race(
            "`read`, Penn", given, _reading(path), _nltk(path, open), count=count, unit="trees"
        )
    path = bench.treebank / "dev.nbest.gz"
    count = len(list(hvparse.rerank.read_nbest(path)))
    ours = seconds(lambda: list(hvparse.rerank.read_nbest(path)))
    given = f"{count:,} lists; NLTK"
    print_race("`read_nbest`", given, ours, _nltk(path, gzip.open), count=count, unit="lists")


def _reading(path):
    return seconds(lambda: hvparse.read(path))


def _nltk(path, opener):
    def read():
        with opener(path, "rt", encoding="utf-8") as lines:
            return [nltk.Tree.fromstring(line) for line in lines if line.startswith("(")]

    return seconds(read)

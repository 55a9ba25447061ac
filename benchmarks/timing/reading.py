"""Reading examples, trees and n-best lists."""

import csv
import gzip
import io
import json

import nltk
import openpyxl
import yaml
from tasks import timed

import hvparse
from timing.costs import HVPARSE, command, print_race, print_race_header, seconds

_SIZES = 100, 5000
_CONVERTED = [
    ("JSON Lines", "jsonl", "jsonl"),
    ("Rasa", "rasa", "yml"),
    ("TOP", "top", "top"),
    ("CoNLL", "bio", "conll"),
]


def run(bench):
    task = bench.task
    print_race_header()
    for size in _SIZES:
        for name, path in _files(bench, task.train[:size]):
            count = len(hvparse.read(path))
            given = f"{task.name}, {count:,} examples"
            cost = timed(lambda: hvparse.read(path), 3, patience=0.5)[1]  # noqa: B023
            print_race(f"`read`, {name}", given, cost, count=count, unit="examples")
    path = bench.file(task, "train")
    given = f"{task.name}, {len(task.train):,} examples"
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


def _files(bench, examples):
    """The examples in each format. Those that one cannot hold are left out of it."""

    def written(suffix, lines):
        return bench.written(f"{bench.task.name}-{len(examples)}.{suffix}", lines)

    for name, to, suffix in _CONVERTED:
        yield name, written(suffix, [hvparse.convert(examples, to, lossy=True)])
    rows = [("text", "meaning"), *((example.text, str(example.meaning)) for example in examples)]
    csv.writer(table := io.StringIO()).writerows(rows)
    yield "CSV", (path := written("csv", [table.getvalue()]))
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    yield "Excel", bench.made(path.with_suffix(".xlsx").name, book.save)
    yield "a chat log", written("log.jsonl", (json.dumps(_chat(each)) for each in examples))
    intents = {}
    for example in examples[: len(examples) // 10 + 1]:  # Each is sampled several times.
        intent = intents.setdefault(example.meaning[0].label, {"data": [{"sentences": []}]})
        words = " ".join(filter(str.isalpha, example.text.split()))
        intent["data"][0]["sentences"].append(f"[please|now] {words} [in {{1..99:n}} minutes]")
    yield "templates", written("templates.yaml", [yaml.safe_dump({"intents": intents})])


def _chat(example):
    """With the declarations of its tools, which a real log repeats on every line."""
    calls = []
    tools = []
    for root in example.meaning:
        arguments = {slot.label: slot.value for slot in root.children}
        calls.append({"function": {"name": root.label, "arguments": json.dumps(arguments)}})
        slots = {f"slot_{n}": {"type": "string", "description": "a slot"} for n in range(8)}
        tools += [
            {"name": f"{root.label}{n or ''}", "parameters": {"properties": slots}}
            for n in range(5)
        ]
    user = {"role": "user", "content": example.text}
    return {"messages": [user, {"role": "assistant", "tool_calls": calls}], "tools": tools}


def _reading(path):
    return seconds(lambda: hvparse.read(path))


def _nltk(path, opener):
    def read():
        with opener(path, "rt", encoding="utf-8") as lines:
            return [nltk.Tree.fromstring(line) for line in lines if line.startswith("(")]

    return seconds(read)

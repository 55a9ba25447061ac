"""How time and memory grow with the examples, the sentence length, the catalog and the intents.

The corpora are generated from made-up words. Each stage runs on one thread in a fresh process.
"""

import argparse
import itertools
import json
import multiprocessing
import multiprocessing.pool
import random
import resource
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from tasks import print_header, print_row

import hvparse

_SYLLABLES = [consonant + vowel for consonant in "bdfghklmnprstvz" for vowel in "aeiou"]
_SHARED_SLOTS = 20
_SLOTS_AN_INTENT = 3
_TESTS = 1000


class Case(NamedTuple):
    examples: int = 4000
    intents: int = 10
    words: int = 12
    own_slots: bool = False
    catalog: int = 0
    """Entries, for the first slot of every intent. One of its test values in ten is misspelt."""
    tests: int = _TESTS


CASES = {
    "examples": (Case(), Case(examples=40_000)),
    "length": (Case(examples=1000, words=20), Case(examples=1000, words=200)),
    "catalog": (Case(catalog=100_000), Case(catalog=1_000_000)),
    "intents": (Case(5000, intents=50), Case(5000, intents=500)),
    "slots": (Case(5000, intents=50, own_slots=True), Case(5000, intents=500, own_slots=True)),
}


class Language:
    """An intent has two verbs, and a slot has a preposition and values that follow Zipf's law."""

    def __init__(self, case):
        self.case = case
        self.random = random.Random(0)
        slots = _SLOTS_AN_INTENT * case.intents if case.own_slots else _SHARED_SLOTS
        self.fillers = [self.word(2) for _ in range(200)]
        self.prepositions = [self.word(3) for _ in range(slots)]
        self.values = [self.names(20_000 // slots) for _ in range(slots)]
        self.verbs = [(self.word(3), self.word(3)) for _ in range(case.intents)]
        self.slots = [
            range(_SLOTS_AN_INTENT * intent, _SLOTS_AN_INTENT * (intent + 1))
            if case.own_slots
            else [0, *self.random.sample(range(1, slots), _SLOTS_AN_INTENT - 1)]
            for intent in range(case.intents)
        ]
        self.values[0] = self.names(case.catalog) or self.values[0]

    def word(self, syllables):
        return "".join(self.random.choices(_SYLLABLES, k=syllables))

    def names(self, count):
        sizes = itertools.islice(itertools.cycle([(4,), (2, 3), (3, 3), (2, 2, 3)]), count)
        return [" ".join(map(self.word, own)) for own in sizes]

    def example(self, misspelt=0.0):
        random = self.random
        intent = self.random.randrange(self.case.intents)
        phrases = []
        slots = []
        for slot in random.sample(self.slots[intent], random.randint(1, _SLOTS_AN_INTENT)):
            said = value = self.values[slot][int(len(self.values[slot]) ** random.random()) - 1]
            if self.case.catalog and slot == 0 and random.random() < misspelt:
                said = value[:-2] + value[-1] + value[-2]
            phrases.append(f"{self.prepositions[slot]} {said}")
            slots.append(f'slot{slot}="{value}"')
        spare = self.case.words - 1 - len(" ".join(phrases).split())
        phrases += random.choices(self.fillers, k=max(spare, 0))
        random.shuffle(phrases)
        text = " ".join([random.choice(self.verbs[intent]), *phrases])
        return {"text": text, "meaning": f"intent{intent}({', '.join(slots)})"}


def write_corpus(case, folder):
    language = Language(case)
    for name, count, misspelt in (("train", case.examples, 0), ("test", case.tests, 0.1)):
        lines = (json.dumps(language.example(misspelt)) + "\n" for _ in range(count))
        (folder / f"{name}.jsonl").write_text("".join(lines))
    for name, values in (("catalog", language.values[0]), ("more", language.names(case.catalog))):
        (folder / f"{name}.json").write_text(json.dumps({"slot0": values} if case.catalog else {}))


def cost(work):
    """The result; and its CPU seconds, with the most memory that the process has held so far."""
    started = time.process_time()
    result = work()
    seconds = time.process_time() - started
    usage = resource.getrusage(resource.RUSAGE_SELF)
    return result, f"{seconds:.2f} s, {usage.ru_maxrss // 1024:,} MiB"


def train_and_save(folder):
    examples = hvparse.read(folder / "train.jsonl")
    model = folder / "model.hvp"
    catalog = folder / "catalog.json"
    parser, training = cost(lambda: hvparse.train(examples, catalog=catalog, jobs=1))
    return training, cost(lambda: parser.save(model))[1], f"{model.stat().st_size / 1e6:.1f} MB"


def answering(parser, folder):
    with (folder / "test.jsonl").open() as lines:
        parser.parse(json.loads(next(lines))["text"])
    return parser


def load_and_use(folder):
    examples = hvparse.read(folder / "test.jsonl")
    texts = [example.text for example in examples]

    parser, loading = cost(lambda: answering(hvparse.load(folder / "model.hvp"), folder))
    results, parsing = cost(lambda: parser.parse_many(texts, jobs=1))
    _, aligning = cost(lambda: parser.align(examples))
    right = sum(r.meaning.matches(e.meaning) for r, e in zip(results, examples, strict=True))
    return loading, parsing, aligning, 100 * right / len(examples)


def add_a_catalog(folder):
    """As `parse --catalog` does, with as many entries again."""
    parser = hvparse.load(folder / "model.hvp")
    return cost(lambda: answering(parser.with_catalog(folder / "more.json"), folder))[1]


def measure(case, quick):
    if quick:
        pool = multiprocessing.pool.ThreadPool(1)
    else:
        pool = multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1)
    with tempfile.TemporaryDirectory() as name, pool as fresh:
        fresh.apply(write_corpus, (case, folder := Path(name)))
        cells = *fresh.apply(train_and_save, (folder,)), *fresh.apply(load_and_use, (folder,))
        return *cells, fresh.apply(add_a_catalog, (folder,)) if case.catalog else ""


def tiny_arguments(data):
    return ["--quick"]


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("axes", nargs="*", help=f"of {', '.join(CASES)}; default: all")
    arguments.add_argument("--quick", action="store_true", help="one tiny case, in this process")
    given = arguments.parse_args()
    cases = [case for axis in given.axes or CASES for case in CASES[axis]]
    if given.quick:
        cases = [Case(examples=10, intents=2, words=4, catalog=20, tests=5)]
    else:
        measure(Case(examples=200, catalog=1000), quick=False)  # Compiles the kernels.
    print_header(
        "examples", "words", "intents", "slots", "catalog", "train", "save", "model",
        "load and answer", f"parse {_TESTS:,}", f"align {_TESTS:,}", "exact match",
        "double the catalog",
    )  # fmt: skip
    for case in cases:
        slots = _SLOTS_AN_INTENT * case.intents if case.own_slots else _SHARED_SLOTS
        sizes = case.examples, case.words, case.intents, slots, case.catalog
        print_row(*(f"{size:,}" for size in sizes), *measure(case, given.quick))


if __name__ == "__main__":
    main()

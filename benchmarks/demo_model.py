"""A model of the bundled timetable examples, and any number of different texts for it."""

import itertools
import sys

import hvparse
from hvparse.app.demo import TIMETABLE

HVPARSE = [sys.executable, "-m", "hvparse"]


def save_model(path, method=None):
    examples = hvparse.read(TIMETABLE / "examples.jsonl")
    parser = hvparse.train(examples, catalog=TIMETABLE / "catalog.json", method=method)
    parser.parse("compile the kernels now", nbest=2)
    parser.save(path)


def texts(count, longest=None):
    """Each ends in its own number, so that no cache can know it."""
    found = hvparse.read(TIMETABLE / "examples.jsonl")
    examples = itertools.cycle(e for e in found if not longest or len(e.text.split()) <= longest)
    return (
        f"{example.text} {number}" for number, example in zip(range(count), examples, strict=False)
    )

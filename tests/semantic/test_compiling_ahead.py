"""A first run compiles ahead in a process whose errors go unheard, so its list is checked here."""

import hvparse
from hvparse.app.demo import TIMETABLE
from hvparse.runtime.numba_internals.signatures import from_line
from hvparse.semantic.train import KERNELS


def test_training_calls_every_listed_kernel():
    examples = hvparse.read(TIMETABLE / "examples.jsonl")
    few = [example for example in examples if len(example.meaning) == 1][::7]  # For a classifier.
    hvparse.train(few, catalog=TIMETABLE / "catalog.json", jobs=1)
    listed = [from_line(line) for line in KERNELS.read_text(encoding="utf-8").splitlines()]
    unused = [each.__name__ for each, signature in listed if signature not in each.overloads]
    assert listed and not unused, "run scripts/list_kernels.py"

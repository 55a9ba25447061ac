"""Typed slots inside the parser: accuracy, robustness to other numbers, and what they cost.

    python benchmarks/typed_slots.py DATA [TASK...] [--on-dev]

Duckling, the package pyduckling-native-phihos, finds values but gives them no slots. So its
recall stands beside hvparse's F1: it pays for no wrong slot and no extra value. Speed is that of
a newly loaded model, over that of one trained on the same examples with no types.
"""

import datetime
import random
import re
import tempfile
from collections import Counter
from pathlib import Path
from unittest import mock

from tasks import print_header, print_row, read_tasks, task_arguments, timed
from values import Duckling

import hvparse
from hvparse.semantic.data.value_types import VALUE_TYPES
from hvparse.text.numbers import Numbers
from hvparse.trees.meaning import Meaning
from hvparse.values import Grammar

TASKS = [
    *(f"values-{language}" for language in ("en", "de", "fr", "es")),
    *("sgd-restaurants", "nlupp-hotels", "hass-en", "pizza"),
]
_DATE_OR_TIME = re.compile(r"\d{4}-\d\d-\d\d|\d\d:\d\d")
_SURE = 0.8
_SWAPS = 3  # For each example.


def dates_and_times(meaning):
    concepts = meaning.walk()
    return [(path, c.value) for path, c in concepts if _DATE_OR_TIME.fullmatch(str(c.value))]


def shared(found, gold):
    """Each holds a list for each example."""
    return sum((Counter(a) & Counter(b)).total() for a, b in zip(found, gold, strict=True))


def slot_scores(examples, results):
    """hvparse's F1, and Duckling's recall."""
    gold = [dates_and_times(example.meaning) for example in examples]
    if not any(gold) or not all(example.now for example in examples):
        return ["", ""]
    found = [dates_and_times(result.meaning) for result in results]
    peer = Duckling()
    theirs = []
    for example in examples:
        now = datetime.datetime.fromisoformat(example.now.isoformat())
        theirs.append(
            [v for t in ("date", "time") for v in peer.values(example.text, "en", now, t)]
        )
    wanted = sum(map(len, gold))
    f1 = 200 * shared(found, gold) / (sum(map(len, found)) + wanted)
    return [f1, 100 * shared(theirs, [[value for _, value in own] for own in gold]) / wanted]


def with_other_numbers(result, draw):
    """The text and meaning of a result, with each number that was said changed; or None."""
    numbers = Numbers.of_language("en")
    edits = {}

    def changed(concept):
        if concept.children or type(concept.value) is not int or concept.start is None:
            return concept._replace(children=tuple(map(changed, concept.children)))
        word = result.text[concept.start : concept.end].split()[0]
        if numbers.read([word.lower()]) != abs(concept.value):
            return concept
        number = draw.randint(2, 59)
        edits[concept.start] = concept.start + len(word), str(number)
        return concept._replace(value=number if concept.value > 0 else -number)

    meaning = Meaning(map(changed, result.meaning))
    text = result.text
    for start, (end, digits) in sorted(edits.items(), reverse=True):
        text = text[:start] + digits + text[end:]
    return (text, meaning) if edits else None


def stays_right(parser, right):
    draw = random.Random(0)
    swapped = list(filter(None, (with_other_numbers(r, draw) for r in right * _SWAPS)))
    results = parser.parse_many((text for text, _ in swapped), jobs=1)
    kept = [r.meaning.matches(meaning) for r, (_, meaning) in zip(results, swapped, strict=True)]
    return 100 * sum(kept) / len(kept) if kept else ""


def parsing_seconds(parser, utterances):
    """Of a model and a grammar that are newly loaded, and so remember nothing of these texts."""
    with tempfile.TemporaryDirectory() as folder:
        parser.save(Path(folder) / "model.hvp")
        loaded = []
        for _ in range(3):
            Grammar.of.cache_clear()
            loaded.append(hvparse.load(Path(folder) / "model.hvp"))
    for each in loaded:
        each.parse("warm up")
    return timed(lambda: loaded.pop().parse_many(utterances, jobs=1))[1]


def tiny_arguments(data):
    return [data, "tiny"]


def main():
    arguments = task_arguments(__doc__)
    arguments.add_argument("--on-dev", action="store_true", help="for tuning: leave test unread")
    given = arguments.parse_args()
    print_header(
        "task", "exact match", f"wrong at {_SURE}", "F1 of dates and times",
        "Duckling's recall", "right with other numbers", "speed beside no types",
    )  # fmt: skip
    for task in read_tasks(given.data, given.tasks or TASKS):
        is_phrases = task.name.startswith("values-")
        options = task.options | {"jobs": 1, "dev": None if given.on_dev else task.dev}
        if is_phrases:
            options["language"] = task.name.removeprefix("values-")
        training = task.train
        examples = task.test
        if given.on_dev:
            training = task.train if task.dev else [e for n, e in enumerate(task.train) if n % 4]
            examples = task.dev or task.train[::4]
        parser = hvparse.train(training, **options)
        with mock.patch.dict(VALUE_TYPES, clear=True):
            untyped = hvparse.train(training, **options)
        utterances = [example.utterance for example in examples]
        results = parser.parse_many(utterances, jobs=1)
        pairs = list(zip(results, examples, strict=True))
        right = [result for result, example in pairs if result.meaning.matches(example.meaning)]
        sure = [r.confidence >= _SURE and not r.meaning.matches(e.meaning) for r, e in pairs]
        print_row(
            task.name,
            100 * len(right) / len(pairs),
            100 * sum(sure) / len(pairs),
            *(["", ""] if is_phrases else slot_scores(examples, results)),
            "" if examples[0].now else stays_right(parser, right),
            f"{parsing_seconds(untyped, utterances) / parsing_seconds(parser, utterances):.2f}",
        )


if __name__ == "__main__":
    main()

"""What a parser notices, what it lets pass, and whether its confidence can be acted on."""

import random
from collections import Counter

from tasks import print_header, print_row, read_tasks, task_arguments

import hvparse
from hvparse.scoring.behaviour import SURE, measure_behaviour
from hvparse.scoring.confidence import Answer, area_under_roc, coverage_curve

_TASKS = ["snips", "top-reminder", "hass-en", "clinc-10", "hint3-mattress"]
_CHECKS = [
    ("negation", "noticed"),
    ("exception", "noticed"),
    ("condition", "noticed"),
    ("joined", "both right"),
    ("joined", "right or noticed"),
    ("politeness", "unchanged"),
    ("hesitation", "unchanged"),
]
_FIFTHS = 5
_FEW = 3


def intents(example):
    return {root.label for root in example.meaning}


def percent(flags):
    flags = list(flags)
    return 100 * sum(flags) / len(flags) if flags else "-"


def answers(parser, examples):
    """An out-of-scope text is never right, whatever its answer."""
    results = parser.parse_many([example.utterance for example in examples], jobs=1)
    return [
        Answer(result.confidence, bool(gold.meaning) and result.meaning.matches(gold.meaning))
        for result, gold in zip(results, examples, strict=True)
    ]


def without(examples, left_out):
    return [example for example in examples if not intents(example) & left_out]


def left_out_answered(task, folds):
    """The percentage of the texts of intents left out of training that get a sure answer."""
    labels = sorted({label for example in task.train for label in intents(example)})
    random.Random(0).shuffle(labels)
    found = []
    for fold in range(min(folds, len(labels))):
        left_out = set(labels[fold::_FIFTHS])
        train = without(task.train, left_out)
        if train:
            dev = without(task.dev or [], left_out) or None
            parser = hvparse.train(train, dev=dev, jobs=1, **task.options)
            found += answers(parser, [e for e in task.test if intents(e) & left_out])
    return percent(answer.confidence >= SURE for answer in found)


def first_few(examples, count):
    """A random `count` of each intent."""
    seen = Counter()
    for example in random.Random(0).sample(examples, len(examples)):
        seen.update(intents(example))
        if any(seen[label] <= count for label in intents(example)):
            yield example


def behaviour_row(task, parser, folds):
    behaviour = measure_behaviour(
        lambda utterances: parser.parse_many(utterances, jobs=1), task.test, parser.language
    )
    found = {(check.change, check.wanted): check.percent for check in behaviour.checks}
    return [
        task.name,
        *(found.get(check, "-") for check in _CHECKS),
        left_out_answered(task, folds),
    ]


def confidence_row(name, parser, test):
    in_scope = [example for example in test if example.meaning]
    others = [example.utterance for example in test if not example.meaning]
    own = answers(parser, in_scope)
    every = answers(parser, test)
    precise = [point for point in coverage_curve(every, len(in_scope)) if point.accuracy >= 95]
    return [
        name,
        percent(answer.is_right for answer in own),
        percent(answer.is_right and answer.confidence >= SURE for answer in own),
        f"{hvparse.evaluate(parser, test).calibration_error / 100:.3f}",
        area_under_roc(every) or "-",
        percent(answer.is_right for answer in every if answer.confidence >= 0.9),
        max((point.coverage * point.accuracy / 100 for point in precise), default=0.0),
        percent(bool(result.refused) for result in parser.parse_many(others, jobs=1)),
    ]


def tiny_arguments(data):
    return [data, "tiny", "--folds", 1]


def main():
    arguments = task_arguments(__doc__)
    arguments.add_argument("--folds", type=int, default=_FIFTHS, help="fifths to leave out in turn")
    given = arguments.parse_args()
    rows = []
    print_header("task", *(f"{change}: {wanted}" for change, wanted in _CHECKS), "left out: sure")
    for task in read_tasks(given.data, given.tasks or _TASKS):
        parser = hvparse.train(task.train, dev=task.dev, jobs=1, **task.options)
        print_row(*behaviour_row(task, parser, given.folds))
        few = hvparse.train(list(first_few(task.train, _FEW)), jobs=1, **task.options)
        rows.append(confidence_row(task.name, parser, task.test))
        rows.append(confidence_row(f"{task.name}, {_FEW} an intent", few, task.test))
    print()
    print_header(
        "task", "right", "right and sure", "calibration error", "area under ROC",
        "right, of those at 0.9", "right at 95% precision", "out of scope: refused",
    )  # fmt: skip
    for row in rows:
        print_row(*row)


if __name__ == "__main__":
    main()

"""Fit the weights of the completeness score, which every model shares. It reads no test set.

Each trial trains on a sample of one task, with some intents left out. Its positive examples are
the right parses of held-out texts. Its negative ones are the texts of the intents left out, texts
of other tasks, and right texts with a few foreign words added that the parse ignores.
"""

import random
from typing import NamedTuple

import numpy as np
from behaviour import first_few, intents, without
from sklearn.linear_model import LogisticRegression
from tasks import print_header, print_row, read_tasks, task_arguments

import hvparse
from hvparse.semantic.doubt.checker import CoverageChecker
from hvparse.semantic.doubt.completeness import WEIGHTS, Weight
from hvparse.semantic.doubt.model import has_values
from hvparse.semantic.results.candidates import Candidates


class Trial(NamedTuple):
    task: str
    examples: int = 4000
    each_intent: int | None = None
    intents: int | None = None
    """By default, four fifths of them."""
    weight: float = 1.0


TRIALS = [
    Trial("clinc-10", weight=2.0),
    Trial("hass-en", weight=2.0),
    Trial("hint3-mattress", weight=2.0),
    Trial("snips", weight=2.0),
    Trial("top-reminder", weight=2.0),
    Trial("cs-restaurant", 600),
    Trial("top-navigation", 800),
    Trial("nlupp-hotels"),
    Trial("clinc-10", intents=12),
    Trial("clinc-10", each_intent=3, intents=20),
    Trial("hass-en", each_intent=3),
    Trial("hint3-mattress", each_intent=4),
    Trial("snips", each_intent=8),
]
# How common each kind of text is taken to be, beside the right ones.
# Added words seldom change a bare intent.
SHARES = {
    "right": Weight(1.0, 1.0),
    "left out": Weight(0.18, 0.2),
    "foreign": Weight(0.05, 0.05),
    "added words": Weight(0.12, 0.03),
}
_WITHOUT_VECTORS = 0.3  # The weight of the same parses, as a language with no vectors sees them.
_MOST_TEXTS = 800
_ENOUGH_DEV = 600


def divided(task, trial, chance):
    """Examples to train on, others of the same intents, and those of the intents left out."""
    every = chance.sample(task.train, len(task.train))
    labels = sorted({label for example in every for label in intents(example)})
    chance.shuffle(labels)
    commonest = max(labels, key=lambda label: sum(label in intents(e) for e in every))
    labels.sort(key=commonest.__ne__)
    left_out = set(labels[trial.intents or max(len(labels) * 4 // 5, 1) :])
    kept = without(every, left_out)
    held_out = task.dev or task.tune or []
    size = min(trial.examples, len(kept) if len(held_out) > _ENOUGH_DEV else len(kept) * 4 // 5)
    train = list(first_few(kept[:size], trial.each_intent or size))
    texts = {example.text for example in train}
    others = [example for example in (*held_out, *every) if example.text not in texts]
    chance.shuffle(others)
    return (
        train,
        [example for example in without(others, left_out) if example.meaning],
        [example for example in others if intents(example) & left_out or not example.meaning],
    )


def with_added_words(example, foreign, chance):
    added = " ".join(chance.choice(foreign).text.split()[-chance.randint(2, 4) :])
    return hvparse.Example(f"{example.text.rstrip('.?!')} {added}", example.meaning)


def parsed(parser, examples):
    """The best parses' features, with word vectors and without; and whether each is right."""
    model = parser._model
    text_parser = parser._pipeline.text_parser
    decoder = text_parser.decoder
    sentences = model.values.preprocessor([example.utterance for example in examples])
    observed = decoder.observe(sentences)
    scored = decoder.decode(sentences, observed, decoder.transitions, decoder.beam_settings)
    found = Candidates(text_parser.builder, False, sentences, scored)
    right = [
        any(found.meaning(n, best).matches(example.meaning) for best in found.ranked(n)[:1])
        for n, example in enumerate(examples)
    ]
    inputs = observed.inputs
    no_vectors = inputs._replace(word_vectors=inputs.word_vectors[:, :0].copy())
    plain = CoverageChecker(model.doubt, model.inventory, None, model.schema)
    features = [
        text_parser.checker.check(sentences, inputs, scored).features,
        plain.check(sentences, no_vectors, scored).features,
    ]
    return np.stack(features), np.array(right, np.bool_)


def prepared(task, trial, foreign):
    """A parser, and the texts of each kind."""
    chance = random.Random(0)
    train, own, left_out = divided(task, trial, chance)
    dev = own[-_ENOUGH_DEV:] if len(own) > _ENOUGH_DEV and not trial.each_intent else None
    own = own[:_MOST_TEXTS]
    return hvparse.train(train, dev=dev, jobs=1, **task.options), {
        "right": own,
        "left out": left_out[:_MOST_TEXTS],
        "foreign": chance.choices(foreign, k=_MOST_TEXTS // 4),
        "added words": [with_added_words(e, foreign, chance) for e in own[: _MOST_TEXTS // 2]],
    }


def rows_of(parser, texts, trial, column):
    """Features, labels and weights, for each kind of text."""
    for kind, examples in texts.items():
        if not examples:
            continue
        features, right = parsed(parser, examples)
        counts = right if kind in ("right", "added words") else np.ones_like(right)
        for own, share in zip(features, (1.0, _WITHOUT_VECTORS), strict=True):
            own = own[counts & own.any(axis=1)]
            weight = trial.weight * SHARES[kind][column] * share / max(len(own), 1)
            yield own, np.full(len(own), kind == "right"), np.full(len(own), weight)


def tiny_arguments(data):
    return [data, "lamps"]


def main():
    given = task_arguments(__doc__).parse_args()
    trials = [Trial(name) for name in given.tasks] or TRIALS
    tasks = {task.name: task for task in read_tasks(given.data, {t.task for t in trials})}
    rows = {}
    for trial in trials:
        others = [task for name, task in tasks.items() if name != trial.task] or tasks.values()
        foreign = [
            example for task in others for example in task.train[:: len(task.train) // 300 + 1]
        ]
        parser, texts = prepared(tasks[trial.task], trial, foreign)
        column = 0 if has_values(parser._model.inventory) else 1
        rows.setdefault(column, []).extend(rows_of(parser, texts, trial, column))
    print_header("corpora", "feature", "fitted", "in use")
    for column, own in sorted(rows.items()):
        features, labels, weights = map(np.concatenate, zip(*own, strict=True))
        regression = LogisticRegression(C=2000, fit_intercept=False, max_iter=1000)
        regression.fit(features, labels, weights / weights.sum())
        for (name, in_use), fitted in zip(WEIGHTS.items(), regression.coef_[0], strict=True):
            print_row(Weight._fields[column], name, f"{fitted:.2f}", f"{in_use[column]:.2f}")


if __name__ == "__main__":
    main()

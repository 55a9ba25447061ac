"""How well the English word vectors alone tell intents apart, with and without typos.

A logistic regression on their sum is scored on a task's in-scope tune or dev examples.
"""

import random

import numpy as np
from sklearn.linear_model import LogisticRegression
from tasks import print_header, print_row, task_arguments, timed

import hvparse
from hvparse.ml.vectors.english import english
from hvparse.ml.vectors.table import sentence_vectors
from hvparse.semantic.data.sentences import Sentences


def texts_and_intents(path):
    examples = [example for example in hvparse.read(path) if example.meaning]
    return [each.text for each in examples], [each.meaning[0].label for each in examples]


def pooled(sentences):
    return sentence_vectors(english().embed(sentences.spelling), sentences.starts)


def with_typo(text, draw):
    """A letter inside the longest word is dropped, doubled, moved or changed."""
    word = max(text.split(), key=len)
    if len(word) < 4:
        return text
    at = draw.randrange(1, len(word) - 1)
    letter, following = word[at : at + 2]
    pairs = [following, 2 * letter + following, following + letter, "e" + following]
    return text.replace(word, word[:at] + draw.choice(pairs) + word[at + 2 :], 1)


def measure(folder):
    texts, intents = texts_and_intents(folder / "train.jsonl")
    classifier = LogisticRegression(C=50, max_iter=1000).fit(pooled(Sentences.of(texts)), intents)
    held_out = next(path for name in ("tune", "dev") for path in folder.glob(f"{name}.jsonl"))
    texts, intents = texts_and_intents(held_out)
    draw = random.Random(0)
    clean = Sentences.of(texts)
    mistyped = Sentences.of([with_typo(text, draw) for text in texts])
    scores = [100 * classifier.score(pooled(each), np.array(intents)) for each in (clean, mistyped)]
    _, seconds = timed(lambda: pooled(clean))
    print_row(folder.name, *scores, 1e6 * seconds / len(texts))


def tiny_arguments(data):
    return [data, "lamps"]


def main():
    given = task_arguments(__doc__).parse_args()
    print_header("task", "accuracy", "with a typo in each text", "microseconds a text")
    for name in given.tasks or ["clinc-10"]:
        measure(given.data / "tasks" / name)


if __name__ == "__main__":
    main()

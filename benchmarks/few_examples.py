"""Intents from few examples: the default parser beside two logistic regressions.

The score is accuracy on the texts that are in scope; or, with several intents a text, micro F1.
"""

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_union
from sklearn.preprocessing import MultiLabelBinarizer
from tasks import print_header, print_row, read_tasks, task_arguments, timed

import hvparse
from hvparse.ml.vectors.english import english
from hvparse.ml.vectors.table import sentence_vectors
from hvparse.semantic.data.sentences import Sentences

_TASKS = ["clinc-10", "hint3-mattress", "nlupp-hotels"]
_FEW = 100  # Examples, for a task with several intents a text.
_SAMPLES = 3


def intents(meaning):
    return {root.label for root in meaning if root.value is None}


def pooled_vectors(texts):
    sentences = Sentences.of(texts)
    return sentence_vectors(english().embed(sentences.spelling), sentences.starts)


def logistic_regression(examples, with_vectors):
    """Returns a function from examples to their sets of intents."""
    tf_idf = make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
    ).fit([example.text for example in examples])

    def features(some):
        texts = [example.text for example in some]
        blocks = [tf_idf.transform(texts)]
        blocks += [2**0.5 * pooled_vectors(texts)] if with_vectors else []
        return sparse.hstack(blocks).tocsr()

    gold = [intents(example.meaning) for example in examples]
    model = LogisticRegression(C=50, max_iter=1000)
    if max(map(len, gold)) == 1:
        model.fit(features(examples), [min(own, default="") for own in gold])
        return lambda some: [{label} for label in model.predict(features(some))]
    labels = MultiLabelBinarizer()
    model = OneVsRestClassifier(model.set_params(class_weight="balanced"))
    model.fit(features(examples), labels.fit_transform(gold))
    return lambda some: list(map(set, labels.inverse_transform(model.predict(features(some)))))


def default_parser(examples):
    parser = hvparse.train(examples, jobs=1)
    return lambda some: [
        intents(result.meaning)
        for result in parser.parse_many([example.utterance for example in some], jobs=1)
    ]


_MODELS = {
    "TF-IDF": lambda examples: logistic_regression(examples, with_vectors=False),
    "TF-IDF + static vectors": lambda examples: logistic_regression(examples, with_vectors=True),
    "hvparse": default_parser,
}


def score(predict, test, multi_label):
    test = [example for example in test if multi_label or example.meaning]
    pairs = list(zip(predict(test), (intents(example.meaning) for example in test), strict=True))
    if not multi_label:
        return 100 * np.mean([found == gold for found, gold in pairs])
    shared = sum(len(found & gold) for found, gold in pairs)
    return 200 * shared / sum(len(found) + len(gold) for found, gold in pairs)


def compare(name, samples, test, multi_label):
    cells = []
    for train in _MODELS.values():
        runs = [timed(lambda t=train, s=sample: t(s), 1) for sample in samples]
        mean = np.mean([score(predict, test, multi_label) for predict, _ in runs])
        cells.append(f"{mean:.1f} ({np.mean([seconds for _, seconds in runs]):.1f} s)")
    print_row(name, len(samples[0]), "F1" if multi_label else "accuracy", *cells)


def tiny_arguments(data):
    return [data, "tiny"]


def main():
    given = task_arguments(__doc__).parse_args()
    print_header("task", "examples", "measure", *_MODELS)
    for task in read_tasks(given.data, given.tasks or _TASKS):
        multi_label = any(len(intents(example.meaning)) > 1 for example in task.train)
        compare(task.name, [task.train], task.test, multi_label)
        if multi_label:
            orders = (
                np.random.default_rng(seed).permutation(len(task.train)) for seed in range(_SAMPLES)
            )
            samples = [[task.train[at] for at in order[:_FEW]] for order in orders]
            compare(task.name, samples, task.test, multi_label)


if __name__ == "__main__":
    main()

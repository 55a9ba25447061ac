"""What each part of the default parser adds, on dev. Parts are patched out; none is an option."""

import contextlib
import dataclasses
from unittest.mock import patch

import numpy as np
from tasks import print_header, print_row, read_tasks, task_arguments

import hvparse
from hvparse.semantic.crf import linear_training, network_training
from hvparse.semantic.crf import training as fitting
from hvparse.semantic.data import annotation, symbols, training_set
from hvparse.semantic.features import training_features
from hvparse.semantic.rescore.reranking import COLUMNS, FIRST_STAGE
from hvparse.semantic.training import crf as training

_TASKS = ["cs-restaurant", "hass-en", "top-reminder-25", "snips", "top-navigation"]
_MOST_EXAMPLES = 1500
_known_values = training_features.known_values
_with_dropout = training_features.TrainingFeatures.with_dropout
_fit = fitting.CrfTrainer.fit
_annotate = annotation.Annotator.annotate


def untrained(kind):
    def fit(self, learner, *arguments, **options):
        if not isinstance(learner, kind):
            _fit(self, learner, *arguments, **options)

    return [patch.object(fitting.CrfTrainer, "fit", fit)]


def no_known_values(sentences, values):
    return tuple(part[:0] for part in _known_values(sentences, values))


def without_dropout(self, order, random, dropout):
    return _with_dropout(self, order, random, training_features.FeatureDropout(0, 0, 0, 0))


def without_inflection(self, example, tokens, **_):
    return _annotate(self, example, tokens, fuzzy=False)


def with_rescorer(**changes):
    return [
        patch.object(
            training, "tune", lambda rescorer, *_: dataclasses.replace(rescorer, **changes)
        )
    ]


_VARIANTS = {
    "everything": [],
    "with the HVS model mixed in": with_rescorer(hvs_share=0.2),
    "no reranker": with_rescorer(weights=np.eye(COLUMNS)[FIRST_STAGE]),
    "no network": untrained(network_training.NetworkLearner),
    "no linear scorer": untrained(linear_training.LinearLearner),
    "no root classifier": [patch.object(fitting, "train_classifier", lambda *_: None)],
    "no word vectors": [patch.object(training_set, "default_vectors", lambda _: None)],
    "no known values": [patch.object(training_features, "known_values", no_known_values)],
    "no feature dropout": [
        patch.object(training_features.TrainingFeatures, "with_dropout", without_dropout)
    ],
    "no composed stacks": [patch.object(symbols.Inventory, "composed", lambda self, _: self)],
    "no inflection or templates": [
        patch.object(annotation.Annotator, "annotate", without_inflection),
        patch.object(annotation.Annotator, "fit_templates", lambda *_: None),
    ],
}


def exact_match(task, patches):
    """With no folds the rescorer keeps its usual weights, so dev plays no part in training."""
    order = np.random.default_rng(0).permutation(len(task.train))[:_MOST_EXAMPLES]
    with contextlib.ExitStack() as stack:
        for each in [patch.object(training, "_FEWEST_FOR_FOLDS", np.inf), *patches]:
            stack.enter_context(each)
        parser = hvparse.train([task.train[at] for at in order], jobs=1, **task.options)
    return hvparse.evaluate(parser, task.dev, jobs=1)["exact_match"]


def tiny_arguments(data):
    return [data, "tiny"]


def main():
    given = task_arguments(__doc__).parse_args()
    tasks = list(read_tasks(given.data, given.tasks or _TASKS))
    print_header("", *(task.name for task in tasks), "mean")
    for name, patches in _VARIANTS.items():
        scores = [exact_match(task, patches) for task in tasks]
        print_row(name, *scores, float(np.mean(scores)))


if __name__ == "__main__":
    main()

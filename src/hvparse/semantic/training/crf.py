"""Training the default parser: a CRF, and a judge that learns from the CRF's held-out parses."""

import dataclasses
import functools
from collections.abc import Collection, Sequence
from concurrent.futures import Executor

import numpy as np

from hvparse.runtime.kernel import Flags, Floats, Ints
from hvparse.runtime.parallel import compiling_ahead, parallel_map, thread_count
from hvparse.runtime.progress import QUIET, Progress
from hvparse.semantic.crf.training import CrfTrainer
from hvparse.semantic.data.sentences import WORD
from hvparse.semantic.data.training_set import Split, TrainingSet
from hvparse.semantic.doubt.counting import count_usage
from hvparse.semantic.doubt.model import Doubt
from hvparse.semantic.hvs.training import HvsTraining
from hvparse.semantic.model import Model
from hvparse.semantic.rescore.count_features import CountFeatures, count_events, describe_stacks
from hvparse.semantic.rescore.held_out import HeldOutLists
from hvparse.semantic.rescore.rescorer import Rescorer
from hvparse.semantic.rescore.tuning import tune
from hvparse.semantic.slots.learning import learn_values
from hvparse.semantic.training.held_out import parse_held_out, tune_doubt

_FOLDS = 4
_HELD_OUT, _MOST_HELD_OUT = 600, 3000
_FEWEST_FOR_FOLDS = 60  # Examples. With fewer, held-out parses would teach only noise.
_HVS_SHARE = 0.2
_REHEARSED = 50  # Examples.


def train_crf(
    training_set: TrainingSet,
    hvs: HvsTraining,
    targets: Collection[str],
    jobs: int | None,
    executor: Executor | None,
    progress: Progress,
) -> Model:
    splits = training_set.splits(_FOLDS, _HELD_OUT, _HELD_OUT, _MOST_HELD_OUT)
    whole = Split(
        training_set.training,
        ~training_set.training,
        splits.pop(0).examples if training_set.dev else [],
    )
    if len(training_set.spoken) < _FEWEST_FOR_FOLDS:
        splits = []
    smoothing = hvs.fit(targets, training_set.training)[2] if splits and hvs.scores_words else None
    fit = functools.partial(_fit, training_set, hvs, targets, smoothing)
    with compiling_ahead(functools.partial(_rehearse, training_set, hvs, smoothing), jobs):
        if splits:
            fit = functools.partial(fit, jobs=max(thread_count(jobs) // (len(splits) + 1), 1))
            parts = parallel_map(fit, [whole, *splits], jobs, executor, mode="processes")
            fitted = list(progress.track(parts, "Training on all and on folds", len(splits) + 1))
        else:
            fitted = [fit(whole, thread_count(jobs), progress)]
    model = fitted[0][0]
    assert model
    fold_lists = [
        list(own) for own in zip(*(parsed for _, parsed in fitted if parsed), strict=True)
    ]
    model, fold_lists = tune_doubt(model, fold_lists)
    assert model.rescorer
    return dataclasses.replace(
        model, rescorer=tune(model.rescorer, fold_lists, training_set.seed, progress)
    )


def _fit(
    training_set: TrainingSet,
    hvs: HvsTraining,
    targets: Collection[str],
    smoothing: Sequence[Floats] | None,
    split: Split,
    jobs: int,
    progress: Progress = QUIET,
) -> tuple[Model | None, list[HeldOutLists]]:
    """A model, unless it is a fold's; and its held-out parses, without and with the HVS model."""
    model, _ = fit_crf(training_set, hvs, targets, split.training, smoothing, jobs, progress)
    rescorer = model.rescorer
    assert rescorer is not None
    rescorers = [rescorer, dataclasses.replace(rescorer, hvs_share=_HVS_SHARE)][
        : 1 + hvs.scores_words
    ]
    models = [dataclasses.replace(model, rescorer=each) for each in rescorers if split.examples]
    is_fold = bool((split.held_out & training_set.training).any())
    parsed = [parse_held_out(each, split.examples, is_fold) for each in models]
    return None if is_fold else model, parsed


class _IdleTrainer(CrfTrainer):
    def fit(self, *_: object, **__: object) -> None:
        """Leave the weights as they start."""


def _rehearse(
    training_set: TrainingSet, hvs: HvsTraining, smoothing: Sequence[Floats] | None
) -> HeldOutLists:
    """Parse with an untrained model, which takes the kernels of parsing and none of training."""
    few = training_set.training & (np.cumsum(training_set.training) <= _REHEARSED)
    model, _ = fit_crf(training_set, hvs, [], few, smoothing, 1, QUIET, _IdleTrainer)
    examples = [annotation.example for annotation in training_set.annotations(few)]
    return parse_held_out(model, [min(examples, key=lambda example: len(example.text))])


def fit_crf(
    training_set: TrainingSet,
    hvs: HvsTraining,
    targets: Collection[str],
    training: Flags,
    smoothing: Sequence[Floats] | None,
    jobs: int,
    progress: Progress,
    trainer_class: type[CrfTrainer] = CrfTrainer,
) -> tuple[Model, CrfTrainer]:
    """A model whose judge has the usual weights."""
    generative, expectation, _ = hvs.fit(targets, training, smoothing, progress)
    trainer = trainer_class(training_set, training, expectation.cells, jobs, progress)
    crf, model = (
        trainer.crf(),
        Model.of_training_set(training_set, learn_values(training_set, training), generative),
    )
    paths = _viterbi_paths(training_set, training, trainer)
    rescorer = Rescorer(_count_features(training_set, training, trainer, paths))
    tops = np.where(paths < 0, -1, training_set.inventory.stacks.stack_of_state[paths])
    usage = count_usage(training_set, training, trainer.features.sentences, tops.astype(np.int64))
    doubt = Doubt.with_priors(usage, training_set.inventory)
    return dataclasses.replace(model, crf=crf, rescorer=rescorer, doubt=doubt), trainer


def _viterbi_paths(training_set: TrainingSet, chosen: Flags, trainer: CrfTrainer) -> Ints:
    """[word]: its state, or -1 in an example that has no path."""
    cells = training_set.corpus.best_paths(trainer.posteriors)[
        np.repeat(chosen, np.diff(training_set.corpus.word_starts))
    ]
    return np.where(cells < 0, -1, training_set.cell_states[cells]).astype(np.int32)


def _count_features(
    training_set: TrainingSet, chosen: Flags, trainer: CrfTrainer, paths: Ints
) -> CountFeatures:
    stacks = describe_stacks(
        training_set.inventory, (training_set.spoken[at] for at in np.flatnonzero(chosen))
    )
    sentences, matches = trainer.features.sentences, trainer.features.matches
    return count_events(
        stacks, training_set.lattice.states, paths, sentences.forms[WORD], sentences.starts, matches
    )

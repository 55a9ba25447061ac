"""Training the default parser: a CRF, and a rescorer that is fitted on its held-out parses.

The held-out parses are of the dev set. If that is small, the CRF is also trained without each of a
few folds (jackknifing), and parses them.
"""

import dataclasses
import functools
from collections.abc import Collection, Sequence
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np

from hvparse.runtime.kernel import Flags, Floats, Ints
from hvparse.runtime.parallel import parallel_map, thread_count
from hvparse.runtime.progress import QUIET, Progress
from hvparse.semantic.crf.training import CrfTrainer
from hvparse.semantic.data.sentences import WORD
from hvparse.semantic.data.training_set import Split, TrainingSet
from hvparse.semantic.doubt.counting import count_usage
from hvparse.semantic.doubt.model import Doubt
from hvparse.semantic.hvs.training import HvsTraining
from hvparse.semantic.model import Model
from hvparse.semantic.rescore.calibration import prior_calibrator
from hvparse.semantic.rescore.count_features import CountFeatures, count_events, describe_stacks
from hvparse.semantic.rescore.held_out import HeldOutLists
from hvparse.semantic.rescore.rescorer import Rescorer
from hvparse.semantic.rescore.tuning import tune
from hvparse.semantic.slots.learning import learn_values
from hvparse.semantic.training.held_out import parse_held_out, tune_doubt

_FOLDS = 4, 3  # Four leave each fold's model more examples, but three may save a fit.
_HELD_OUT = 550  # Examples. With 250, the rescorer gains about 0.4 points of exact match less.
_MOST_HELD_OUT = 3000
_FEWEST_FOR_FOLDS = 60  # Examples. With fewer, a fit to held-out parses is only noise.
_HVS_SHARE = 0.2


def train_crf(
    training_set: TrainingSet,
    hvs: HvsTraining,
    targets: Collection[str],
    jobs: int | None,
    executor: Executor | None,
    progress: Progress,
) -> Model:
    options = (training_set.splits(n, _HELD_OUT, _HELD_OUT, _MOST_HELD_OUT) for n in _FOLDS)
    folds = min(options, key=len)
    dev = folds.pop(0).examples if training_set.dev else []
    whole = Split(training_set.training, ~training_set.training, dev)
    if len(training_set.spoken) < _FEWEST_FOR_FOLDS:
        folds = []
    smoothing = None
    if folds and hvs.scores_words:  # Fitted once, for all the folds.
        smoothing = hvs.fit(targets, training_set.training).smoothing

    fit = functools.partial(_fit, training_set, hvs, targets, smoothing)
    if folds:
        splits = [whole, *folds]
        fit = functools.partial(fit, jobs=max(thread_count(jobs) // len(splits), 1))
        runs = parallel_map(fit, splits, jobs, executor, mode="processes")
        fitted = list(progress.track(runs, "Training on all and on folds", len(splits)))
    else:
        fitted = [fit(whole, thread_count(jobs), progress)]

    model = fitted[0].model
    assert model
    by_split = [each.held_out for each in fitted if each.held_out]
    by_hvs_share = [list(lists) for lists in zip(*by_split, strict=True)]
    model, by_hvs_share = tune_doubt(model, by_hvs_share)
    assert model.rescorer
    rescorer = tune(model.rescorer, by_hvs_share, training_set.seed, progress)
    return dataclasses.replace(model, rescorer=rescorer)


class _Fitted(NamedTuple):
    model: Model | None
    """None for a fold, whose model is of no more use."""
    held_out: list[HeldOutLists]
    """The parses of its held-out examples: without, and then with, the HVS model mixed in."""


def _fit(
    training_set: TrainingSet,
    hvs: HvsTraining,
    targets: Collection[str],
    smoothing: Sequence[Floats] | None,
    split: Split,
    jobs: int,
    progress: Progress = QUIET,
) -> _Fitted:
    model, _ = fit_crf(training_set, hvs, targets, split.training, smoothing, jobs, progress)
    assert model.rescorer
    is_fold = bool((split.held_out & training_set.training).any())
    hvs_shares = [0.0, _HVS_SHARE] if hvs.scores_words else [0.0]
    held_out = []
    for share in hvs_shares if split.examples else ():
        rescorer = dataclasses.replace(model.rescorer, hvs_share=share)
        mixed = dataclasses.replace(model, rescorer=rescorer)
        held_out.append(parse_held_out(mixed, split.examples, is_fold))
    return _Fitted(None if is_fold else model, held_out)


def fit_crf(
    training_set: TrainingSet,
    hvs: HvsTraining,
    targets: Collection[str],
    training: Flags,
    smoothing: Sequence[Floats] | None,
    jobs: int,
    progress: Progress,
) -> tuple[Model, CrfTrainer]:
    """A model of the `training` examples, whose rescorer still has its prior weights."""
    generative, expectation, _ = hvs.fit(targets, training, smoothing, progress)
    trainer = CrfTrainer(training_set, training, expectation.cells, jobs, progress)
    crf = trainer.crf()
    model = Model.of_training_set(training_set, learn_values(training_set, training), generative)
    paths = _viterbi_paths(training_set, training, trainer)
    count_features = _count_features(training_set, training, trainer, paths)
    meanings = [annotation.example.meaning for annotation in training_set.annotations(training)]
    rescorer = Rescorer(count_features, calibrator=prior_calibrator(meanings))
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
    sentences = trainer.features.sentences
    matches = trainer.features.matches
    return count_events(
        stacks, training_set.lattice.states, paths, sentences.forms[WORD], sentences.starts, matches
    )

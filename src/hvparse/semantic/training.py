"""Training the default parser: a CRF, and a judge that learns from the CRF's held-out parses."""

import dataclasses
import functools
from collections.abc import Collection, Sequence
from concurrent.futures import Executor

import numpy as np

from hvparse.semantic.course import Course, Split
from hvparse.semantic.crf.fitting import Fitting
from hvparse.semantic.hvs.training import HvsTraining
from hvparse.semantic.judging.census import Census, describe_stacks, take_census
from hvparse.semantic.judging.hearing import Hearing, hear
from hvparse.semantic.judging.judge import Judge
from hvparse.semantic.judging.tuning import USUAL_WEIGHTS, tune
from hvparse.semantic.model import Model
from hvparse.semantic.sentences import WORD
from hvparse.work.kernel import Flags, Floats
from hvparse.work.pool import thread_count
from hvparse.work.processes import process_map
from hvparse.work.progress import QUIET, Progress

_FOLDS = 4
_HELD_OUT, _MOST_HELD_OUT = 600, 3000
_FEWEST_FOR_FOLDS = 60  # Examples. With fewer, held-out parses would teach only noise.
_HVS_SHARE = 0.2


def train_crf(
    course: Course,
    hvs: HvsTraining,
    targets: Collection[str],
    jobs: int | None,
    executor: Executor | None,
    progress: Progress,
) -> Model:
    splits = course.splits(_FOLDS, _HELD_OUT, _HELD_OUT, _MOST_HELD_OUT)
    whole = Split(course.training, ~course.training, splits.pop(0).examples if course.dev else [])
    if len(course.spoken) < _FEWEST_FOR_FOLDS:
        splits = []
    smoothing = hvs.fit(targets, course.training)[2] if splits and hvs.scores_words else None
    fit = functools.partial(_fit, course, hvs, targets, smoothing)
    if splits:
        fit = functools.partial(fit, jobs=max(thread_count(jobs) // (len(splits) + 1), 1))
        parts = process_map(fit, [whole, *splits], jobs, executor)
        fitted = list(progress.track(parts, "Training on all and on folds", len(splits) + 1))
    else:
        fitted = [fit(whole, thread_count(jobs), progress)]
    model = fitted[0][0]
    assert model and model.judge
    hearings = [list(own) for own in zip(*(heard for _, heard in fitted if heard), strict=True)]
    return dataclasses.replace(model, judge=tune(model.judge, hearings, course.seed, progress))


def _fit(
    course: Course,
    hvs: HvsTraining,
    targets: Collection[str],
    smoothing: Sequence[Floats] | None,
    split: Split,
    jobs: int,
    progress: Progress = QUIET,
) -> tuple[Model | None, list[Hearing]]:
    """A model, unless it is a fold's; and its held-out parses, without and with the HVS model."""
    model, _ = fit_crf(course, hvs, targets, split.training, smoothing, jobs, progress)
    judge = model.judge
    assert judge is not None
    judges = [judge, dataclasses.replace(judge, hvs_share=_HVS_SHARE)][: 1 + hvs.scores_words]
    models = [dataclasses.replace(model, judge=each) for each in judges if split.examples]
    is_fold = bool((split.held_out & course.training).any())
    heard = [hear(each, split.examples, is_fold) for each in models]
    return None if is_fold else model, heard


def fit_crf(
    course: Course,
    hvs: HvsTraining,
    targets: Collection[str],
    training: Flags,
    smoothing: Sequence[Floats] | None,
    jobs: int,
    progress: Progress,
) -> tuple[Model, Fitting]:
    """A model whose judge has the usual weights."""
    generative, expectation, _ = hvs.fit(targets, training, smoothing, progress)
    fitting = Fitting(course, training, expectation.cells, jobs, progress)
    crf, model = fitting.crf(), Model.of_course(course, course.values(training), generative)
    judge = Judge(_census(course, training, fitting), USUAL_WEIGHTS)
    return dataclasses.replace(model, crf=crf, judge=judge), fitting


def _census(course: Course, chosen: Flags, fitting: Fitting) -> Census:
    cells = course.corpus.best_paths(fitting.wanted)[
        np.repeat(chosen, np.diff(course.corpus.word_starts))
    ]
    paths = np.where(cells < 0, -1, course.cell_states[cells]).astype(np.int32)
    stacks = describe_stacks(course.inventory, (course.spoken[at] for at in np.flatnonzero(chosen)))
    sentences, matches = fitting.evidence.sentences, fitting.evidence.matches
    return take_census(
        stacks, course.lattice.states, paths, sentences.forms[WORD], sentences.starts, matches
    )

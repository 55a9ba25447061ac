"""Train a method's experts, then mix them on held-out lists."""

import functools
import math
from collections.abc import Iterable

import numpy as np

from hvparse.errors import InputError, excerpt
from hvparse.formats.head_rules import collins_head_rules
from hvparse.rerank.blas import one_blas_thread
from hvparse.rerank.course import Course, Outcome
from hvparse.rerank.features import DOMAINS
from hvparse.rerank.hidden import MOST_VALUES
from hvparse.rerank.lessons import FirstStage, Lesson, matches_of
from hvparse.rerank.mixing import ENOUGH_LISTS, fit_mixture
from hvparse.rerank.reranker import Reranker
from hvparse.rerank.sparse import SparseExpert
from hvparse.rerank.usage import ValueUsage, survey_usage
from hvparse.runtime.folds import folds_of_runs
from hvparse.runtime.kernel import Ints
from hvparse.runtime.parallel import parallel_map, thread_count
from hvparse.runtime.progress import QUIET, Progress
from hvparse.trees.heads import HeadRules

# Each method's experts, the slowest to train first.
METHODS = {
    "mix+": ("spans", "features", "supersense", "pos", "lexical"),
    "mix": ("supersense", "pos", "lexical"),
    "collins": ("collins",),
    "lexical": ("lexical",),
    "pos": ("pos",),
    "supersense": ("supersense",),
}
DEFAULT_METHOD = "mix+"

_FOLDS, _RUNS = 10, 50


def train_on_lessons(
    lessons: Iterable[Lesson],
    dev: Iterable[Lesson] | None = None,
    *,
    method: str = DEFAULT_METHOD,
    head_rules: HeadRules | None = None,
    values: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress = QUIET,
) -> Reranker:
    """Train on candidates of any kind that have been judged already. `train` gives the options."""
    if method not in METHODS:
        raise InputError(f"no method {excerpt(method)}; choose from {', '.join(METHODS)}")
    if values is not None and values not in range(1, MOST_VALUES + 1):
        raise InputError(f"values is {values}; give a number from 1 to {MOST_VALUES}")
    thread_count(jobs)
    training = _usable(lessons, "training", 2, progress)
    everything = training + ([] if dev is None else _usable(dev, "dev", 1, progress))
    rules = head_rules or collins_head_rules()
    first_stage = FirstStage.measure([lesson.nbest for lesson in training], rules)
    splits = _splits(len(training), len(everything), seed)
    positions = [position for _, held in splits for position in held]
    held_out = [everything[position] for position in positions]
    if len(held_out) < ENOUGH_LISTS:
        progress.warn(
            f"only {len(held_out)} lists can be held out, so the mixture leans on the first stage; "
            f"give {ENOUGH_LISTS} or more"
        )
    base = {position: first_stage.evidence(everything[position].nbest) for position in positions}
    course = Course(everything, len(training), first_stage, splits, base, values, seed)

    names, experts, columns = METHODS[method], {}, [list(base.values())]
    usage: dict[str, list[ValueUsage]] = {}
    with one_blas_thread():
        taught = parallel_map(functools.partial(_teach, course), names, jobs, mode="processes")
        tracked = progress.track(taught, "Training experts", len(names))
        for name, ((experts[name], passes, scores), values_used) in zip(
            names, tracked, strict=True
        ):
            progress.note(f"Trained the {name} expert; it was best after pass {passes}.")
            columns.append(scores)
            usage |= values_used
        evidence = [np.column_stack(own) for own in zip(*columns, strict=True)]
        weights = fit_mixture(evidence, [lesson.errors for lesson in held_out]).weights

    choices = {
        "first stage": [lesson.nbest.favourite for lesson in held_out],
        "reranker": [(own @ weights).argmax() for own in evidence],
        "oracle": [lesson.matches.f.by_sentence().argmax() for lesson in held_out],
    }
    held_out_f = {name: matches_of(held_out, chosen).f.percent for name, chosen in choices.items()}
    figures = ", ".join(f"{name} {score:.2f}" for name, score in held_out_f.items())
    progress.note(f"F1 on the {len(held_out):,} held-out lists that tuned the mixture: {figures}.")
    return Reranker(method, first_stage, experts, weights, held_out_f, usage)


def _teach(course: Course, name: str) -> tuple[Outcome, dict[str, list[ValueUsage]]]:
    outcome, lessons = course.teach(name), course.lessons[: course.training_count]
    if name in DOMAINS and isinstance(outcome.expert, SparseExpert):
        return outcome, {name: survey_usage(outcome.expert, lessons, course.first_stage)}
    return outcome, {}


def _usable(lessons: Iterable[Lesson], role: str, needed: int, progress: Progress) -> list[Lesson]:
    everything = list(lessons)
    usable = [lesson for lesson in everything if len(lesson.nbest)]
    if len(usable) < needed:
        raise InputError(f"only {len(usable)} of the {role} lists have parses; give more lists")
    if len(usable) < len(everything):
        first = next(lesson.nbest.origin for lesson in everything if not len(lesson.nbest))
        empty = len(everything) - len(usable)
        progress.warn(f"{role} lists left out for having no parse: {empty:,}, first at {first}")
    return usable


def _splits(training_count: int, count: int, seed: int) -> list[tuple[Ints, Ints]]:
    """Positions to train on and to hold out: the dev lists, or else enough folds to tune on."""
    if count > training_count:
        return [(np.arange(training_count), np.arange(training_count, count))]
    folds = folds_of_runs(count, _FOLDS, _RUNS, seed)
    return folds[: math.ceil(ENOUGH_LISTS * len(folds) / count)]

"""Train a method's experts, then mix them on held-out lists."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from hvparse.errors import InputError, excerpt
from hvparse.formats.head_rules import collins_head_rules
from hvparse.ml.folds import folds_of_runs
from hvparse.rerank.examples import FirstStage, RankingExample, matches_of
from hvparse.rerank.experts import ExpertTraining, FittedExpert
from hvparse.rerank.head_rules import find_head_rules, has_penn_tags
from hvparse.rerank.hidden import MOST_VALUES
from hvparse.rerank.mixing import ENOUGH_LISTS, fit_mixture
from hvparse.rerank.reranker import Reranker
from hvparse.rerank.supersenses import supersenses
from hvparse.runtime.blas import one_blas_thread
from hvparse.runtime.kernel import Ints
from hvparse.runtime.parallel import parallel_map, thread_count
from hvparse.runtime.progress import QUIET, Progress
from hvparse.trees.heads import HeadRules
from hvparse.trees.tree import Tree

if TYPE_CHECKING:
    from hvparse.ml.encoder.pretrained import Pretrained

# Each method's experts, the slowest to train first.
METHODS = {
    "mix+": ("spans", "supersense", "features", "pos"),
    "mix": ("supersense", "pos", "lexical"),
    "collins": ("collins",),
    "lexical": ("lexical",),
    "pos": ("pos",),
    "supersense": ("supersense",),
}
DEFAULT_METHOD = "mix+"

_FOLDS = 10
_RUNS = 50  # Of neighbouring lists, which are held out together.
_SAMPLED_TREES = 2000
_LEAST_SHARE_WITH_SUPERSENSES = 0.05  # Of the words. In English, about a third have one.


def train_on_examples(
    examples: Iterable[RankingExample],
    dev: Iterable[RankingExample] | None = None,
    *,
    method: str = DEFAULT_METHOD,
    head_rules: HeadRules | None = None,
    values: int | None = None,
    encoder: "Pretrained | None" = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress = QUIET,
) -> Reranker:
    """Train on lists of any kind of headed tree, whose candidates' matches have been counted.

    `train` describes the options. The `encoder` comes from `open_pretrained`.
    """
    if method not in METHODS:
        raise InputError(f"no method {excerpt(method)}; choose from {', '.join(METHODS)}")
    if values is not None and values not in range(1, MOST_VALUES + 1):
        raise InputError(f"values is {values}; give a number from 1 to {MOST_VALUES}")
    thread_count(jobs)
    training = _usable(examples, "training", 2, progress)
    everything = training + ([] if dev is None else _usable(dev, "dev", 1, progress))
    sample = _sample_trees(training)
    rules = head_rules or _default_head_rules(sample, progress)
    names = _expert_names(method, sample, has_encoder=bool(encoder))
    first_stage = FirstStage.measure([example.nbest for example in training], rules)
    splits = _splits(len(training), len(everything), seed)
    positions = [position for _, held in splits for position in held]
    held_out = [everything[position] for position in positions]
    if len(held_out) < ENOUGH_LISTS:
        progress.warn(
            f"only {len(held_out)} lists can be held out, so the mixture leans on the first stage; "
            f"give {ENOUGH_LISTS} or more"
        )
    base = {position: first_stage.evidence(everything[position].nbest) for position in positions}
    shared = ExpertTraining(everything, len(training), first_stage, splits, base, values, seed)
    experts = {}
    usage = {}
    columns = [list(base.values())]
    with one_blas_thread():
        for name, fitted in _fit_experts(shared, names, encoder, jobs, progress):
            progress.note(f"Trained the {name} expert; it was best after epoch {fitted.epochs}.")
            experts[name] = fitted.expert
            columns.append(fitted.scores)
            if fitted.usage is not None:
                usage[name] = fitted.usage
        evidence = [np.column_stack(own) for own in zip(*columns, strict=True)]
        weights = fit_mixture(evidence, [example.errors for example in held_out]).weights

    choices = {
        "first stage": [example.nbest.favourite for example in held_out],
        "reranker": [(own @ weights).argmax() for own in evidence],
        "oracle": [example.matches.f.by_sentence().argmax() for example in held_out],
    }
    held_out_f = {name: matches_of(held_out, chosen).f.percent for name, chosen in choices.items()}
    figures = ", ".join(f"{name} {score:.2f}" for name, score in held_out_f.items())
    progress.note(f"F1 on the {len(held_out):,} held-out lists that tuned the mixture: {figures}.")
    return Reranker(method, first_stage, experts, weights, held_out_f, usage)


def _expert_names(method: str, sample: Sequence[Tree], has_encoder: bool) -> list[str]:
    """The method's experts, less those that would add nothing to the others."""
    redundant = set()
    if has_encoder:  # The network that reads it takes the place of the plain one.
        redundant.add("spans")
    if method == DEFAULT_METHOD and not _has_supersenses(sample):  # It would repeat `pos`.
        redundant.add("supersense")
    return [name for name in METHODS[method] if name not in redundant]


def _has_supersenses(trees: Sequence[Tree]) -> bool:
    leaves = [leaf for tree in trees for leaf in tree.leaves()]
    known = sum(bool(supersenses((leaf.word or "").lower(), leaf.label)) for leaf in leaves)
    return known >= _LEAST_SHARE_WITH_SUPERSENSES * len(leaves)


def _fit_experts(
    shared: ExpertTraining,
    names: Sequence[str],
    encoder: "Pretrained | None",
    jobs: int | None,
    progress: Progress,
) -> Iterator[tuple[str, FittedExpert]]:
    fits = parallel_map(shared.fit, names, jobs, mode="processes")
    yield from zip(names, progress.track(fits, "Training experts", len(names)), strict=True)
    if encoder:  # Not in a worker, as a forked process cannot use a GPU.
        yield "encoder", shared.fine_tune(encoder, jobs, progress)


def _sample_trees(examples: Sequence[RankingExample]) -> list[Tree]:
    """Enough gold trees, or else oracle candidates, to show the tags and the language."""
    return [
        each.gold[0] if each.gold else each.nbest.trees[int(each.errors.argmin())]
        for each in examples[:: len(examples) // _SAMPLED_TREES + 1]
    ]


def _default_head_rules(trees: Sequence[Tree], progress: Progress) -> HeadRules:
    if has_penn_tags(trees):
        return collins_head_rules()
    progress.note("The tags are not the Penn Treebank's, so head rules are found from the trees.")
    return find_head_rules(trees)


def _usable(
    examples: Iterable[RankingExample], role: str, needed: int, progress: Progress
) -> list[RankingExample]:
    everything = list(examples)
    usable = [example for example in everything if len(example.nbest)]
    if len(usable) < needed:
        raise InputError(f"only {len(usable)} of the {role} lists have parses; give more lists")
    if len(usable) < len(everything):
        first = next(example.nbest.origin for example in everything if not len(example.nbest))
        empty = len(everything) - len(usable)
        progress.warn(f"{role} lists left out for having no parse: {empty:,}, first at {first}")
    return usable


def _splits(training_count: int, count: int, seed: int) -> list[tuple[Ints, Ints]]:
    """Positions to train on and to hold out: the dev lists, or else enough folds to tune on."""
    if count > training_count:
        return [(np.arange(training_count), np.arange(training_count, count))]
    folds = folds_of_runs(count, _FOLDS, _RUNS, seed)
    return folds[: math.ceil(ENOUGH_LISTS * len(folds) / count)]

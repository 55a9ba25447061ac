"""Fitting a rescorer on held-out n-best lists, and choosing its parts by cross-validation."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from hvparse.lattice.corpus import starts_of
from hvparse.ml.listwise import Lists, cross_fitted_scores, fit_listwise
from hvparse.runtime.kernel import Floats
from hvparse.runtime.progress import Progress
from hvparse.semantic.rescore.calibration import Calibrator, fit_calibrator, novelties_of
from hvparse.semantic.rescore.held_out import HeldOutLists
from hvparse.semantic.rescore.reranking import (
    COLUMNS,
    FIRST_STAGE,
    HIDDEN,
    PRIOR_DEVIATIONS,
    PRIOR_WEIGHTS,
    rerank,
)
from hvparse.semantic.rescore.rescorer import Rescorer

FEWEST_LISTS = 50
_MANY_LISTS = 400
_FEWEST_MISTAKES = 100  # Fewer are too few to learn thousands of hidden-variable weights from.
_SIGNIFICANT = 2.0  # Standard errors.


def tune(
    rescorer: Rescorer, fold_lists: Sequence[Sequence[HeldOutLists]], seed: int, progress: Progress
) -> Rescorer:
    """`fold_lists` is [first stage that was tried, fold]. The CRF alone comes first."""
    options = [HeldOutLists.joined(folds) for folds in fold_lists]
    if not options or len(options[0].lengths) < FEWEST_LISTS:
        progress.note("Too few examples to hold any out, so confidences are a rough guide.")
        return rescorer
    scores = [_cross_validated(option.lists) for option in options]
    means = [
        _soft_exact_match(option.lists, own).mean()
        for option, own in zip(options, scores, strict=True)
    ]
    held_out = options[np.argmax(means)]
    reranked = scores[np.argmax(means)]
    rescorer = dataclasses.replace(rescorer, hvs_share=held_out.hvs_share)
    rescorer, lists, reranked = _try_hidden_values(rescorer, held_out, reranked, seed)

    first_stage = lists.features[:, FIRST_STAGE]
    gain = _soft_exact_match(lists, reranked) - _soft_exact_match(
        lists, first_stage * _inverse_temperature(lists)
    )
    # Reranking gains on most corpora, so a handful of lists must show a clear loss to turn it off.
    least_gain = -_SIGNIFICANT * _standard_error(gain) if len(gain) < _MANY_LISTS else 0.0
    if gain.mean() > least_gain:
        weights = fit_listwise(lists, PRIOR_WEIGHTS, PRIOR_DEVIATIONS)
        rescorer = dataclasses.replace(rescorer, weights=weights)
    else:
        rescorer = dataclasses.replace(rescorer, weights=np.eye(COLUMNS)[FIRST_STAGE], hidden=None)
    progress.note(
        f"Exact match on {len(lists.sizes):,} held-out examples: "
        f"{100 * lists.wins(first_stage).mean():.1f} from the CRF"
        f"{' mixed with the HVS model' if rescorer.hvs_share else ''}, "
        f"and {100 * lists.wins(reranked).mean():.1f} reranked. "
        f"The reranker is {'on' if rescorer.reranks else 'off'}"
        f"{', with hidden values' if rescorer.hidden else ''}."
    )
    calibrator = _calibrator(rescorer.weights, held_out._replace(lists=lists))
    return dataclasses.replace(rescorer, calibrator=calibrator)


def _cross_validated(lists: Lists) -> Floats:
    return cross_fitted_scores(lists, PRIOR_WEIGHTS, PRIOR_DEVIATIONS)


def _soft_exact_match(lists: Lists, scores: Floats) -> Floats:
    """[list]: exact match is too coarse to tell close models apart, so probability counts too."""
    return np.asarray(lists.wins(scores) + np.sqrt(lists.right_probabilities(scores))) / 2


def _standard_error(gains: Floats) -> float:
    return float(gains.std() / np.sqrt(len(gains)))


def _inverse_temperature(lists: Lists) -> float:
    """Of the first stage alone, so that the reranker gets no credit for mere rescaling."""
    alone = lists._replace(features=lists.features[:, [FIRST_STAGE]])
    return float(fit_listwise(alone, np.ones(1), np.ones(1))[0])


def _try_hidden_values(
    rescorer: Rescorer, held_out: HeldOutLists, scores: Floats, seed: int
) -> tuple[Rescorer, Lists, Floats]:
    """The hidden-variable model slows parsing, so it is kept only for a significant gain."""
    lists = held_out.lists
    trainable = held_out.jackknifed & lists.totals(lists.right, np.logical_or)
    if (trainable & ~lists.wins(scores)).sum() < _FEWEST_MISTAKES:
        return rescorer, lists, scores
    from hvparse.semantic.rescore.hidden import doubtful_lists, train_hidden  # Slow to compile.

    found = []
    done = 0
    for sentences, parses in held_out.batches:
        for own, nbest in doubtful_lists(held_out.inventory, sentences, parses):
            found.append((slice(done + own.start, done + own.stop), nbest))
        done += len(parses.probabilities)
    richer = lists._replace(features=lists.features.copy())
    expert, richer.features[:, HIDDEN] = train_hidden(
        found, lists.right, np.repeat(trainable, lists.sizes), scores, seed
    )
    rescored = _cross_validated(richer)
    gain = _soft_exact_match(lists, rescored) - _soft_exact_match(lists, scores)
    if gain.mean() <= _SIGNIFICANT * _standard_error(gain):
        return rescorer, lists, scores
    return dataclasses.replace(rescorer, hidden=expert), richer, rescored


def _calibrator(weights: Floats, held_out: HeldOutLists) -> Calibrator:
    lists = held_out.lists
    starts = starts_of(lists.sizes)
    probabilities = rerank(lists.features, weights, starts, np.exp(lists.features[:, FIRST_STAGE]))
    novelties = novelties_of(lists.features, probabilities, starts, starts_of(held_out.lengths))
    first_with_meaning = held_out.first_with_meaning + np.repeat(starts[:-1], lists.sizes)
    by_meaning = np.bincount(first_with_meaning, probabilities, len(probabilities))
    best = lists.totals(by_meaning, np.maximum)
    return fit_calibrator(best, novelties, held_out.completeness, lists.wins(by_meaning))

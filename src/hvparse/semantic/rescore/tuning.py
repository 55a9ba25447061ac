"""Choosing and fitting a judge on held-out readings."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from hvparse.lattice.corpus import starts_of
from hvparse.ml.listwise import Lists, cross_fitted_scores, fit_listwise
from hvparse.runtime.kernel import Floats
from hvparse.runtime.progress import Progress
from hvparse.semantic.rescore.held_out import HeldOutLists
from hvparse.semantic.rescore.rescorer import (
    COLUMNS,
    FIRST_STAGE,
    HIDDEN,
    Rescorer,
    log_odds,
    weigh,
)

# What the columns weigh on most corpora, and by how much one corpus may differ.
USUAL_WEIGHTS = np.array(
    [0.07, 0.1, 0.03, 0, 0.3, 0.08, 0.3, 0.15, 0.2, 0, -0.1, -0.1, 0, 0.6, 0, 0]
)
_SPREAD = np.array(
    [0.05, 0.1, 0.05, 0.1, 0.15, 0.15, 0.15, 0.2, 0.2, 0.2, 0.2, 0.1, 0.1, 0.2, 0.2, 0.4]
)
FEWEST_LISTS, _MANY_LISTS = 50, 400
_FEWEST_MISTAKES = 100
# The hidden-variable model slows parsing, so its gain must be this many standard errors.
_CLEAR = 2.0
# In-scope text is doubted, or refused, only beyond these shares of held-out text.
_UNDOUBTED, _KEPT = 0.95, 0.997


def tune(
    rescorer: Rescorer, fold_lists: Sequence[Sequence[HeldOutLists]], seed: int, progress: Progress
) -> Rescorer:
    """`hearings` holds each fold's, for each first stage that was tried; the CRF alone is first."""
    options = [HeldOutLists.joined(own) for own in fold_lists]
    if not options or len(options[0].lengths) < FEWEST_LISTS:
        progress.note("Too few examples to hold any out, so confidences are a rough guide.")
        return rescorer
    scores = [cross_fitted_scores(o.lists, USUAL_WEIGHTS, _SPREAD) for o in options]
    merits = [_merit(option.lists, own).mean() for option, own in zip(options, scores, strict=True)]
    held_out_lists, reranked = options[np.argmax(merits)], scores[np.argmax(merits)]
    rescorer = dataclasses.replace(rescorer, hvs_share=held_out_lists.hvs_share)
    rescorer, lists, reranked = _try_hidden_values(rescorer, held_out_lists, reranked, seed)

    first_stage = lists.evidence[:, FIRST_STAGE]
    gain = _merit(lists, reranked) - _merit(lists, first_stage * _sharpness(lists))
    # It gains on most corpora, so a handful of lists must show a clear loss to turn it off.
    gains = gain.mean() > -_CLEAR * _error(gain) * (len(gain) < _MANY_LISTS)
    weights = fit_listwise(lists, USUAL_WEIGHTS, _SPREAD) if gains else np.eye(COLUMNS)[FIRST_STAGE]
    before, after = (100 * lists.wins(own).mean() for own in (first_stage, reranked))
    progress.note(
        f"Exact match on {len(lists.sizes):,} held-out examples: {before:.1f} from the CRF"
        f"{' mixed with the HVS model' if rescorer.hvs_share else ''}, and {after:.1f} reranked. "
        f"The reranker is {'on' if gains else 'off'}"
        f"{', with hidden values' if gains and rescorer.hidden else ''}."
    )
    rescorer = dataclasses.replace(
        rescorer, weights=weights, hidden=rescorer.hidden if gains else None
    )
    return _calibrated(rescorer, held_out_lists._replace(lists=lists))


def _merit(lists: Lists, scores: Floats) -> Floats:
    """[list]: wins alone are too coarse to tell close models apart, so chances count as well."""
    return np.asarray(lists.wins(scores) + np.sqrt(lists.chances(scores))) / 2


def _error(gains: Floats) -> float:
    return float(gains.std() / np.sqrt(len(gains)))


def _sharpness(lists: Lists) -> float:
    alone = lists._replace(evidence=lists.evidence[:, [FIRST_STAGE]])
    return float(fit_listwise(alone, np.ones(1), np.ones(1))[0])


def _try_hidden_values(
    rescorer: Rescorer, held_out_lists: HeldOutLists, scores: Floats, seed: int
) -> tuple[Rescorer, Lists, Floats]:
    lists = held_out_lists.lists
    teaching = held_out_lists.jackknifed & lists.totals(lists.right, np.logical_or)
    if (teaching & ~lists.wins(scores)).sum() < _FEWEST_MISTAKES:
        return rescorer, lists, scores  # Too few mistakes to learn thousands of weights from.
    from hvparse.semantic.rescore.hidden import doubtful_lists, train_hidden  # Slow to compile.

    found, done = [], 0
    for sentences, parses in held_out_lists.batches:
        for own, nbest in doubtful_lists(held_out_lists.inventory, sentences, parses):
            found.append((slice(done + own.start, done + own.stop), nbest))
        done += len(parses.probabilities)
    richer = lists._replace(evidence=lists.evidence.copy())
    teaches = np.repeat(teaching, lists.sizes)
    expert, richer.evidence[:, HIDDEN] = train_hidden(found, lists.right, teaches, scores, seed)
    rescored = cross_fitted_scores(richer, USUAL_WEIGHTS, _SPREAD)
    gain = _merit(lists, rescored) - _merit(lists, scores)
    if gain.mean() <= _CLEAR * _error(gain):
        return rescorer, lists, scores
    return dataclasses.replace(rescorer, hidden=expert), richer, rescored


def _calibrated(rescorer: Rescorer, held_out_lists: HeldOutLists) -> Rescorer:
    lists = held_out_lists.lists
    starts, word_starts = starts_of(lists.sizes), starts_of(held_out_lists.lengths)
    probabilities = np.exp(lists.evidence[:, FIRST_STAGE])
    shares, novelties = weigh(lists.evidence, rescorer.weights, starts, probabilities, word_starts)
    merged = np.bincount(
        held_out_lists.twins + np.repeat(starts[:-1], lists.sizes), shares, len(shares)
    )
    odds = [log_odds(share) for share in lists.totals(merged, np.maximum)]
    right = lists.wins(merged)

    usual = novelties[held_out_lists.in_scope] if held_out_lists.in_scope.any() else np.zeros(1)
    doubted = max(rescorer.doubted_novelty, float(np.quantile(usual, _UNDOUBTED)))
    limit = max(
        doubted + 2, rescorer.novelty_limit, float(np.quantile(usual, _KEPT, method="higher"))
    )
    # Logistic regression is a choice between a candidate with the evidence and one with none.
    evidence = np.zeros((len(odds), 2, 3))
    evidence[:, 0] = np.column_stack([odds, novelties, np.ones(len(odds))])
    pairs = Lists(
        np.full(len(odds), 2), evidence.reshape(-1, 3), np.column_stack([right, ~right]).ravel()
    )
    fitted = fit_listwise(
        pairs.only(novelties < doubted), np.array(rescorer.calibration), np.array([0.3, 0.2, 0.7])
    )
    by_odds, by_novelty, bias = fitted.tolist()
    calibration = max(by_odds, 0.1), by_novelty, bias
    return dataclasses.replace(
        rescorer,
        calibration=calibration,
        doubted_novelty=round(doubted, 3),
        novelty_limit=round(limit, 3),
    )

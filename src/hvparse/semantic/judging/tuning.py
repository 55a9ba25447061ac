"""Choosing and fitting a judge on held-out readings."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from hvparse.lattice.corpus import starts_of
from hvparse.semantic.judging.choice import Lists, cross_fitted_scores, fit_choice
from hvparse.semantic.judging.hearing import Hearing
from hvparse.semantic.judging.judge import COLUMNS, FIRST_STAGE, HIDDEN, Judge, log_odds, weigh
from hvparse.work.kernel import Floats
from hvparse.work.progress import Progress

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
    judge: Judge, hearings: Sequence[Sequence[Hearing]], seed: int, progress: Progress
) -> Judge:
    """`hearings` holds each fold's, for each first stage that was tried; the CRF alone is first."""
    options = [Hearing.joined(own) for own in hearings]
    if not options or len(options[0].lengths) < FEWEST_LISTS:
        progress.note("Too few examples to hold any out, so confidences are a rough guide.")
        return judge
    scores = [cross_fitted_scores(o.lists, USUAL_WEIGHTS, _SPREAD) for o in options]
    merits = [_merit(option.lists, own).mean() for option, own in zip(options, scores, strict=True)]
    hearing, reranked = options[np.argmax(merits)], scores[np.argmax(merits)]
    judge = dataclasses.replace(judge, hvs_share=hearing.hvs_share)
    judge, lists, reranked = _try_hidden_values(judge, hearing, reranked, seed)

    first_stage = lists.evidence[:, FIRST_STAGE]
    gain = _merit(lists, reranked) - _merit(lists, first_stage * _sharpness(lists))
    # It gains on most corpora, so a handful of lists must show a clear loss to turn it off.
    gains = gain.mean() > -_CLEAR * _error(gain) * (len(gain) < _MANY_LISTS)
    weights = fit_choice(lists, USUAL_WEIGHTS, _SPREAD) if gains else np.eye(COLUMNS)[FIRST_STAGE]
    before, after = (100 * lists.wins(own).mean() for own in (first_stage, reranked))
    progress.note(
        f"Exact match on {len(lists.sizes):,} held-out examples: {before:.1f} from the CRF"
        f"{' mixed with the HVS model' if judge.hvs_share else ''}, and {after:.1f} reranked. "
        f"The reranker is {'on' if gains else 'off'}"
        f"{', with hidden values' if gains and judge.hidden else ''}."
    )
    judge = dataclasses.replace(judge, weights=weights, hidden=judge.hidden if gains else None)
    return _calibrated(judge, hearing._replace(lists=lists))


def _merit(lists: Lists, scores: Floats) -> Floats:
    """[list]: wins alone are too coarse to tell close models apart, so chances count as well."""
    return np.asarray(lists.wins(scores) + np.sqrt(lists.chances(scores))) / 2


def _error(gains: Floats) -> float:
    return float(gains.std() / np.sqrt(len(gains)))


def _sharpness(lists: Lists) -> float:
    alone = lists._replace(evidence=lists.evidence[:, [FIRST_STAGE]])
    return float(fit_choice(alone, np.ones(1), np.ones(1))[0])


def _try_hidden_values(
    judge: Judge, hearing: Hearing, scores: Floats, seed: int
) -> tuple[Judge, Lists, Floats]:
    lists = hearing.lists
    teaching = hearing.jackknifed & lists.totals(lists.right, np.logical_or)
    if (teaching & ~lists.wins(scores)).sum() < _FEWEST_MISTAKES:
        return judge, lists, scores  # Too few mistakes to learn thousands of weights from.
    from hvparse.semantic.judging.hidden import doubtful_lists, train_hidden  # Slow to compile.

    found, done = [], 0
    for sentences, readings in hearing.batches:
        for own, nbest in doubtful_lists(hearing.inventory, sentences, readings):
            found.append((slice(done + own.start, done + own.stop), nbest))
        done += len(readings.probabilities)
    richer = lists._replace(evidence=lists.evidence.copy())
    teaches = np.repeat(teaching, lists.sizes)
    expert, richer.evidence[:, HIDDEN] = train_hidden(found, lists.right, teaches, scores, seed)
    rescored = cross_fitted_scores(richer, USUAL_WEIGHTS, _SPREAD)
    gain = _merit(lists, rescored) - _merit(lists, scores)
    if gain.mean() <= _CLEAR * _error(gain):
        return judge, lists, scores
    return dataclasses.replace(judge, hidden=expert), richer, rescored


def _calibrated(judge: Judge, hearing: Hearing) -> Judge:
    lists = hearing.lists
    starts, word_starts = starts_of(lists.sizes), starts_of(hearing.lengths)
    probabilities = np.exp(lists.evidence[:, FIRST_STAGE])
    shares, novelties = weigh(lists.evidence, judge.weights, starts, probabilities, word_starts)
    merged = np.bincount(hearing.twins + np.repeat(starts[:-1], lists.sizes), shares, len(shares))
    odds = [log_odds(share) for share in lists.totals(merged, np.maximum)]
    right = lists.wins(merged)

    usual = novelties[hearing.in_scope] if hearing.in_scope.any() else np.zeros(1)
    doubted = max(judge.doubted_novelty, float(np.quantile(usual, _UNDOUBTED)))
    limit = max(doubted + 2, judge.novelty_limit, float(np.quantile(usual, _KEPT, method="higher")))
    # Logistic regression is a choice between a candidate with the evidence and one with none.
    evidence = np.zeros((len(odds), 2, 3))
    evidence[:, 0] = np.column_stack([odds, novelties, np.ones(len(odds))])
    pairs = Lists(
        np.full(len(odds), 2), evidence.reshape(-1, 3), np.column_stack([right, ~right]).ravel()
    )
    fitted = fit_choice(
        pairs.only(novelties < doubted), np.array(judge.calibration), np.array([0.3, 0.2, 0.7])
    )
    by_odds, by_novelty, bias = fitted.tolist()
    calibration = max(by_odds, 0.1), by_novelty, bias
    return dataclasses.replace(
        judge,
        calibration=calibration,
        doubted_novelty=round(doubted, 3),
        novelty_limit=round(limit, 3),
    )

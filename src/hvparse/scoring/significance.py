"""Paired tests of whether two systems differ, from their counts on each sentence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hvparse.runtime.kernel import Flags, Floats, Ints, kernel

_BLOCK = 8  # Sentences whose swaps one random byte decides.
_TRIALS_AT_ONCE = 1 << 13
_TIE = 1e-12  # Equal ratios can differ in their last bits.


@dataclass(frozen=True)
class Ratio:
    """A corpus score as sum(numerators) / sum(denominators), with one of each for a sentence.

    F is the ratio of twice the matches to the gold and test counts together.
    """

    numerators: Ints
    denominators: Ints

    @classmethod
    def share(cls, right: Sequence[bool] | Flags) -> "Ratio":
        """The share of sentences that are right."""
        return cls(np.array(right, dtype=np.int64), np.ones(len(right), dtype=np.int64))

    @property
    def percent(self) -> float:
        return 100 * float(_divide(self.numerators.sum(), self.denominators.sum()))

    def by_sentence(self) -> Floats:
        """A sentence with nothing to find and nothing found counts as right."""
        empty = (self.denominators == 0) & (self.numerators == 0)
        return np.where(empty, 1.0, _divide(self.numerators, self.denominators))


@dataclass(frozen=True)
class SignTest:
    first_wins: int
    second_wins: int
    p_value: float


def sign_test(first: Ratio, second: Ratio) -> SignTest:
    """The exact two-sided test on how many sentences each system wins. Ties count for neither."""
    gaps = first.by_sentence() - second.by_sentence()
    wins = int((gaps > _TIE).sum())
    losses = int((gaps < -_TIE).sum())
    ways = 1  # The binomial coefficient C(wins + losses, count).
    tail = 0
    for count in range(min(wins, losses) + 1):
        tail += ways
        ways = ways * (wins + losses - count) // (count + 1)
    return SignTest(wins, losses, min(1.0, 2 * tail / 2 ** (wins + losses)))


def shuffling_test(first: Ratio, second: Ratio, trials: int = 1_000_000, seed: int = 0) -> float:
    """The two-sided p-value of stratified shuffling, or approximate randomisation (Yeh, 2000).

    A trial swaps each sentence's two results with probability 1/2 and recomputes both scores.
    """
    ours = np.stack([first.numerators, first.denominators], axis=1).astype(np.int64)
    theirs = np.stack([second.numerators, second.denominators], axis=1).astype(np.int64)
    our_total = ours.sum(axis=0)
    their_total = theirs.sum(axis=0)

    def gap(moved: Ints) -> Floats:
        return np.abs(_divide(*(our_total + moved).T) - _divide(*(their_total - moved).T))

    observed = gap(np.zeros(2, dtype=np.int64))
    tables = _swap_tables(theirs - ours)
    random = np.random.default_rng(seed)
    extreme = 0
    for done in range(0, trials, _TRIALS_AT_ONCE):
        count = min(_TRIALS_AT_ONCE, trials - done)
        swaps = random.bit_generator.random_raw((len(tables), math.ceil(count / 8))).view(np.uint8)
        moved = _move_counts(tables, swaps)[:count]
        extreme += int((gap(moved) >= observed - _TIE).sum())
    return (extreme + 1) / (trials + 1)


def _swap_tables(differences: Ints) -> Ints:
    """[block, byte, 2]: the counts that move when a block swaps the sentences that a byte marks."""
    differing = differences[differences.any(axis=1)]
    blocks = np.zeros((math.ceil(len(differing) / _BLOCK), _BLOCK, 2), dtype=np.int64)
    blocks.reshape(-1, 2)[: len(differing)] = differing
    swaps = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1)
    return swaps @ blocks


@kernel
def _move_counts(tables: Ints, swaps: Ints) -> Ints:
    """[trial, 2], from a random byte for each [block, trial]."""
    moved = np.zeros((swaps.shape[1], 2), dtype=np.int64)
    for block in range(len(tables)):
        table = tables[block]
        choices = swaps[block]
        for trial in range(len(choices)):
            moved[trial, 0] += table[choices[trial], 0]
            moved[trial, 1] += table[choices[trial], 1]
    return moved


def _divide(numerators: Ints | np.integer, denominators: Ints | np.integer) -> Floats:
    return np.asarray(numerators / np.maximum(denominators, 1))

"""What the HVS parser does after decoding: it penalises repeated slots, and refuses novel texts."""

from collections.abc import Sequence

import numpy as np

from hvparse.lattice.parses import BRACKET_STACK, Parses
from hvparse.runtime.kernel import Floats, Ints, kernel
from hvparse.text.tokens import Span

_LOWEST_LIMIT = 0.5
_IN_SCOPE_KEPT = 0.995


def novelty_limit(words: Ints, sentences: Ints) -> float:
    """A share of new words that almost no in-scope text exceeds, each held out in its turn.

    Both arrays are [word]: its number in the lexicon, and its sentence's.
    """
    one_sentence = np.zeros(words.max() + 1, np.int64)
    one_sentence[words] = sentences
    is_alone = np.bincount(words, sentences != one_sentence[words]) == 0
    shares = np.bincount(sentences, is_alone[words]) / np.bincount(sentences)
    return max(_LOWEST_LIMIT, float(np.quantile(shares, _IN_SCOPE_KEPT, method="higher")))


def novelty(new: Sequence[bool], open_values: Sequence[Span]) -> float:
    """The share of new words. Beside a known word, those inside an open slot's value are normal."""
    excused = 0 if all(new) else sum(sum(new[start:end]) for start, end in open_values)
    return (sum(new) - excused) / (len(new) - excused)


@kernel
def charge_repeats(parses: Parses, depths: Ints, roles: Ints, weights: Floats) -> Floats:
    """[parse]: its probability, times `weights` [stack] for each slot that it repeats.

    A stack forgets its siblings, so the lattice cannot do this. Stacks with equal `roles` fill the
    same slot.
    """
    probabilities = parses.probabilities.copy()
    stacks = parses.brackets[:, BRACKET_STACK]
    for sentence in range(len(parses.starts) - 1):
        own = range(parses.starts[sentence], parses.starts[sentence + 1])
        charged = left = 0.0
        for parse in own:
            first = parses.bracket_starts[parse]
            for later in range(first, parses.bracket_starts[parse + 1]):
                for earlier in range(later - 1, first - 1, -1):
                    if depths[stacks[earlier]] < depths[stacks[later]]:  # Another's parent.
                        break
                    if roles[stacks[earlier]] == roles[stacks[later]]:
                        probabilities[parse] *= weights[stacks[later]]
                        break
            charged += parses.probabilities[parse] - probabilities[parse]
            left += probabilities[parse]
        for parse in own:
            probabilities[parse] /= max(1 - charged, left, 1e-300)
    return probabilities

"""Sum-product belief propagation (Pearl 1988) over all a list's dependency trees at once.

An item is a word with some of its modifiers summed out; its message has an entry for each of the
word's hidden values. The first items are bare words. Each step makes one more: it keeps one
item's word, and absorbs another item through a factor. Candidates share their steps.

    message[new, x] = message[kept, x] * sum over y of potential[x, y] * message[absorbed, y]
"""

import numpy as np

from hvparse.runtime.kernel import Floats, Ints, kernel

KEPT, ABSORBED, FACTOR = range(3)
_FLOOR = -200.0  # Potentials stay positive, so that no message can vanish.


@kernel
def exponentiate(potentials: Floats, shapes: Ints) -> Floats:
    """Turn log-potentials [factor, kept value, absorbed value] into potentials of at most 1.

    shapes: [factor, 2], the values in use. Returns [factor], the logarithm that was taken out.
    """
    scales = np.empty(len(shapes))
    for factor in range(len(shapes)):
        top = -np.inf
        for kept in range(shapes[factor, 0]):
            for absorbed in range(shapes[factor, 1]):
                top = max(top, potentials[factor, kept, absorbed])
        for kept in range(shapes[factor, 0]):
            for absorbed in range(shapes[factor, 1]):
                below = max(potentials[factor, kept, absorbed] - top, _FLOOR)
                potentials[factor, kept, absorbed] = np.exp(below)
        scales[factor] = top
    return scales


@kernel
def inside(
    steps: Ints, word_count: int, shapes: Ints, potentials: Floats, scales: Floats
) -> tuple[Floats, Floats]:
    """steps: [step, 3]. Returns messages [item, value] and the log of their scales [item].

    A step's message sums to 1, so its scale is the sum over all the hidden values below it.
    """
    messages = np.ones((word_count + len(steps), potentials.shape[1]))
    log_sums = np.zeros(len(messages))
    for step in range(len(steps)):
        kept = steps[step, KEPT]
        absorbed = steps[step, ABSORBED]
        factor = steps[step, FACTOR]
        item = word_count + step
        total = 0.0
        for value in range(shapes[factor, 0]):
            incoming = 0.0
            for other in range(shapes[factor, 1]):
                incoming += potentials[factor, value, other] * messages[absorbed, other]
            messages[item, value] = messages[kept, value] * incoming
            total += messages[item, value]
        for value in range(shapes[factor, 0]):
            messages[item, value] /= total
        log_sums[item] = log_sums[kept] + log_sums[absorbed] + scales[factor] + np.log(total)
    return messages, log_sums


@kernel
def outside(
    steps: Ints, shapes: Ints, potentials: Floats, messages: Floats, beliefs: Floats
) -> Floats:
    """Pass `beliefs` [item, value] down, in place, from the items that have been given some.

    Given 1 at a candidate's last item, each word ends with its posterior. Returns the same for
    each factor's pairs of values, shaped as `potentials`. Both are linear in what is given.
    """
    pairs = np.zeros(potentials.shape)
    word_count = len(messages) - len(steps)
    for step in range(len(steps) - 1, -1, -1):
        kept = steps[step, KEPT]
        absorbed = steps[step, ABSORBED]
        factor = steps[step, FACTOR]
        for value in range(shapes[factor, 0]):
            belief = beliefs[word_count + step, value]
            beliefs[kept, value] += belief
            incoming = 0.0
            for other in range(shapes[factor, 1]):
                incoming += potentials[factor, value, other] * messages[absorbed, other]
            belief /= incoming
            for other in range(shapes[factor, 1]):
                share = belief * potentials[factor, value, other] * messages[absorbed, other]
                beliefs[absorbed, other] += share
                pairs[factor, value, other] += share
    return pairs

"""A stack forgets its siblings, so the HVS parser charges for a repeated slot afterwards."""

from hvparse.lattice.readings import BRACKET_STACK, Readings
from hvparse.work.kernel import Floats, Ints, kernel


@kernel
def charge_repeats(readings: Readings, depths: Ints, roles: Ints, weights: Floats) -> Floats:
    """[reading]: its new probability. Stacks with equal `roles` fill the same slot."""
    shares, stacks = readings.probabilities.copy(), readings.brackets[:, BRACKET_STACK]
    for sentence in range(len(readings.starts) - 1):
        own = range(readings.starts[sentence], readings.starts[sentence + 1])
        charged = left = 0.0
        for reading in own:
            first = readings.bracket_starts[reading]
            for later in range(first, readings.bracket_starts[reading + 1]):
                for earlier in range(later - 1, first - 1, -1):
                    if depths[stacks[earlier]] < depths[stacks[later]]:  # Another's parent.
                        break
                    if roles[stacks[earlier]] == roles[stacks[later]]:
                        shares[reading] *= weights[stacks[later]]
                        break
            charged += readings.probabilities[reading] - shares[reading]
            left += shares[reading]
        for reading in own:
            shares[reading] /= max(1 - charged, left, 1e-300)
    return shares

"""A stack forgets its siblings, so the HVS parser charges for a repeated slot afterwards."""

from hvparse.lattice.parses import BRACKET_STACK, Parses
from hvparse.runtime.kernel import Floats, Ints, kernel


@kernel
def charge_repeats(parses: Parses, depths: Ints, roles: Ints, weights: Floats) -> Floats:
    """[reading]: its new probability. Stacks with equal `roles` fill the same slot."""
    shares, stacks = parses.probabilities.copy(), parses.brackets[:, BRACKET_STACK]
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
                        shares[parse] *= weights[stacks[later]]
                        break
            charged += parses.probabilities[parse] - shares[parse]
            left += shares[parse]
        for parse in own:
            shares[parse] /= max(1 - charged, left, 1e-300)
    return shares

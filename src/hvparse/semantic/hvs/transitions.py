"""The HVS model's transitions: P(how many to pop | stack) and P(what to push | stack)."""

from collections.abc import Sequence

import numpy as np

from hvparse.runtime.kernel import Floats, Ints
from hvparse.semantic.data.symbols import Inventory
from hvparse.semantic.hvs.interpolation import Contexts, Distribution, sum_by


class Decisions:
    """A state's weight is the product of the decisions that it takes.

    `conditions` and `outcomes` list every decision that the lattice allows; `uses` rows are
    (state, decision).
    """

    def __init__(
        self, keys: Sequence[Ints], conditions: Ints, outcomes: Ints, uses: Ints, state_count: int
    ) -> None:
        self.distribution = Distribution(
            Contexts(keys), conditions, outcomes, int(outcomes.max()) + 1
        )
        self._conditions = conditions
        self._state_count = state_count
        self._states, self._decisions = uses.T

    def tally(self, state_counts: Floats) -> Floats:
        counts = sum_by(self._decisions, state_counts[self._states], len(self._conditions))
        return self.distribution.tally(counts)

    def weights(self, tally: Floats, smoothing: Floats | float) -> Floats:
        """[state]. What smoothing gives to moves that a stack cannot make goes to those it can."""
        probabilities = self.distribution.probabilities(
            self.distribution.estimate(tally, smoothing)
        )
        totals = np.bincount(self._conditions, probabilities)[self._conditions]
        probabilities = np.divide(
            probabilities, totals, out=np.zeros_like(probabilities), where=totals > 0
        )
        weights = np.ones(self._state_count)
        np.multiply.at(weights, self._states, probabilities[self._decisions])
        return weights


def pop_decisions(inventory: Inventory) -> Decisions:
    """One decision a state: a number to pop, or the end of the sentence."""
    stacks = inventory.stacks
    states = np.arange(stacks.state_count)
    return Decisions(
        inventory.backoff_keys(),
        stacks.stack_of_state,
        stacks.moved_by_state + 1,
        np.stack([states, states], axis=1),
        stacks.state_count,
    )


def push_decisions(inventory: Inventory, *, one_push: bool) -> Decisions:
    """Concepts are pushed one by one until a decision to stop, which `one_push` makes needless.

    Stopping at once is the paper's push of a DUMMY leaf. It is far likelier on a stack that has
    survived a pop than on one just pushed, so those are two conditions.
    """
    stacks = inventory.stacks
    size = len(inventory.stacks)
    # Decision s pushes stack s on a survivor, and size + s on a fresh stack; then come the stops.
    below = stacks.parents
    every = np.arange(size)
    conditions = np.concatenate([below, below + size, every, every + size])
    outcomes = np.concatenate([inventory.symbol_of_stack + 1] * 2 + [np.zeros(2 * size, np.int64)])
    uses = []
    for stack, path in enumerate(stacks.paths):
        for kept in range(len(path)):
            decisions = [new + size * (order > 0) for order, new in enumerate(path[kept + 1 :])]
            if not (decisions and one_push):
                decisions.append(2 * size + stack + size * bool(decisions))
            uses += [(stacks.state(stack, kept), decision) for decision in decisions]
    table = np.array(uses)
    used, table[:, 1] = np.unique(table[:, 1], return_inverse=True)
    keys = [np.repeat([0, 1], size), *(np.tile(key, 2) for key in inventory.backoff_keys())]
    return Decisions(keys, conditions[used], outcomes[used], table, stacks.state_count)

"""A tree of stacks, and the states that number the moves between them."""

import functools
from collections.abc import Sequence

import numpy as np

from hvparse.runtime.kernel import Ints

EMPTY = 0


class Stacks:
    """Stack 0 is the empty one; every other is an earlier stack with one concept pushed.

    A state is a stack and a depth that is kept, from 0 up to the stack's own. It names both the
    push that builds the stack on that prefix and the pop that cuts it back to that prefix. Each
    stack has one more state, for the pop that ends the sentence.
    """

    def __init__(self, parents: Sequence[int]) -> None:
        """`parents[0]` is ignored."""
        self.paths: list[tuple[int, ...]] = [(EMPTY,)]
        """The prefixes of each stack, by depth, from the empty one to itself."""
        for stack, parent in enumerate(parents[1:], start=1):
            if not 0 <= parent < stack:
                raise ValueError("a stack must follow its parent")
            self.paths.append((*self.paths[parent], stack))
        self.parents: Ints = np.array([EMPTY, *parents[1:]], dtype=np.int64)
        self.depths: Ints = np.array([len(path) - 1 for path in self.paths], dtype=np.int64)
        self.first_states: Ints = np.concatenate([[0], np.cumsum(self.depths + 2)])
        self.state_count = int(self.first_states[-1])

    def __len__(self) -> int:
        return len(self.paths)

    @functools.cached_property
    def stack_of_state(self) -> Ints:
        return np.repeat(np.arange(len(self)), self.depths + 2)

    @functools.cached_property
    def kept_of_state(self) -> Ints:
        return np.arange(self.state_count) - self.first_states[self.stack_of_state]

    @functools.cached_property
    def moved_by_state(self) -> Ints:
        """How many concepts each state pushes or pops; -1 for the end of the sentence."""
        return self.depths[self.stack_of_state] - self.kept_of_state

    @functools.cached_property
    def column_of_state(self) -> Ints:
        """Emissions by stack have two columns each: for its later words, then for its first."""
        return 2 * self.stack_of_state + (self.moved_by_state > 0)

    def state(self, stack: int, kept: int) -> int:
        return int(self.first_states[stack]) + kept

    def final_state(self, stack: int) -> int:
        return int(self.first_states[stack + 1]) - 1

"""The CRF's transition scores: what a push or a pop scores, whatever the words are.

A move's score is the sum of the weights of its features: the concepts that it opens or closes,
under their parents and grandparents. Rare stacks thus share the weights of common ones.
"""

from collections.abc import Hashable, Iterator

import numpy as np

from hvparse.lattice.corpus import starts_of
from hvparse.ml.optimisers import adagrad_step
from hvparse.runtime.kernel import Floats, Ints, kernel, unsigned
from hvparse.semantic.data.symbols import Inventory

_RATE = 0.1
_INITIAL_SQUARE = 0.1
_RARE = 2  # Stacks seen this seldom, or never, have no weights of their own.


class TransitionFeatures:
    """The features of each move: of every state's push, and then of every state's pop."""

    def __init__(self, inventory: Inventory, counts: Ints) -> None:
        """`counts` [stack] says how often training had each."""
        self._tops = inventory.tops
        self._is_common = (counts > _RARE).tolist()
        numbers: dict[Hashable, int] = {}
        rows = [
            [numbers.setdefault(feature, len(numbers)) for feature in describe(path, kept)]
            for describe in (self._push, self._pop)
            for path in inventory.stacks.paths
            for kept in range(len(path) + 1)
        ]
        self.starts = starts_of([len(row) for row in rows])
        self.features = np.array([feature for row in rows for feature in row], np.uint32)
        self.count = len(numbers)

    def _push(self, path: tuple[int, ...], kept: int) -> Iterator[Hashable]:
        tops = self._tops
        opens = kept + 1 < len(path)
        yield "top", opens, tops[path[-1]]
        yield "top", opens, self._identity(path[-1])
        for depth in range(kept + 1, len(path)):
            stack = path[depth]
            parent = tops[path[depth - 1]]
            grandparent = tops[path[max(depth - 2, 0)]]
            opens_with_parent = depth > kept + 1
            yield "pushes", parent, tops[stack]
            yield "pushes", parent, tops[stack].label, opens_with_parent
            yield "pushes", grandparent, parent, tops[stack].label, None
            yield "pushes", self._identity(stack)

    def _pop(self, path: tuple[int, ...], kept: int) -> Iterator[Hashable]:
        tops = self._tops
        is_final = kept == len(path)
        popped = -1 if is_final else len(path) - kept
        yield "pops", tops[path[-1]].label, popped
        yield "pops", self._identity(path[-1]), popped
        for depth in range(1 if is_final else max(kept, 1), len(path) - 1):
            closes = is_final or depth > kept
            yield "closes", tops[path[depth]], tops[path[depth + 1]].label, closes

    def _identity(self, stack: int) -> int:
        return stack if self._is_common[stack] else -1


class TransitionLearner:
    """AdaGrad. `scores` and their gradients are [2, state]."""

    def __init__(self, features: TransitionFeatures) -> None:
        self._features = features
        self._weights = np.zeros(features.count, np.float32)
        self._squares = np.full(features.count, _INITIAL_SQUARE, np.float32)
        self.scores = np.zeros((2, (len(features.starts) - 1) // 2), np.float32)

    def step(self, gradients: Floats, rate_scale: float) -> None:
        _update(
            self._features.starts,
            self._features.features,
            self._weights,
            self._squares,
            self.scores.ravel(),
            gradients.ravel(),
            _RATE * rate_scale,
        )


@kernel
def _update(
    starts: Ints,
    features: Ints,
    weights: Floats,
    squares: Floats,
    scores: Floats,
    gradients: Floats,
    rate: float,
) -> None:
    """Update the `weights` [feature] from the `gradients` [move], and then the `scores` [move]."""
    of_weights = np.zeros(len(weights), np.float32)
    for move in range(len(scores)):
        if gradients[move]:
            for use in range(starts[move], starts[move + 1]):
                of_weights[features[use]] += gradients[move]
    for feature in range(len(weights)):
        adagrad_step(weights, squares, unsigned(feature), of_weights[feature], rate)
    for move in range(len(scores)):
        total = np.float32(0)
        for use in range(unsigned(starts[move]), unsigned(starts[move + 1])):
            total += weights[features[use]]
        scores[move] = total

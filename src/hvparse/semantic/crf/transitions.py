"""What pushes and pops score whatever the words are: sums of weights that states share."""

from collections.abc import Hashable, Iterator

import numpy as np

from hvparse.lattice.corpus import starts_of
from hvparse.runtime.kernel import Floats, Ints, kernel, unsigned
from hvparse.semantic.data.symbols import Inventory

_RATE = 0.1
_RARE = 2  # Stacks seen this seldom, or never, have no weights of their own.


class TransitionFeatures:
    def __init__(self, inventory: Inventory, counts: Ints) -> None:
        """`counts` [stack] says how often training had each."""
        self._tops, self._common = inventory.tops, (counts > _RARE).tolist()
        paths, numbers = inventory.stacks.paths, dict[Hashable, int]()
        rows = [
            [numbers.setdefault(feature, len(numbers)) for feature in describe(path, kept)]
            for describe in (self._push, self._pop)
            for path in paths
            for kept in range(len(path) + 1)
        ]
        self.starts = starts_of([len(row) for row in rows])
        self.features = np.array([feature for row in rows for feature in row], np.uint32)
        self.count = len(numbers)

    def _push(self, path: tuple[int, ...], kept: int) -> Iterator[Hashable]:
        tops, top, fresh = self._tops, path[-1], kept + 1 < len(path)
        yield "rests", fresh, tops[top]
        yield "rests", fresh, top if self._common[top] else -1
        for depth in range(kept + 1, len(path)):
            above, stack, at_once = tops[path[depth - 1]], path[depth], depth > kept + 1
            label = tops[stack].label
            yield "pushes", above, tops[stack]
            yield "pushes", above, label, at_once
            yield "pushes", tops[path[max(depth - 2, 0)]], above, label, None
            yield "pushes", stack if self._common[stack] else -1

    def _pop(self, path: tuple[int, ...], kept: int) -> Iterator[Hashable]:
        tops, top, ends = self._tops, path[-1], kept == len(path)
        yield "pops", tops[top].label, -1 if ends else len(path) - kept
        yield "pops", top if self._common[top] else -1, -1 if ends else len(path) - kept
        for depth in range(1 if ends else max(kept, 1), len(path) - 1):
            yield "closes", tops[path[depth]], tops[path[depth + 1]].label, ends or depth > kept


class TransitionLearner:
    """AdaGrad. `scores` and their gradients are [2, state]."""

    def __init__(self, features: TransitionFeatures) -> None:
        self._features = features
        self._weights = np.zeros((2, features.count))
        self.scores = np.zeros((2, (len(features.starts) - 1) // 2), np.float32)

    def learn(self, gradients: Floats, rate_scale: float) -> None:
        features, flat = self._features, (self.scores.ravel(), gradients.ravel())
        _descend(features.starts, features.features, self._weights, *flat, _RATE * rate_scale)


@kernel
def _descend(
    starts: Ints, features: Ints, weights: Floats, scores: Floats, gradients: Floats, rate: float
) -> None:
    """`weights` is [(weight, sum of squared gradients), feature]."""
    own = np.zeros(weights.shape[1])
    for move in range(len(scores)):
        if gradients[move]:
            for use in range(starts[move], starts[move + 1]):
                own[features[use]] += gradients[move]
    for feature in range(len(own)):
        weights[1, feature] += own[feature] * own[feature]
        weights[0, feature] -= rate * own[feature] / np.sqrt(weights[1, feature] + 0.1)
    for move in range(len(scores)):
        total = 0.0
        for use in range(unsigned(starts[move]), unsigned(starts[move + 1])):
            total += weights[0, features[use]]
        scores[move] = total

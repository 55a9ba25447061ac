"""Precision, recall and F from counts on each sentence."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from hvparse.runtime.kernel import Ints
from hvparse.scoring.significance import Ratio


@dataclass(frozen=True)
class Matches:
    """For each sentence: how many items matched, and how many the gold and the test held."""

    matched: Ints
    gold: Ints
    test: Ints

    @classmethod
    def count(cls, pairs: Iterable[tuple[Iterable[Hashable], Iterable[Hashable]]]) -> "Matches":
        """Match each sentence's gold and test items as multisets."""
        bags = ((Counter(gold), Counter(test)) for gold, test in pairs)
        rows = [((gold & test).total(), gold.total(), test.total()) for gold, test in bags]
        return cls.of_rows(rows)

    @classmethod
    def of_rows(cls, rows: Sequence[tuple[int, int, int]]) -> "Matches":
        """From (matched, gold, test) for each sentence."""
        return cls(*np.array(rows, dtype=np.int64).reshape(-1, 3).T)

    @property
    def precision(self) -> Ratio:
        return Ratio(self.matched, self.test)

    @property
    def recall(self) -> Ratio:
        return Ratio(self.matched, self.gold)

    @property
    def f(self) -> Ratio:
        return Ratio(2 * self.matched, self.gold + self.test)

    @property
    def exact(self) -> Ratio:
        """The share of sentences with nothing missing and nothing extra."""
        return Ratio.share((self.matched == self.gold) & (self.matched == self.test))

    def measures(self, name: str) -> dict[str, Ratio]:
        return {
            f"{name}_precision": self.precision,
            f"{name}_recall": self.recall,
            f"{name}_f": self.f,
        }

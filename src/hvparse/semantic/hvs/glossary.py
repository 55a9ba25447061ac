"""The training words, and what `inspect` shows of each concept."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hvparse.runtime.kernel import Floats, Ints
from hvparse.semantic.data.symbols import BOTTOM, Symbol

_LEAST_SHARE = 1e-5


class Glossary(NamedTuple):
    words: list[str]
    """The training words, commonest first."""
    pairs: Ints
    """[pair, (symbol, word)], with each symbol's likeliest words first."""
    probabilities: Floats
    """[pair]: P(word | symbol)."""
    negatives: Ints
    """[pair, (symbol, word)]: the negative examples that training started from."""

    @classmethod
    def of_counts(
        cls, words: list[str], pairs: Ints, counts: Floats, negatives: Ints
    ) -> "Glossary":
        symbols = pairs[:, 0]
        probabilities = counts / np.maximum(np.bincount(symbols, counts)[symbols], 1e-300)
        order = np.lexsort((-probabilities, symbols))
        kept = order[probabilities[order] > _LEAST_SHARE]
        return cls(words, pairs[kept], probabilities[kept].astype(np.float16), negatives)

    def likeliest_words(
        self, symbols: Sequence[Symbol], count: int
    ) -> dict[str, list[tuple[str, float]]]:
        found: list[list[tuple[str, float]]] = [[] for _ in symbols]
        for (symbol, word), share in zip(
            self.pairs.tolist(), self.probabilities.tolist(), strict=True
        ):
            found[symbol].append((self.words[word], share))
        return {str(s): own[:count] for s, own in zip(symbols, found, strict=True) if s != BOTTOM}

    def negative_examples(self, symbols: Sequence[Symbol]) -> dict[str, list[str]]:
        found = defaultdict(list)
        for symbol, word in self.negatives.tolist():
            found[symbol].append(self.words[word])
        return {str(symbols[symbol]): words for symbol, words in found.items()}

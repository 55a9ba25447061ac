"""A parser's candidate trees for one sentence."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from hvparse.errors import InputError
from hvparse.runtime.kernel import Floats
from hvparse.trees.forest import END, Forest
from hvparse.trees.tree import Tree

# Reranking keeps a table of candidates by branches, so together these bound its memory.
MAX_CANDIDATES = 2000
MAX_BRANCHES = 50_000
"""A subtree that several candidates share counts once."""
MAX_LIST_WORDS = 5000


@dataclass(frozen=True, eq=False, slots=True)
class NBestList:
    """Trees over the same words; none if the parser failed. Build one with `of`."""

    trees: Forest
    scores: Floats | None  # [candidate]: log-probabilities in any base, or None for best first.
    origin: str  # Where the list came from, as a message starts.

    @classmethod
    def of(
        cls,
        trees: Iterable[Tree] | Forest,
        scores: Sequence[float] | Floats | None = None,
        origin: str = "the n-best list",
    ) -> "NBestList":
        """Failed parses are left out. A score of minus infinity ties with the lowest other."""
        forest = trees if isinstance(trees, Forest) else Forest.of(trees)
        for size, most, what in (
            (len(forest), MAX_CANDIDATES, "candidates"),
            (len(forest.links), MAX_BRANCHES, "distinct branches"),
            (forest.nodes[forest.roots, END].max(initial=0), MAX_LIST_WORDS, "words"),
        ):
            if size > most:
                cure = "keep fewer candidates, or split the sentence"
                raise InputError(f"{origin}: the list has over {most:,} {what}; {cure}")
        if scores is not None and len(scores) != len(forest):
            raise InputError(f"{origin}: {len(forest)} trees, {len(scores)} scores; give one each")
        parsed = np.flatnonzero(forest.sentence_keys)
        strays = parsed[forest.sentence_keys[parsed] != forest.sentence_keys[parsed[:1]]]
        if len(strays):
            raise InputError(
                f"{origin}: candidate {strays[0] + 1} has other words than the one before it; "
                "give each sentence a list of its own"
            )
        if len(parsed) < len(forest):
            forest = Forest.of(forest[position] for position in parsed.tolist())
        if scores is None:
            return cls(forest, None, origin)
        kept = np.array(scores, np.float64)[parsed]
        if not (kept < np.inf).all():
            raise InputError(f"{origin}: a score is NaN or infinite; give log-probabilities")
        return cls(forest, np.maximum(kept, min(kept[kept > -np.inf].tolist(), default=0)), origin)

    def __len__(self) -> int:
        return len(self.trees)

    @property
    def favourite(self) -> int:
        """The position of the parser's own choice."""
        return 0 if self.scores is None else int(self.scores.argmax())

"""The reranker's training examples, its view of the first stage, and its experts' interface."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from hvparse.errors import InputError
from hvparse.rerank.contexts import Contexts, find_contexts
from hvparse.runtime.kernel import Floats, Ints
from hvparse.scoring.matches import Matches
from hvparse.trees.forest import Forest
from hvparse.trees.heads import HeadRules
from hvparse.trees.nbest import NBestList

# In standard deviations. One hopeless candidate must not decide the first stage's weight.
_FARTHEST = 30.0


@dataclass(frozen=True, eq=False, slots=True)
class RankingExample:
    """A list, and how well each candidate matches the truth, by any measure that counts items."""

    nbest: NBestList
    matches: Matches  # With an entry for each candidate.
    gold: Forest | None = None  # The right tree. Without it, the best candidate stands in.

    def __post_init__(self) -> None:
        if len(self.matches.matched) != len(self.nbest):
            raise InputError(f"{self.nbest.origin}: give one count of matches for each candidate")
        if (
            self.gold
            and len(self.nbest)
            and len(self.gold.leaves()) != len(self.nbest.trees.leaves())
        ):
            raise InputError(f"{self.nbest.origin}: give a gold tree over the candidates' words")

    @property
    def errors(self) -> Floats:
        """[candidate]: how many more items it misses or invents than the best candidate."""
        errors = self.matches.gold + self.matches.test - 2.0 * self.matches.matched
        return np.asarray(errors - errors.min())


def matches_of(examples: Sequence[RankingExample], choices: Iterable[int | np.integer]) -> Matches:
    """The corpus's counts when one candidate is chosen from each list."""
    rows = [
        (
            example.matches.matched[choice],
            example.matches.gold[choice],
            example.matches.test[choice],
        )
        for example, choice in zip(examples, choices, strict=True)
    ]
    return Matches.of_rows(rows)


@dataclass(frozen=True)
class FirstStage:
    """How to read a parser's lists: which child is a head, and what its scores are worth."""

    COLUMNS = ("first stage", "size")

    head_rules: HeadRules
    spread: float | None
    """The standard deviation of a typical list's scores; None when only their order is known."""

    @classmethod
    def measure(cls, lists: Sequence[NBestList], head_rules: HeadRules) -> "FirstStage":
        if all(nbest.scores is None for nbest in lists):
            return cls(head_rules, None)
        spreads = [nbest.scores.std() for nbest in lists if nbest.scores is not None]
        return cls(head_rules, float(np.median([spread for spread in spreads if spread] or [1.0])))

    def require_scores(self, nbest: NBestList) -> None:
        if self.spread is not None and nbest.scores is None:
            raise InputError(
                f"{nbest.origin}: this list has no scores, but the training lists have; make the "
                "parser print its scores for every list, or for none"
            )

    def base_scores(self, nbest: NBestList) -> Floats:
        """[candidate]: 0 for the parser's favourite, and in units that suit any parser."""
        self.require_scores(nbest)
        if self.spread is None or nbest.scores is None:
            ranks = np.arange(len(nbest)) if nbest.scores is None else _ranks(nbest.scores)
            return np.asarray(-np.log1p(ranks))
        return np.asarray(np.maximum((nbest.scores - nbest.scores.max()) / self.spread, -_FARTHEST))

    def evidence(self, nbest: NBestList) -> Floats:
        """[candidate, COLUMNS]. The size lets a mixture trade precision against recall."""
        sizes = nbest.trees.count(np.zeros(len(nbest.trees.nodes), np.int64), 1)
        return np.column_stack([self.base_scores(nbest), sizes - sizes.min()])

    def contexts(self, nbest: NBestList) -> Contexts:
        return find_contexts(nbest.trees, self.head_rules, nbest.favourite)


def _ranks(scores: Floats) -> Ints:
    return np.argsort(-scores, kind="stable").argsort()


class Expert(Protocol):
    """One of the models whose scores are mixed."""

    def score(self, lists: Sequence[NBestList], contexts: Sequence[Contexts]) -> list[Floats]:
        """[candidate] for each list, given with its `FirstStage.contexts`."""

    def stored(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        """Its fields and arrays, for the model file."""


class Trainer(Protocol):
    """Trains an expert, an epoch at a time, on examples that it knows by position."""

    min_epochs: int
    max_epochs: int

    def restart(self, random: np.random.Generator) -> None: ...

    def fit_epoch(self, positions: Ints) -> None: ...

    def score(self, positions: Ints) -> list[Floats]:
        """The scores that `expert()` would give these examples' candidates."""

    def expert(self) -> Expert:
        """The expert as it stands, which further training leaves alone."""

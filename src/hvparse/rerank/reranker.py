"""A trained reranker: choosing among candidates, saving and loading."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hvparse.errors import InputError, PathLike
from hvparse.formats.model_file import StoredModel, arrays_under, read_model, write_model
from hvparse.formats.typed_json import typed
from hvparse.ml.listwise import softmax
from hvparse.rerank.examples import Expert, FirstStage
from hvparse.rerank.hidden import HiddenModel
from hvparse.rerank.spans import NETWORKS, SpanExpert
from hvparse.rerank.sparse import SparseExpert
from hvparse.rerank.usage import Posterior, ValueUsage, word_posteriors
from hvparse.runtime.blas import one_blas_thread
from hvparse.runtime.kernel import Floats
from hvparse.runtime.parallel import batches, parallel_map
from hvparse.trees.heads import HeadRules, Search
from hvparse.trees.nbest import NBestList
from hvparse.trees.tree import Tree

KIND = "reranker"
BATCH = 16


@dataclass(frozen=True, eq=False)
class Ranking:
    """A list, and the reranker's probability for each of its candidates."""

    nbest: NBestList
    probabilities: Floats  # [candidate], in the list's order.

    @property
    def choice(self) -> int | None:
        """The position of the likeliest candidate; None for an empty list."""
        return int(self.probabilities.argmax()) if len(self.nbest) else None

    @property
    def best(self) -> Tree:
        """The likeliest candidate; a failed parse for an empty list."""
        return Tree("") if self.choice is None else self.nbest.trees[self.choice]


@dataclass(frozen=True, eq=False)
class Reranker:
    """Made by `train` or `load`. It never changes, so threads can share it."""

    method: str
    first_stage: FirstStage
    experts: dict[str, Expert]
    weights: Floats  # For each column of `evidence`.
    held_out_f: dict[str, float]  # Of the first stage, the reranker and the oracle.
    usage: dict[str, list[ValueUsage]]  # For each hidden-value domain.

    @property
    def encoder_name(self) -> str | None:
        """The name or folder of the pretrained encoder that it reads, if there is one."""
        expert = self.experts.get("encoder")
        return expert.encoder.name if isinstance(expert, SpanExpert) and expert.encoder else None

    def rerank(self, nbest: NBestList) -> Ranking:
        """Give each candidate a probability. For many lists, `rerank_many` is faster."""
        return Ranking(nbest, self._probabilities([nbest])[0])

    def rerank_many(self, lists: Iterable[NBestList], jobs: int | None = None) -> Iterator[Ranking]:
        """Stream a ranking for each list, in order, on `jobs` cores; by default on all."""
        sent, kept = itertools.tee(lists)
        probabilities = parallel_map(self._probabilities, batches(sent, BATCH), jobs, mode="stream")
        pairs = zip(itertools.chain.from_iterable(probabilities), kept, strict=True)
        return (Ranking(nbest, own) for own, nbest in pairs)

    def _probabilities(self, lists: Sequence[NBestList]) -> list[Floats]:
        parsed = [nbest for nbest in lists if len(nbest)]
        scores = ((own * self.weights).sum(axis=1) for own in self.evidence(parsed))
        return [softmax(next(scores)) if len(nbest) else np.empty(0) for nbest in lists]

    def evidence(self, lists: Sequence[NBestList]) -> list[Floats]:
        """The mixture's features [candidate, column] for each of a few lists.

        They are the first stage's score, the tree's size, and each expert's score.
        """
        if not lists:
            return []
        contexts = [self.first_stage.contexts(nbest) for nbest in lists]
        with one_blas_thread():
            scores = [expert.score(lists, contexts) for expert in self.experts.values()]
        columns = zip(map(self.first_stage.evidence, lists), *scores, strict=True)
        return [np.column_stack(own) for own in columns]

    def hidden_values(self, nbest: NBestList, candidate: int) -> dict[str, list[Posterior]]:
        """For each domain and each word, the posterior of its hidden values in one candidate."""
        if candidate not in range(len(nbest)):
            raise InputError(f"{nbest.origin}: no candidate {candidate} among {len(nbest)}")
        contexts = self.first_stage.contexts(nbest)
        return {
            name: word_posteriors(expert, nbest.trees, contexts, candidate)
            for name, expert in self.experts.items()
            if isinstance(expert, SparseExpert) and isinstance(expert.model, HiddenModel)
        }

    def save(self, path: PathLike) -> None:
        """Write a model file. An earlier file stays whole until the new one is complete."""
        write_model(path, self.stored())

    @classmethod
    def load(cls, path: PathLike) -> "Reranker":
        """Open a model file, which runs no code. Raises `InputError` if it is no reranker."""
        return read_model(path, {KIND: cls.from_stored})

    def stored(self) -> StoredModel:
        experts = []
        arrays: dict[str, NDArray[Any]] = {"weights": self.weights}
        for name, expert in self.experts.items():
            fields, own = expert.stored()
            experts.append((name, fields))
            arrays |= {f"{name}.{key}": array for key, array in own.items()}
        header = {
            "method": self.method,
            "head_rules": self.first_stage.head_rules.searches,
            "spread": self.first_stage.spread,
            "experts": experts,
            "held_out_f": self.held_out_f,
            "usage": self.usage,
        }
        return StoredModel(KIND, header, arrays)

    @classmethod
    def from_stored(cls, stored: StoredModel) -> "Reranker":
        """Raises `ValueError`, `LookupError` or `TypeError` if the parts do not fit together."""
        header = stored.fields
        arrays = stored.arrays
        experts = {name: _open_expert(name, fields, arrays) for name, fields in header["experts"]}
        spread = typed(float | None, header["spread"])
        columns = len(FirstStage.COLUMNS) + len(experts)
        if arrays["weights"].shape != (columns,) or (spread is not None and spread <= 0):
            raise ValueError("a weight is missing, or the scores have no spread")
        rules = typed(dict[str, list[Search]], header["head_rules"])
        return cls(
            str(header["method"]),
            FirstStage(HeadRules(rules), spread),
            experts,
            arrays["weights"],
            typed(dict[str, float], header["held_out_f"]),
            typed(dict[str, list[ValueUsage]], header["usage"]),
        )


def _open_expert(name: str, fields: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> Expert:
    own = arrays_under(name, arrays)
    return (SpanExpert if name in NETWORKS else SparseExpert).from_stored(fields, own)

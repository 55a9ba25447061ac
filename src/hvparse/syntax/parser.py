"""A trained treebank parser: parsing, saving and loading."""

import dataclasses
import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from hvparse.errors import InputError, PathLike
from hvparse.formats.model_file import StoredModel, arrays_under, read_model, write_model
from hvparse.ml.listwise import softmax
from hvparse.rerank.reranker import Ranking, Reranker
from hvparse.runtime.parallel import batches, parallel_map
from hvparse.syntax import storage
from hvparse.syntax.conventions import Conventions
from hvparse.syntax.first_stage import ChartParser
from hvparse.trees.examples import MAX_NBEST
from hvparse.trees.tree import Tree, unescape

KIND = "treebank parser"
CANDIDATES = 50  # The length of the lists that the reranker chooses from.
_CANDIDATES_WITH_ENCODER = 300  # It finds good trees further down, and is slow in any case.
_BATCH = 16
_MOST_LETTERS = 1_000_000  # Of a sentence that is still tagged, for a flat tree.

Sentence = str | Sequence[str]


@dataclass(frozen=True)
class Parse:
    """A sentence's tree. An empty sentence has `Tree("")`."""

    tree: Tree
    confidence: float = 0.0  # Its probability among the candidates.
    score: float = 0.0  # The first stage's natural log-probability, given the words.
    alternatives: tuple["Parse", ...] = ()
    fallback: str = ""  # Why the tree is only a flat row of tags, or empty, if it is.


_REFUSED = Parse(Tree(""), fallback=f"it is over the limit of {_MOST_LETTERS:,} characters")


@dataclass(frozen=True, eq=False)
class TreebankParser:
    """Made by `train` or `load`. It never changes, so threads can share it."""

    first_stage: ChartParser
    reranker: Reranker | None
    conventions: Conventions
    tag_states: dict[str, list[tuple[float, list[str]]]]  # Each state's share, and its words.

    def parse(
        self, sentence: Sentence, *, nbest: int = 1, raw: bool = False, rerank: bool = True
    ) -> Parse:
        """The best tree of a list of tokens, or of a string with spaces between its tokens.

        `nbest` - 1 alternatives come with it. `raw` takes a string for untokenised English.
        Without `rerank`, the first stage chooses.
        """
        return self.parse_many([sentence], nbest=nbest, raw=raw, rerank=rerank, jobs=1)[0]

    def parse_many(
        self,
        sentences: Iterable[Sentence],
        *,
        nbest: int = 1,
        raw: bool = False,
        rerank: bool = True,
        jobs: int | None = None,
        executor: Executor | None = None,
    ) -> list[Parse]:
        """`parse` for each sentence, in order, on `jobs` cores; by default on all.

        An `executor` takes the place of the `jobs` workers.
        """
        parses = self.parse_stream(
            sentences, nbest=nbest, raw=raw, rerank=rerank, jobs=jobs, executor=executor
        )
        return list(parses)

    def parse_stream(
        self,
        sentences: Iterable[Sentence],
        *,
        nbest: int = 1,
        raw: bool = False,
        rerank: bool = True,
        jobs: int | None = None,
        executor: Executor | None = None,
    ) -> Iterator[Parse]:
        """`parse_many` in constant memory."""
        if isinstance(sentences, str):
            raise InputError("got one string, where a list of sentences belongs; use parse(text)")
        if not isinstance(nbest, int) or not 1 <= nbest <= MAX_NBEST:
            raise InputError(f"nbest is {nbest!r}; give a whole number from 1 to {MAX_NBEST:,}")
        parse_batch = functools.partial(self._parse_batch, nbest=nbest, raw=raw, rerank=rerank)
        parsed = parallel_map(
            parse_batch, batches(sentences, _BATCH), jobs, executor, mode="stream"
        )
        return itertools.chain.from_iterable(parsed)

    def _parse_batch(
        self, sentences: list[Sentence], nbest: int, raw: bool, rerank: bool
    ) -> list[Parse]:
        too_long = [_letters(sentence) > _MOST_LETTERS for sentence in sentences]
        tokenised = [
            [] if refused else self.tokens(sentence, raw=raw)
            for sentence, refused in zip(sentences, too_long, strict=True)
        ]
        rankings = self.rank(tokenised, max(nbest, self.candidates(rerank)), rerank)
        return [
            _REFUSED if refused else self.choose(words, ranking, nbest)
            for words, ranking, refused in zip(tokenised, rankings, too_long, strict=True)
        ]

    def tokens(self, sentence: Sentence, *, raw: bool = False) -> list[str]:
        """The words that the sentence's tree will have."""
        if isinstance(sentence, str):
            return self.conventions.tokenise(sentence) if raw else unescape(sentence).split()
        if not isinstance(sentence, Sequence) or not all(
            isinstance(token, str) and token for token in sentence
        ):
            raise InputError("give each sentence as a string, or as a list of non-empty strings")
        return list(map(unescape, sentence))

    def candidates(self, rerank: bool = True) -> int:
        """How many of the first stage's trees it chooses from."""
        has_encoder = rerank and self.reranker and self.reranker.encoder_name is not None
        return _CANDIDATES_WITH_ENCODER if has_encoder else CANDIDATES

    def rank(self, sentences: list[list[str]], count: int, rerank: bool) -> list[Ranking]:
        """Each sentence's candidates, in the first stage's order and the treebank's spelling."""
        lists = [
            self.first_stage.k_best(self.conventions.respell(words), count) for words in sentences
        ]
        if rerank and self.reranker:
            return list(self.reranker.rerank_many(lists, jobs=1))
        return [
            Ranking(nbest, np.empty(0) if nbest.scores is None else softmax(nbest.scores))
            for nbest in lists
        ]

    def choose(self, words: list[str], ranking: Ranking, count: int = 1) -> Parse:
        """The `count` best candidates over the words as they were given, or the fallback."""
        if not words:
            return Parse(Tree(""))
        nbest = ranking.nbest
        if nbest.scores is None:
            limit = self.first_stage.most_words
            too_long = f"its {len(words):,} words are over the limit of {limit}"
            reason = too_long if len(words) > limit else "the treebank's rules allow no parse"
            return Parse(self.first_stage.flat_tree(words), fallback=reason)
        trees = dataclasses.replace(nbest.trees, symbols=words + nbest.trees.symbols[len(words) :])
        best, *others = (
            Parse(trees[place], float(ranking.probabilities[place]), float(nbest.scores[place]))
            for place in np.argsort(-ranking.probabilities, kind="stable")[:count].tolist()
        )
        return dataclasses.replace(best, alternatives=tuple(others))

    def save(self, path: PathLike) -> None:
        """Write a model file. An earlier file stays whole until the new one is complete."""
        write_model(path, self.stored())

    @classmethod
    def load(cls, path: PathLike) -> "TreebankParser":
        """Open a model file, which runs no code. Raises `InputError` if it is of another kind."""
        return read_model(path, {KIND: cls.from_stored})

    def stored(self) -> StoredModel:
        fields, arrays = storage.to_stored(self.first_stage)
        fields |= {"habits": self.conventions, "tag_states": self.tag_states, "reranker": None}
        if self.reranker:
            inner = self.reranker.stored()
            fields["reranker"] = inner.fields
            arrays |= {f"reranker.{name}": array for name, array in inner.arrays.items()}
        return StoredModel(KIND, fields, arrays)

    @classmethod
    def from_stored(cls, stored: StoredModel) -> "TreebankParser":
        """Raises `ValueError`, `LookupError` or `TypeError` if the parts do not fit together."""
        fields = stored.fields
        inner = StoredModel("reranker", fields["reranker"], arrays_under("reranker", stored.arrays))
        return cls(
            storage.from_stored(fields, stored.arrays),
            None if inner.fields is None else Reranker.from_stored(inner),
            Conventions.from_stored(*fields["habits"]),
            {
                tag: [(float(share), list(map(str, words))) for share, words in states]
                for tag, states in fields["tag_states"].items()
            },
        )


def _letters(sentence: object) -> int:
    tokens = sentence if isinstance(sentence, list | tuple) else [sentence]
    return sum(len(str(token)) for token in tokens)

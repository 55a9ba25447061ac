"""The reranker on treebanks: training by labelled brackets, and reranking a file of lists."""

import functools
import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from hvparse.errors import InputError, OnFault, PathLike, place, stop
from hvparse.formats.head_rules import read_head_rules
from hvparse.formats.nbest import UnreadList, unread_lists
from hvparse.formats.penn import one_tree_each, read_entries
from hvparse.ml.encoder import open_pretrained
from hvparse.rerank.examples import RankingExample
from hvparse.rerank.reranker import BATCH, Reranker
from hvparse.rerank.training import DEFAULT_METHOD, train_on_examples
from hvparse.runtime.parallel import batches, parallel_map
from hvparse.runtime.progress import QUIET, Progress
from hvparse.scoring.parseval import match_brackets, require_same_words
from hvparse.trees.forest import Forest
from hvparse.trees.heads import HeadRules
from hvparse.trees.nbest import NBestList
from hvparse.trees.tree import Tree

Lists = PathLike | Iterable[NBestList]
Golds = PathLike | Iterable[Tree]

_LABELLING_BATCH = 32


def train(
    lists: Lists,
    golds: Golds,
    *,
    dev: tuple[Lists, Golds] | None = None,
    method: str = DEFAULT_METHOD,
    head_rules: PathLike | HeadRules | None = None,
    values: int | None = None,
    encoder: PathLike | None = None,
    encoder_layers: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress = QUIET,
) -> Reranker:
    """Train a reranker on n-best lists and their gold trees, in files or in memory.

    Args:
        lists: from parsers that did not see these sentences.
        golds: a tree for each list.
        dev: lists and trees for early stopping and mixing, never trained on. Without them,
            held-out parts of `lists` serve, and the model still learns from them all.
        method: which experts to mix: `mix+`, `mix`, `collins`, `lexical`, `pos` or `supersense`.
        head_rules: by default Collins's for Penn's tags, and else rules found from the trees.
        values: how many hidden values each class of words has; with 1, nothing is hidden.
        encoder: a pretrained text encoder to fine-tune for the span network, by name or folder.
        encoder_layers: keep only this many of the encoder's layers.
        seed: with the same data, it gives the same model; with no encoder, whatever the `jobs`.
        jobs: how many experts to train at once; by default one for each core.
        progress: is told of each stage, and given the warnings.

    Raises:
        InputError: if a file is malformed, or the lists are out of step with the trees.
    """
    return train_on_examples(
        progress.track(label_lists(lists, golds, jobs), "Reading training lists"),
        dev and progress.track(label_lists(*dev, jobs), "Reading dev lists"),
        method=method,
        head_rules=(
            read_head_rules(head_rules) if isinstance(head_rules, str | os.PathLike) else head_rules
        ),
        values=values,
        encoder=open_pretrained(encoder, encoder_layers),
        seed=seed,
        jobs=jobs,
        progress=progress,
    )


def label_lists(lists: Lists, golds: Golds, jobs: int | None = 1) -> Iterator[RankingExample]:
    """Score each list's candidates against its gold tree. Lists out of step are refused."""
    stream = unread_lists(lists) if isinstance(lists, str | os.PathLike) else lists
    numbered = enumerate(itertools.zip_longest(stream, _placed(golds)), 1)
    return itertools.chain.from_iterable(
        parallel_map(_labelled, batches(numbered, _LABELLING_BATCH), jobs, mode="stream")
    )


def _labelled(numbered: list[tuple[int, tuple[Any, Any]]]) -> list[RankingExample]:
    examples = []
    for sentence, (given, entry) in numbered:
        nbest = given.read() if isinstance(given, UnreadList) else given
        if nbest is None:
            _, origin = entry
            raise InputError(
                f"{origin}: sentence {sentence} has no n-best list, as the lists end before it; "
                "give a list for every gold tree, with (()) for a failed parse"
            )
        if entry is None:
            if not len(nbest):  # Blank lines at the end of Berkeley's lists look like failures.
                continue
            raise InputError(
                f"{nbest.origin}: sentence {sentence} has no gold tree, as the gold trees end "
                "before it; give a gold tree for every list"
            )
        gold, origin = entry
        if len(nbest):
            require_same_words(gold, nbest.trees, sentence, origin, nbest.origin)
        examples.append(RankingExample(nbest, match_brackets(gold, nbest.trees), gold))
    return examples


def _placed(golds: Golds) -> Iterator[tuple[Forest, str]]:
    if not isinstance(golds, str | os.PathLike):
        return ((Forest.of([tree]), "the gold trees") for tree in golds)
    entries = one_tree_each(read_entries(golds))
    return ((entry.trees, place(golds, entry.line)) for entry in entries if len(entry.trees))


def apply(
    reranker: Reranker,
    path: PathLike,
    *,
    jobs: int | None = None,
    on_fault: OnFault = stop,
    progress: Progress = QUIET,
) -> Iterator[str]:
    """Stream the best Penn tree of each list in a file. The workers do the reading too.

    A list that is empty gives (()), and so does an unreadable one that `on_fault` lets pass.
    """
    choose = functools.partial(_choose, reranker)
    for chosen in parallel_map(choose, batches(unread_lists(path), BATCH), jobs, mode="stream"):
        for fault in chosen.faults:
            on_fault(fault)
        for origin in chosen.empty_origins:
            progress.warn(f"{origin}: this list has no parse; (()) keeps its place")
        yield from chosen.trees


class _Chosen(NamedTuple):
    trees: list[str]
    faults: list[InputError]
    empty_origins: list[str]


def _choose(reranker: Reranker, unread: Sequence[UnreadList]) -> _Chosen:
    lists = []
    faults = []
    empty = []
    for each in unread:
        try:
            if len(nbest := each.read()):
                reranker.first_stage.require_scores(nbest)
            else:
                empty.append(nbest.origin)
        except InputError as fault:
            faults.append(fault)
            nbest = NBestList.of([])
        lists.append(nbest)
    trees = [str(ranking.best) for ranking in reranker.rerank_many(lists, jobs=1)]
    return _Chosen(trees, faults, empty)

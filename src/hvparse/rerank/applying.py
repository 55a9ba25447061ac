"""From a file of lists to the text of their best trees. The workers do the reading too."""

import functools
from collections.abc import Iterator, Sequence

from hvparse.errors import InputError, OnFault, PathLike, stop
from hvparse.formats.nbest import UnreadList, unread_lists
from hvparse.rerank.reranker import BATCH, Reranker
from hvparse.runtime.parallel import batches, parallel_map
from hvparse.runtime.progress import QUIET, Progress
from hvparse.trees.nbest import NBestList


def apply(
    reranker: Reranker,
    path: PathLike,
    *,
    jobs: int | None = None,
    on_fault: OnFault = stop,
    progress: Progress = QUIET,
) -> Iterator[str]:
    """Stream a Penn tree for each list; (()) for one that is empty, or was given to `on_fault`."""
    choose = functools.partial(_choose, reranker)
    for trees, faults, empty in parallel_map(
        choose, batches(unread_lists(path), BATCH), jobs, mode="stream"
    ):
        for fault in faults:
            on_fault(fault)
        for origin in empty:
            progress.warn(f"{origin}: this list has no parse; (()) keeps its place")
        yield from trees


def _choose(
    reranker: Reranker, unread: Sequence[UnreadList]
) -> tuple[list[str], list[InputError], list[str]]:
    lists, faults, empty = [], [], []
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
    return [str(ranking.best) for ranking in reranker.rerank_many(lists, jobs=1)], faults, empty

"""`hvparse compile`. A kernel is compiled for its arguments' types, so this runs each job, tiny."""

import itertools
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hvparse.app import options
from hvparse.app.demo import TEXTS, TIMETABLE
from hvparse.errors import InputError

if TYPE_CHECKING:
    from hvparse import Parser
    from hvparse.rerank import Reranker
    from hvparse.syntax import TreebankParser

_EXAMPLES = 80  # Enough for training to hold out folds.
_MOST_TRIES = 5000
_NOUNS = ("owls", "mice", "tails", "beaks")
_ATTACHMENTS = (
    "(S (NP (NNS {0})) (VP (VBP eat) (NP (NNS {1})) (PP (IN with) (NP (NNS {2})))))",
    "(S (NP (NNS {0})) (VP (VBP eat) (NP (NP (NNS {1})) (PP (IN with) (NP (NNS {2}))))))",
)


@click.command("compile")
@click.argument("models", metavar="[MODEL]...", nargs=-1)
@options.jobs
def compile_kernels(models: tuple[str, ...], jobs: int | None) -> None:
    """Compile now what these models need to answer; with none, what training needs too."""
    from hvparse.runtime import kernel_store
    from hvparse.runtime.parallel import parallel_map

    folder = kernel_store.writable_folder()
    if folder is None:
        raise InputError("no folder for kernels is writable; set NUMBA_CACHE_DIR to one that is")
    tasks: list[Callable[[], None]] = [partial(_use_model, path) for path in models]
    tasks = tasks or [_train_on_meanings, _train_on_trees]
    list(parallel_map(lambda number: tasks[number](), range(len(tasks)), jobs, mode="processes"))
    click.echo(f"The kernels are ready, in {folder}", err=True)


def _use_model(path: str | Path) -> None:
    import hvparse

    model = hvparse.load(path)
    if isinstance(model, hvparse.Parser):
        _use_parser(model)
    elif isinstance(model, hvparse.syntax.TreebankParser):
        _use_treebank_parser(model)
    else:
        _use_reranker(model)


def _use_parser(parser: "Parser") -> None:
    # Its own words reach the stages that text from another domain would skip.
    words = [word for own in parser.likeliest_words(2).values() for word, _ in own]
    texts = [*TEXTS, *(" ".join(words[at : at + 5]) for at in range(0, min(len(words), 100), 2))]
    parser.parse(texts[0])
    parser.parse_many(texts, nbest=3, jobs=1)


def _use_treebank_parser(parser: "TreebankParser") -> None:
    words = [states[0][1][0] for states in parser.tag_states.values() if states and states[0][1]]
    sentences = (own for size in (1, 2, 3) for own in itertools.product(words, repeat=size))
    for sentence in itertools.islice(sentences, _MOST_TRIES):
        if not parser.parse(sentence, nbest=2).fallback:  # A fallback skips most kernels.
            break
    parser.parse_many(TEXTS, raw=True, jobs=1)
    if parser.reranker:
        _use_reranker(parser.reranker)


def _use_reranker(reranker: "Reranker") -> None:
    from hvparse.rerank import NBestList, parse_tree

    trees = [parse_tree(form.format(*_NOUNS)) for form in _ATTACHMENTS]
    nbest = NBestList.of(trees, scores=[-1.0, -2.0])
    str(reranker.rerank(nbest).best)
    reranker.hidden_values(nbest, 0)


def _train_on_meanings() -> None:
    import hvparse
    from hvparse.runtime.progress import Warnings

    everything = hvparse.read(TIMETABLE / "examples.jsonl")
    examples = everything[:: len(everything) // _EXAMPLES]
    for method in ("crf", "hvs"):
        parser = hvparse.train(
            examples, method=method, catalog=TIMETABLE / "catalog.json", jobs=1, progress=Warnings()
        )
        _use_parser(parser)
        _use_saved(parser)
        parser.align(examples, progress=Warnings())
    results = parser.parse_many((example.text for example in examples), jobs=1)
    hvparse.evaluate(parser, examples, jobs=1, progress=Warnings())
    hvparse.compare(examples, results, examples, trials=1)


def _train_on_trees() -> None:
    import hvparse
    from hvparse.rerank import parse_tree
    from hvparse.runtime.progress import Warnings

    nouns = enumerate(itertools.product(_NOUNS, repeat=3))
    trees = [parse_tree(_ATTACHMENTS[number % 2].format(*own)) for number, own in nouns]
    parser = hvparse.syntax.train(trees, grammars=1, jobs=1, progress=Warnings())
    hvparse.syntax.evaluate(parser, trees, jobs=1)
    _use_saved(parser)


def _use_saved(model: "Parser | TreebankParser") -> None:
    """A loaded model's arrays may have other types than a trained one's."""
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder, "model.hvp"))
        _use_model(Path(folder, "model.hvp"))

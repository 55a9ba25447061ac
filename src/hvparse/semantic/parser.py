"""A trained semantic parser."""

import functools
import itertools
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from typing import Any

from hvparse.errors import InputError, PathLike
from hvparse.formats.catalog import as_catalog
from hvparse.formats.json_schema import stored_schema
from hvparse.formats.model_file import StoredModel, write_model
from hvparse.runtime.garbage import collector_paused
from hvparse.runtime.pool import batches, thread_count
from hvparse.runtime.processes import stream_map
from hvparse.runtime.progress import QUIET, Progress
from hvparse.semantic import storage
from hvparse.semantic.data.preparation import Unaligned
from hvparse.semantic.model import Model
from hvparse.semantic.results.alignment import align
from hvparse.semantic.results.pipeline import Pipeline, Request, weight_of
from hvparse.semantic.results.serialised import SerialisedResults
from hvparse.semantic.results.suspects import Suspect, find_suspects
from hvparse.text.catalog import Catalog
from hvparse.trees.examples import Example, Examples, Result, as_examples
from hvparse.trees.schema import Schema

_LETTERS_A_TASK = 50_000


class Parser:
    """Made by `hvparse.train` or `hvparse.load`. Threads can share one, and it can be pickled."""

    def __init__(
        self, model: Model, unaligned: Sequence[Unaligned] = (), schema: Schema | None = None
    ) -> None:
        self.schema = schema or Schema()
        """What the training files said of argument types, lists and required arguments."""
        self._model = model
        self._pipeline = Pipeline(model)
        self.unaligned = tuple(unaligned)
        """The training examples that went unused, each with its reason. They are not saved."""

    @classmethod
    def from_stored(cls, stored: StoredModel) -> "Parser":
        schema = stored_schema(stored.fields.get("schema", {}))
        return cls(storage.from_stored(stored), schema=schema)

    def save(self, path: PathLike) -> None:
        stored = storage.to_stored(self._model)
        if schema := self.schema.as_json():
            stored.fields["schema"] = schema
        write_model(path, stored)

    @property
    def ordered(self) -> bool:
        """Whether the order of siblings is part of a meaning."""
        return self._model.settings.ordered

    def parse(
        self,
        text: str,
        *,
        nbest: int = 1,
        min_confidence: float = 0.0,
        roots: Collection[str] | None = None,
    ) -> Result:
        """The likeliest meaning, and up to `nbest` - 1 alternatives.

        A meaning less sure than `min_confidence` is refused. `roots` limits the root labels.
        """
        request = self._pipeline.request(nbest, min_confidence, roots)
        (result,) = self._pipeline.results([text], request)
        return self._checked(result) if self.schema.shapes else result

    def parse_many(self, texts: Iterable[str], **options: Any) -> list[Result]:
        """One result for each text, in order. Takes the options of `parse_stream`."""
        results = self.parse_stream(texts if isinstance(texts, str) else list(texts), **options)
        with collector_paused():
            return list(results)

    def parse_stream(
        self,
        texts: Iterable[str],
        *,
        nbest: int = 1,
        min_confidence: float = 0.0,
        roots: Collection[str] | None = None,
        jobs: int | None = None,
        executor: Executor | None = None,
    ) -> Iterator[Result]:
        """`parse_many` in constant memory. It reads ahead by a few thousand texts.

        An `executor` parses batches of texts in place of the `jobs` workers.
        """
        if isinstance(texts, str):
            raise InputError("got one string, where a list of texts belongs; use parse(text)")
        request = self._pipeline.request(nbest, min_confidence, roots)
        # An encoder's work leaves the GIL free, so threads suit it.
        if executor is None and (thread_count(jobs) == 1 or self._model.encoder):
            return self._on_threads(texts, request, jobs)
        parse = functools.partial(self._serialised, request=request)
        return itertools.chain.from_iterable(stream_map(parse, tasks_of(texts), jobs, executor))

    def _on_threads(
        self, texts: Iterable[str], request: Request, jobs: int | None
    ) -> Iterator[Result]:
        results = self._pipeline.parse(texts, request, jobs)
        return map(self._checked, results) if self.schema.shapes else results

    def _serialised(self, texts: list[str], request: Request) -> SerialisedResults:
        return SerialisedResults(self._on_threads(texts, request, jobs=1))

    def _checked(self, result: Result) -> Result:
        result.missing = self.schema.missing(result.meaning)
        return result

    def align(self, examples: Examples, *, progress: Progress = QUIET) -> list[Example]:
        """Mark each concept's span. An example that cannot be aligned is kept, with a warning."""
        given, aligned = as_examples(examples), []
        for item in progress.track(align(self._pipeline.decoder, given), "Aligning", len(given)):
            if isinstance(item, Unaligned):
                progress.warn(str(item))
            aligned.append(item.example if isinstance(item, Unaligned) else item)
        return aligned

    def suspects(self, examples: Examples, *, progress: Progress = QUIET) -> list[Suspect]:
        """The examples whose meanings it doubts, the likeliest to be mislabelled first."""
        given = as_examples(examples)
        results = self.parse_stream(example.text for example in given)
        return find_suspects(self._pipeline, given, progress.track(results, "Checking", len(given)))

    def with_catalog(self, catalog: Catalog | Mapping[str, Any] | PathLike) -> "Parser":
        """A parser that also knows these entries, with no retraining. This one is unchanged."""
        model = self._model.with_catalog(as_catalog(catalog))
        return Parser(model, self.unaligned, self.schema)

    @property
    def stages(self) -> dict[str, str]:
        """What it is made of, in the order that a text goes through."""
        return self._model.stages()

    def likeliest_words(self, count: int = 10) -> dict[str, list[tuple[str, float]]]:
        """For each concept: its likeliest words, with their probabilities."""
        return self._model.hvs.glossary.likeliest_words(self._model.inventory.symbols, count)

    def negative_examples(self) -> dict[str, list[str]]:
        """For each target concept: the words that it started out unable to say, commonest first."""
        return self._model.hvs.glossary.negative_examples(self._model.inventory.symbols)


def tasks_of(texts: Iterable[str]) -> Iterator[list[str]]:
    """Batches that are worth the journey to another process."""
    return batches(texts, _LETTERS_A_TASK, weight_of)

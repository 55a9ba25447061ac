"""A trained semantic parser."""

import functools
import itertools
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from typing import Any

from hvparse.errors import InputError, PathLike
from hvparse.formats.material import as_catalog, resolved
from hvparse.formats.model_file import StoredModel, write_model
from hvparse.formats.templates.filling import filled, is_sample
from hvparse.runtime.garbage import collector_paused
from hvparse.runtime.parallel import batches, parallel_map, thread_count
from hvparse.runtime.progress import QUIET, Progress
from hvparse.semantic import storage
from hvparse.semantic.data.preparation import Unaligned
from hvparse.semantic.data.slot_types import with_worded_values
from hvparse.semantic.data.summary import TrainingSummary
from hvparse.semantic.data.symbols import Kind
from hvparse.semantic.model import Model
from hvparse.semantic.results.alignment import align
from hvparse.semantic.results.pipeline import Pipeline, weight_of
from hvparse.semantic.results.serialised import SerialisedResults
from hvparse.semantic.results.suspects import Suspect, find_suspects
from hvparse.semantic.results.text_parser import Request
from hvparse.text.catalog import Catalog
from hvparse.trees.examples import Example, Examples, Result, as_examples
from hvparse.trees.meaning import Meaning
from hvparse.trees.schema import Schema
from hvparse.trees.utterance import Hypotheses, Now, Utterance, with_fields

_LETTERS_A_TASK = 50_000


class Parser:
    """Made by `hvparse.train` or `hvparse.load`. Threads can share one, and it can be pickled."""

    def __init__(
        self,
        model: Model,
        unaligned: Sequence[Unaligned] = (),
        training_summary: TrainingSummary | None = None,
    ) -> None:
        self._model = model
        self._pipeline = Pipeline(model)
        self.unaligned = tuple(unaligned)
        """The training examples that went unused, each with its reason. They are not saved."""
        self.training_summary = training_summary or TrainingSummary()

    @classmethod
    def from_stored(cls, stored: StoredModel) -> "Parser":
        return cls(storage.from_stored(stored), (), TrainingSummary.from_stored(stored))

    def save(self, path: PathLike) -> None:
        """Write the model to one file, which `hvparse.load` opens."""
        stored = storage.to_stored(self._model)
        self.training_summary.add_to(stored)
        write_model(path, stored)

    @property
    def schema(self) -> Schema:
        """What the training files said of argument types, lists and required arguments."""
        return self._model.schema

    @property
    def language(self) -> str:
        """The code that it was trained with; empty for a model of format 1 or 2."""
        return self._model.language

    @property
    def ordered(self) -> bool:
        """Whether the order of siblings is part of a meaning."""
        return self._model.settings.ordered

    @property
    def trained_on_several_roots(self) -> bool:
        """Whether any training example had more than one root."""
        return self._model.settings.several_roots

    @property
    def labels(self) -> dict[str, list[str]]:
        """Each root label, with the labels of its possible children, in alphabetical order."""
        inventory = self._model.inventory
        below: dict[str, set[str]] = {}
        for path, top in zip(inventory.label_paths, inventory.tops, strict=True):
            if top.kind != Kind.NOTHING:
                # Slots that take their values from one span share a label, such as `hours+minutes`.
                children = path[1].split("+") if len(path) > 1 else []
                below.setdefault(path[0], set()).update(children)
        return {root: sorted(below[root]) for root in sorted(below)}

    def parse(
        self,
        text: str | Utterance | None = None,
        *,
        now: Now | str | None = None,
        context: Meaning | Result | str | list[Any] | dict[str, Any] | None = None,
        prompt: str | None = None,
        hypotheses: Hypotheses | None = None,
        nbest: int = 1,
        min_confidence: float = 0.0,
        roots: Collection[str] | None = None,
        max_roots: int | None = None,
    ) -> Result:
        """Find the likeliest meaning of one utterance.

        Args:
            text: What was said, or a whole `Utterance`. The next four replace its fields.
            now: When, as an ISO 8601 date or time. By default, the local clock.
            context: The state of the dialogue: a meaning, or the previous result or tool calls.
            prompt: The words that the system just said.
            hypotheses: A speech recogniser's n-best list, best first. `text` may then be left out.
            nbest: Also give up to `nbest` - 1 alternatives. It never changes the best meaning.
            min_confidence: Refuse a meaning that is less sure than this.
            roots: Allow only these root labels.
            max_roots: Give no more roots than this. By default, as many as were said.
        """
        if isinstance(context, Result):
            context = context.meaning
        elif isinstance(context, list | dict):
            from hvparse.formats.utterances import context_of

            context = context_of(context, self.schema)
        utterance = with_fields(text, now, context, prompt, hypotheses)
        request = self._pipeline.request(nbest, min_confidence, roots, max_roots)
        (result,) = self._pipeline.results([utterance], request)
        return result

    def parse_many(
        self,
        texts: Iterable[str | Utterance],
        *,
        nbest: int = 1,
        min_confidence: float = 0.0,
        roots: Collection[str] | None = None,
        max_roots: int | None = None,
        jobs: int | None = None,
        executor: Executor | None = None,
    ) -> list[Result]:
        """One result for each text or utterance, in order. The options are those of `parse`.

        Args:
            jobs: How many cores to use. By default, all.
            executor: Parses batches of texts in place of those workers.
        """
        request = self._pipeline.request(nbest, min_confidence, roots, max_roots)
        results = self._stream(list(_several(texts)), request, jobs, executor)
        with collector_paused():
            return list(results)

    def parse_stream(
        self,
        texts: Iterable[str | Utterance],
        *,
        nbest: int = 1,
        min_confidence: float = 0.0,
        roots: Collection[str] | None = None,
        max_roots: int | None = None,
        jobs: int | None = None,
        executor: Executor | None = None,
    ) -> Iterator[Result]:
        """`parse_many` in constant memory. It reads ahead by a few thousand texts."""
        request = self._pipeline.request(nbest, min_confidence, roots, max_roots)
        return self._stream(_several(texts), request, jobs, executor)

    def _stream(
        self,
        texts: Iterable[str | Utterance],
        request: Request,
        jobs: int | None,
        executor: Executor | None,
    ) -> Iterator[Result]:
        # An encoder's work leaves the GIL free, so threads suit it.
        if executor is None and (thread_count(jobs) == 1 or self._model.encoder):
            return self._pipeline.parse(texts, request, jobs)
        parse = functools.partial(self._parse_in_worker, request=request)
        return itertools.chain.from_iterable(
            parallel_map(parse, tasks_of(texts), jobs, executor, mode="stream")
        )

    def _parse_in_worker(self, texts: list[str | Utterance], request: Request) -> SerialisedResults:
        return SerialisedResults(self._pipeline.parse(texts, request, jobs=1))

    def align(self, examples: Examples, *, progress: Progress = QUIET) -> list[Example]:
        """Mark each concept's span. An example that cannot be aligned is kept, with a warning."""
        given = self._filled(examples)
        aligned = []
        items = align(self._pipeline.text_parser, given)
        for item in progress.track(items, "Aligning", len(given)):
            if isinstance(item, Unaligned):
                progress.warn(str(item))
            aligned.append(item.example if isinstance(item, Unaligned) else item)
        return aligned

    def as_answers(self, examples: Examples) -> list[Example]:
        """The examples with their values as it would give them: by synonyms and declared types.

        The open lists of templates are filled from its catalog.
        """
        types = self._model.values.preprocessor.slot_types
        given = resolved(self._filled(examples), self.schema)
        return with_worded_values(given, types.worded, types.language)

    def _filled(self, examples: Examples) -> list[Example]:
        given = as_examples(examples)
        if not any(map(is_sample, given)):
            return given
        return filled(given, Catalog(self._model.values.catalog.values_by_label()), QUIET)

    def suspects(self, examples: Examples, *, progress: Progress = QUIET) -> list[Suspect]:
        """The examples whose meanings it doubts, the likeliest to be mislabelled first."""
        given = self.as_answers(examples)
        results = self.parse_stream(example.utterance for example in given)
        return find_suspects(self._pipeline, given, progress.track(results, "Checking", len(given)))

    def with_catalog(self, catalog: Catalog | Mapping[str, Any] | PathLike) -> "Parser":
        """A parser that also knows these entries, with no retraining. This one is unchanged."""
        model = self._model.with_catalog(as_catalog(catalog))
        return Parser(model, self.unaligned, self.training_summary)

    @property
    def stages(self) -> dict[str, str]:
        """What it is made of, in the order that a text goes through."""
        return self._model.stages()

    @property
    def slot_types(self) -> dict[str, str]:
        """For each slot that has a type, by its dotted path: its written forms and conventions."""
        return self._model.values.describe_types()

    def likeliest_words(self, count: int = 10) -> dict[str, list[tuple[str, float]]]:
        """For each concept: its likeliest words, with their probabilities."""
        return self._model.hvs.glossary.likeliest_words(self._model.inventory.symbols, count)

    def negative_examples(self) -> dict[str, list[str]]:
        """For each target concept: the words that it started out unable to say, commonest first."""
        return self._model.hvs.glossary.negative_examples(self._model.inventory.symbols)


def _several(texts: Iterable[str | Utterance]) -> Iterable[str | Utterance]:
    if isinstance(texts, str | Utterance):
        raise InputError("got one string, where a list of texts belongs; use parse(text)")
    return texts


def tasks_of(texts: Iterable[str | Utterance]) -> Iterator[list[str | Utterance]]:
    """Batches that are worth the journey to another process."""
    return batches(texts, _LETTERS_A_TASK, weight_of)

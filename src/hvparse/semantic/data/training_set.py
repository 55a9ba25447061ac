"""A corpus made ready for training: its constraints, and what can be learnt without a model."""

import dataclasses
import functools
import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hvparse.errors import InputError
from hvparse.lattice.corpus import Corpus
from hvparse.lattice.moves import Lattice
from hvparse.ml.folds import split_into_folds
from hvparse.ml.vectors.english import default_vectors
from hvparse.runtime.kernel import Flags, Ints
from hvparse.runtime.progress import Progress
from hvparse.semantic.data.annotation import Annotation, Annotator, mark_missing_values
from hvparse.semantic.data.defaults import find_defaults
from hvparse.semantic.data.diagnosis import idle_types, unaligned_report, value_warnings
from hvparse.semantic.data.gazetteer import Gazetteer
from hvparse.semantic.data.output_constraints import OutputConstraints
from hvparse.semantic.data.preparation import Alignable, Unaligned, known_to, node_stacks, prepare
from hvparse.semantic.data.preprocessing import Preprocessor
from hvparse.semantic.data.roots import is_multi_label, utterance_labels, with_roots
from hvparse.semantic.data.sentences import Sentences
from hvparse.semantic.data.settings import Settings
from hvparse.semantic.data.slot_types import infer_slot_types, with_worded_values, worded_labels
from hvparse.semantic.data.symbols import Inventory
from hvparse.semantic.data.tokenisation import Retokeniser, Tokenisation
from hvparse.semantic.data.tokenisation_learning import learn_tokenisation, unrepeated_words
from hvparse.semantic.data.units import Units
from hvparse.text.catalog import Catalog
from hvparse.text.numbers import Numbers
from hvparse.trees.examples import Example
from hvparse.trees.schema import Schema

_DIGIT = re.compile(r"\d")


class Split(NamedTuple):
    """Flags over a training set's examples, and the held-out examples to parse."""

    training: Flags
    held_out: Flags
    examples: Sequence[Example]


class TrainingSet:
    """Dev examples follow the others, only to be aligned: they are never flagged for `training`."""

    def __init__(
        self,
        examples: Sequence[Example],
        dev: Sequence[Example],
        catalog: Catalog,
        numbers: Numbers,
        settings: Settings,
        seed: int,
        progress: Progress,
        for_crf: bool = False,
        language: str = "en",
        schema: Schema | None = None,
    ) -> None:
        """`for_crf` adds what only a CRF can use: unseen stacks, utterance labels and vectors."""
        if not examples:
            raise InputError("there are no examples to train on; give some, apart from any for dev")
        self.language = language
        self.catalog = Gazetteer.of(catalog.with_unmarked_names())
        self.numbers = numbers
        self.seed = seed
        several_roots = any(len(example.meaning) > 1 for example in examples)
        self.settings = settings = dataclasses.replace(settings, several_roots=several_roots)
        worded = worded_labels(examples, catalog.types)
        examples = with_worded_values(examples, worded, language)
        dev = with_worded_values(dev, worded, language)
        self.schema = schema or Schema()
        meanings = [example.meaning for example in examples]
        self.is_multi_label = is_multi_label(meanings)
        labels = utterance_labels(meanings) if for_crf and not settings.ordered else []
        annotator = Annotator(self.catalog, self.numbers, utterance_labels=labels)
        annotations, tokenisation = self._annotate(annotator, examples, progress)
        slot_types = infer_slot_types(annotations, catalog.types, worded, language)
        preprocessor = Preprocessor(tokenisation, slot_types, self.catalog)
        annotator.fit_templates(annotations)
        mark_missing_values(annotations)
        self.preprocessor = preprocessor.with_lexical_numerals(annotations)
        self.unstored_words = unrepeated_words(annotations)
        """Words that no model should keep as text."""
        sentences = self.preprocessor([example.utterance for example in (*examples, *dev)])
        self.defaults = find_defaults(annotations)
        prepared = prepare(annotations, self.defaults, settings)
        usable, self.unaligned = _sort_out(prepared)
        if not usable:
            raise InputError(f"no example can be aligned; the first is {self.unaligned[0]}")
        if self.unaligned:
            progress.warn(unaligned_report(self.unaligned, len(examples)))
        self.spoken = [item.spoken for item in usable]
        for warning in value_warnings(self.spoken):
            progress.warn(warning)

        self.inventory = Inventory.of_trees(item.tree for item in self.spoken)
        for warning in idle_types(catalog.types, self.inventory):
            progress.warn(warning)
        self._node_stacks = node_stacks(usable, self.inventory)
        if for_crf:
            self.inventory = self.inventory.composed(np.bincount(self._node_stacks))
        self.inventory = with_roots(self.inventory, labels)
        self.output_constraints = OutputConstraints.learn(
            self.spoken, self.inventory, settings, labels
        )

        dev_tokens = map(sentences.tokens_of, itertools.count(len(examples)))
        annotations = list(map(annotator.annotate, dev, dev_tokens))
        slot_types.pin(annotations, self.inventory.symbols)
        self.dev = [annotation.example for annotation in annotations]
        annotator.fit_templates(annotations, self.inventory.templates)
        prepared += [
            known_to(self.inventory, item) for item in prepare(annotations, self.defaults, settings)
        ]
        usable_dev, _ = _sort_out(prepared[len(examples) :])
        self.examples = usable + usable_dev
        self.training: Flags = np.arange(len(self.examples)) < len(usable)
        self.sentences = sentences.only(np.array([isinstance(i, Alignable) for i in prepared]))
        self.vectors = default_vectors(sentences.spelling.split("\n")) if for_crf else None
        """The table of pretrained word vectors, if one suits the corpus."""
        self.corpus = Corpus([example.constraint for example in self.examples])
        self._node_stacks = np.concatenate(
            [self._node_stacks, node_stacks(usable_dev, self.inventory)]
        )
        self.cell_states = self.corpus.cell_states(self.inventory.stacks, self._node_stacks)

    def _annotate(
        self, annotator: Annotator, examples: Sequence[Example], progress: Progress
    ) -> tuple[list[Annotation], Tokenisation]:
        """Once to learn the tokenisation conventions, and again where those change the words."""
        sentences = Sentences.of([example.utterance for example in examples])
        read = progress.track(examples, "Reading examples")
        annotations = list(map(annotator.annotate, read, sentences.tokens()))
        accented_numbers = sorted(word for word in self.numbers.parts if not word.isascii())
        tokenisation = learn_tokenisation(annotations, self.catalog, accented_numbers)
        retokenised = Retokeniser(tokenisation, self.catalog)(sentences)
        for number, tokens in enumerate(() if retokenised is sentences else retokenised.tokens()):
            if tokens != annotations[number].tokens:
                annotations[number] = annotator.annotate(examples[number], tokens)
        return annotations, tokenisation

    @functools.cached_property
    def anonymised_sentences(self) -> Sentences:
        """With a stand-in for each of the `unstored_words`, for models that keep a word list."""
        if not self.unstored_words:
            return self.sentences
        random = np.random.default_rng(self.seed)
        stand_ins = {
            word: _DIGIT.sub(lambda _: str(random.integers(10)), word)
            if word[-1].isdecimal()
            else f"…{number}…"
            for number, word in enumerate(sorted(self.unstored_words), start=1)
        }
        words = self.sentences.spelling.split("\n")
        return self.sentences.seen_as([stand_ins.get(word, word) for word in words])

    @functools.cached_property
    def units(self) -> Units:
        return Units(self.inventory)

    @functools.cached_property
    def lattice(self) -> Lattice:
        return self.output_constraints.lattice(self.inventory, self.settings, self.units.of_stack)

    def annotations(self, chosen: Flags) -> list[Annotation]:
        return [self.examples[number].spoken.annotation for number in np.flatnonzero(chosen)]

    def stacks_of(self, example: int) -> Ints:
        """The stack of each of its concepts that takes words."""
        starts = self.corpus.node_starts
        return self._node_stacks[starts[example] + 1 : starts[example + 1]]

    def stack_counts(self, chosen: Flags) -> Ints:
        nodes = np.repeat(chosen, np.diff(self.corpus.node_starts))
        return np.bincount(self._node_stacks[nodes], minlength=len(self.inventory.tops))

    def splits(self, folds: int, wanted: int, smallest_dev: int, largest: int) -> list[Split]:
        """The `largest` sample of dev; and folds, if that has fewer than `smallest_dev` examples.

        They are added until `wanted` examples are held out. A large corpus is cut into more than
        `folds`, so that one is enough.
        """
        chosen = np.sort(np.random.default_rng(self.seed).permutation(len(self.dev))[:largest])
        dev = [self.dev[at] for at in chosen]
        splits = [Split(self.training, ~self.training, dev)] if dev else []
        count = len(self.spoken)
        held = len(dev)
        for _, positions in split_into_folds(count, max(folds, count // wanted), self.seed):
            if positions and len(dev) < smallest_dev and held < wanted:
                held_out = np.isin(np.arange(len(self.training)), positions)
                examples = [self.spoken[at].annotation.example for at in positions]
                splits.append(Split(self.training & ~held_out, held_out, examples))
                held += len(positions)
        return splits


def _sort_out(prepared: Sequence[Alignable | Unaligned]) -> tuple[list[Alignable], list[Unaligned]]:
    usable = [item for item in prepared if isinstance(item, Alignable)]
    return usable, [item for item in prepared if isinstance(item, Unaligned)]

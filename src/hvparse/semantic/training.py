"""Training, from examples to a model."""

import dataclasses
import functools
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from hvparse.errors import InputError
from hvparse.scoring.meanings import MeaningScores
from hvparse.semantic.annotation import Annotator
from hvparse.semantic.decoder import Decoder
from hvparse.semantic.defaults import find_defaults
from hvparse.semantic.diagnosis import unaligned_report, value_warnings
from hvparse.semantic.em import Estimator
from hvparse.semantic.habits import Habits
from hvparse.semantic.lexicon import Lexicon
from hvparse.semantic.model import Model
from hvparse.semantic.negatives import Extractor, choose_targets, epsilon_start
from hvparse.semantic.novelty import novelty_limit
from hvparse.semantic.preparation import Alignable, Unaligned, known_to, prepare
from hvparse.semantic.settings import Settings
from hvparse.semantic.slots import learn_slots, repeated_values
from hvparse.semantic.symbols import Inventory
from hvparse.semantic.values import Values
from hvparse.text.catalog import Catalog
from hvparse.text.numbers import Numbers
from hvparse.trees.examples import Example
from hvparse.work.folds import split_into_folds
from hvparse.work.kernel import Flags, Floats
from hvparse.work.progress import Progress

_FOLDS = 3
_HELD_OUT = 1000  # Examples; enough to fit a few weights and to tell two models apart.
_SMALLEST_DEV = 300  # With fewer examples, choices are noise; folds then help out.


class _Split(NamedTuple):
    """Flags over the estimator's examples, and the held-out examples to parse."""

    training: Flags
    held_out: Flags
    examples: Sequence[Example]


class Training:
    """Reads and prepares a corpus once, then trains on it with any negative examples."""

    def __init__(
        self,
        examples: Sequence[Example],
        dev: Sequence[Example] | None,
        catalog: Catalog,
        numbers: Numbers,
        settings: Settings,
        seed: int,
        jobs: int | None,
        progress: Progress,
    ) -> None:
        self._progress, self._jobs = progress, jobs
        several_roots = any(len(example.meaning) > 1 for example in examples)
        settings = dataclasses.replace(settings, several_roots=several_roots)
        annotator = Annotator(catalog, numbers)
        annotations = list(map(annotator.annotate, progress.track(examples, "Reading examples")))
        defaults = find_defaults(annotations)
        usable, self.unaligned = _sort_out(prepare(annotations, defaults, settings))
        if not examples:
            raise InputError("there are no examples to train on; give some, apart from any for dev")
        if not usable:
            raise InputError(f"no example can be aligned; the first is {self.unaligned[0]}")
        if self.unaligned:
            progress.warn(unaligned_report(self.unaligned, len(examples)))

        spoken = [item.spoken for item in usable]
        for warning in value_warnings(spoken):
            progress.warn(warning)
        annotations = [item.annotation for item in spoken]
        sentences = [annotation.tokens.words for annotation in annotations]
        inventory = Inventory.of_trees((item.parents, item.symbols) for item in spoken)
        known_values = Catalog() if settings.paper else repeated_values(annotations)
        lexicon = Lexicon.learn(
            sentences, numbers, catalog, known_values, neighbours=not settings.paper
        )
        used = {symbol.label for symbol in inventory.symbols}.union(*lexicon.catalog.seen)
        if idle := ", ".join(label for label in catalog.entries if label not in used):
            progress.warn(f"no example has a concept or an entry for the catalog's {idle}")
        self._model = functools.partial(
            Model,
            settings,
            inventory,
            Habits.learn(spoken, inventory, settings),
            lexicon,
            Values(learn_slots(annotations, catalog, numbers), catalog, numbers),
            defaults,
            novelty_limit(sentences),
        )

        # Dev examples join the corpus only to be aligned: they are never flagged for training.
        prepared = prepare(list(map(annotator.annotate, dev or ())), defaults, settings)
        usable_dev, unaligned_dev = _sort_out([known_to(inventory, item) for item in prepared])
        if unaligned_dev:
            share = f"{len(unaligned_dev)} of {len(prepared)}"
            progress.note(f"{share} dev examples cannot be aligned, so they fit no weights.")
        corpus = usable + usable_dev
        self.estimator = Estimator(corpus, inventory, lexicon, settings, jobs)
        self._training = np.arange(len(corpus)) < len(usable)
        self._splits = [_Split(self._training, ~self._training, _sample(dev, seed))] if dev else []
        if len(usable_dev) < _SMALLEST_DEV:
            self._splits += _folds([item.example for item in annotations], self._training, seed)

    def model(self, targets: Collection[str] | None, dominating: Collection[str] | None) -> Model:
        """`targets` of None are chosen on held-out data."""
        extractor = Extractor(self.estimator, dominating)
        if targets is None:
            targets = self._choose_targets(extractor) if extractor.candidates else []
        extractor.require_known(targets)
        negatives = extractor.extract(targets, self._training)
        expectation = self.estimator.run(epsilon_start(negatives), self._training, self._progress)
        smoothing = self.estimator.fit_smoothing(expectation, [split[:2] for split in self._splits])
        return self._model(self.estimator.model(expectation, self._training, smoothing), negatives)

    def _choose_targets(self, extractor: Extractor) -> list[str]:
        estimator = self.estimator
        smoothing: list[Floats] = []

        gold = [example for split in self._splits for example in split.examples]

        def held_out_scores(targets: Sequence[str]) -> MeaningScores:
            parsed = []
            for training, held_out, examples in self._splits:
                negatives = extractor.extract(targets, training)
                expectation = estimator.run(epsilon_start(negatives), training)
                if not smoothing:  # Fitted once, so that trials differ in their targets alone.
                    smoothing.extend(estimator.fit_smoothing(expectation, [(training, held_out)]))
                model = self._model(estimator.model(expectation, training, smoothing), negatives)
                results = Decoder(model).parse(
                    (example.text for example in examples), jobs=self._jobs
                )
                parsed += [Example(result.text, result.meaning) for result in results]
            return MeaningScores(gold, parsed, ordered=model.settings.ordered)

        return choose_targets(extractor.candidates, held_out_scores, self._progress)


def _sort_out(
    prepared: Sequence[Alignable | Unaligned],
) -> tuple[list[Alignable], list[Unaligned]]:
    usable = [item for item in prepared if isinstance(item, Alignable)]
    return usable, [item for item in prepared if isinstance(item, Unaligned)]


def _folds(examples: Sequence[Example], training: Flags, seed: int) -> list[_Split]:
    """As many folds as hold out enough examples: all three of a small corpus, one of a large."""
    folds = split_into_folds(len(examples), max(_FOLDS, len(examples) // _HELD_OUT), seed)
    splits: list[_Split] = []
    for _, positions in folds:
        if positions and sum(len(split.examples) for split in splits) < _HELD_OUT:
            held_out = np.isin(np.arange(len(training)), positions)
            splits.append(
                _Split(training & ~held_out, held_out, [examples[at] for at in positions])
            )
    return splits


def _sample(examples: Sequence[Example], seed: int) -> list[Example]:
    chosen = np.random.default_rng(seed).permutation(len(examples))[:_HELD_OUT]
    return [examples[at] for at in np.sort(chosen)]

"""Training with many intents: each batch is scored for the slots of only a shortlist of them.

This is a sampled softmax (Jean et al. 2015). A shortlist has the roots of the batch's own examples,
and rivals that are drawn by the root classifier's probabilities, with the Gumbel-top-k trick. The
other roots still compete, but with nothing below them: without them, intents are learnt less well.
"""

from typing import NamedTuple

import numpy as np

from hvparse.lattice.moves import PUSHED_UNIT, UNIT, Lattice
from hvparse.runtime.kernel import Floats, Ints
from hvparse.semantic.crf.classifier import RootClassifier
from hvparse.semantic.data.training_set import TrainingSet
from hvparse.semantic.data.units import UNITS_A_REGISTER, Units
from hvparse.semantic.features.extra import by_sentence
from hvparse.semantic.features.training_features import TrainingFeatures

_MANY_ROOTS = 64
_MANY_SLOTS = 256  # Units below the roots. With fewer, a shortlist saves no time.
_RIVALS = 32


class Shortlist(NamedTuple):
    """The part of the free lattice that a batch is trained on."""

    units: Ints | None
    """Those that are scored, in ascending order. None stands for all."""
    lattice: Lattice
    """Its units are numbered by their places in `units`."""
    root_units: Ints
    """Numbered likewise."""
    penalties: Floats | np.float32
    """[state]: added to the transitions. They are -inf below the other roots, and else zero."""

    @classmethod
    def of_all(cls, training_set: TrainingSet) -> "Shortlist":
        return cls(None, training_set.lattice, training_set.units.roots, np.float32(0))


def needs_shortlists(units: Units, classifier: RootClassifier) -> bool:
    has_many_slots = units.count - len(units.roots) > _MANY_SLOTS
    return classifier.exclusive and len(classifier.labels) > _MANY_ROOTS and has_many_slots


class ShortlistSampler:
    def __init__(
        self,
        training_set: TrainingSet,
        chosen: Ints,
        features: TrainingFeatures,
        classifier: RootClassifier,
    ) -> None:
        """For the `chosen` examples, which have these `features`."""
        self._training_set = training_set
        self._chosen = chosen
        classes = {label: number for number, label in enumerate(classifier.labels)}
        paths = training_set.inventory.label_paths
        self._class_of_stack = np.array([classes[path[0]] if path else 0 for path in paths])
        self._priorities = classifier.log_probabilities(
            features.sentences, by_sentence(features.extras.values()), features.word_vectors
        )
        """[chosen example, class]: a log-probability, or infinity for the example's own roots."""
        for row, example in enumerate(chosen):
            self._priorities[row, self._class_of_stack[training_set.stacks_of(example)]] = np.inf

    def draw(self, examples: Ints, random: np.random.Generator) -> Shortlist:
        training_set = self._training_set
        units = training_set.units
        priorities = self._priorities[np.searchsorted(self._chosen, examples)].max(axis=0)
        size = np.count_nonzero(priorities == np.inf) + _RIVALS
        is_drawn = np.zeros(len(priorities), np.bool_)
        is_drawn[(priorities + random.gumbel(size=len(priorities))).argsort()[-size:]] = True
        is_listed = is_drawn[self._class_of_stack] | (training_set.inventory.stacks.depths <= 1)

        is_scored = np.zeros(units.count, np.bool_)
        is_scored[units.of_stack[is_listed]] = True
        padding = -is_scored.sum() % UNITS_A_REGISTER
        is_scored[np.flatnonzero(~is_scored)[:padding]] = True
        # The search still reads the emissions of a stack that it rules out, so each needs a place.
        places = np.maximum(np.cumsum(is_scored) - 1, 0)
        penalties = np.where(is_listed, np.float32(0), np.float32(-np.inf))
        return Shortlist(
            units=np.flatnonzero(is_scored),
            lattice=_renumbered(training_set.lattice, places),
            root_units=places[units.roots],
            penalties=penalties.take(training_set.inventory.stacks.stack_of_state),
        )


def _renumbered(lattice: Lattice, places: Ints) -> Lattice:
    """`places` [unit] are the units' new numbers."""
    pushes = lattice.pushes.copy()
    pushes[:, PUSHED_UNIT] = places.take(pushes[:, PUSHED_UNIT])
    states = lattice.states.copy()
    states[:, UNIT] = places.take(states[:, UNIT])
    return lattice._replace(pushes=pushes, states=states)

"""Training the CRF's scorers on the constraints of a corpus."""

import functools
from collections.abc import Callable
from typing import Protocol, TypeVar

import numpy as np

from hvparse.lattice.corpus import starts_of
from hvparse.semantic.course import Course
from hvparse.semantic.crf.clues import Clues
from hvparse.semantic.crf.evidence import Blur, Evidence
from hvparse.semantic.crf.linear_learning import LinearLearner
from hvparse.semantic.crf.loss import Cells, find_slopes, weigh_cells
from hvparse.semantic.crf.model import Crf
from hvparse.semantic.crf.network import Network
from hvparse.semantic.crf.network_learning import NetworkLearner
from hvparse.semantic.crf.recipes import LARGE, Schedule, recipe_for
from hvparse.semantic.crf.step_scores import StepFeatures, StepLearner
from hvparse.work.kernel import Flags, Floats, Ints
from hvparse.work.progress import Progress

_BEAM = 5.5
_FEWEST_STEPS = 200


View = TypeVar("View", contravariant=True)


class Learner(Protocol[View]):
    def scores(self, view: View, first: int, last: int, /) -> Floats:
        """[word, unit, part], for these sentences of a pass."""

    def learn(self, slopes: Floats, pace: float) -> None:
        """From the slopes of the last scores. The `pace` falls from one to zero."""


class Fitting:
    """Trains on the `chosen` examples of a course, starting from a guess at their alignments."""

    def __init__(self, course: Course, chosen: Flags, guess: Floats, progress: Progress) -> None:
        self._course, self._chosen, self._progress = course, np.flatnonzero(chosen), progress
        self.random = np.random.default_rng(course.seed)
        self.evidence = Evidence(course, chosen)
        corpus = course.corpus
        self._cells = Cells(corpus.cell_starts, corpus.cell_steps, course.cell_states)
        self._step_features = StepFeatures(course.inventory, course.stack_counts(chosen))
        self._has_choices = np.diff(corpus.cell_starts) > 2 * np.diff(corpus.word_starts)
        # A relaxed graph lets concepts go unsaid, and the CRF would learn to leave them so.
        self._has_choices &= [not example.constraint.shape.relaxed for example in course.examples]
        self.wanted = guess.copy()
        """[cell]: its probability, given its example's meaning."""

    def crf(self) -> Crf:
        """The linear scorer settles the alignments, so that the networks agree with it on them."""
        evidence, units = self.evidence, self._course.units
        recipe = recipe_for(len(self._chosen), self._course.inventory.stacks.depths.max())
        share = 1 / (1 + recipe.networks)

        def taught(learner: Learner[Clues], schedule: Schedule, blur: Blur) -> Floats:
            view = functools.partial(evidence.blurred, blur=blur, random=self.random)
            self.teach(learner, steps := self.new_steps(), schedule, view)
            return steps.scores * np.float32(share)

        linear = LinearLearner(evidence.keys, units.shared, units.count, recipe.manner)
        steps, networks = taught(linear, recipe.weighing, recipe.linear_blur), []
        for _ in range(recipe.networks):
            network = NetworkLearner(evidence.common_count, units.count, recipe.size, self.random)
            steps += taught(network, recipe.teaching, recipe.network_blur)
            networks.append(network.model(share))
        kept = evidence.worth_keeping(linear.voters())
        return Crf(
            evidence.keys[kept],
            evidence.known_values,
            evidence.listings,
            linear.model(kept, share),
            Network(*map(np.stack, zip(*networks, strict=True))),
            steps,
        )

    def new_steps(self) -> StepLearner:
        return StepLearner(self._step_features)

    def teach(
        self,
        learner: Learner[View],
        steps: StepLearner,
        schedule: Schedule,
        view: Callable[[Ints], View],
        shuffle: Callable[[int], Ints] | None = None,
    ) -> None:
        """Each pass takes a `view` of the examples in a new order, which suits the batch size."""
        course, count = self._course, len(self._chosen)
        lengths, weights = np.diff(course.corpus.word_starts), np.zeros(len(self.wanted))
        batch = schedule.batches[count >= LARGE]
        passes = int(np.clip(round(schedule.effort / count**0.5), *schedule.passes))
        if schedule.pace == 1:
            passes = max(passes, min(_FEWEST_STEPS * batch // count, _FEWEST_STEPS // 2))
        for done in self._progress.track(range(passes), schedule.task):
            order = shuffle(batch) if shuffle else self.random.permutation(count)
            seen, examples = view(order), self._chosen[order]
            starts = starts_of(lengths[examples])
            for first in range(0, len(order), batch):
                last = min(first + batch, len(order))
                own, concepts = examples[first:last], learner.scores(seen, first, last)
                scored = own, starts[first : last + 1], steps.scores, concepts
                if schedule.realign and done and (open_ended := own[self._has_choices[own]]).size:
                    weigh_cells(course.lattice.states, self._cells, *scored, weights)
                    course.corpus.expect_in(open_ended, weights, self.wanted)
                slopes = find_slopes(
                    course.lattice, self._cells, self.wanted, *scored, _BEAM, steps.slopes
                )
                if not course.habits.fillers:
                    slopes[:, course.units.roots[:, None], schedule.idle_for_roots] = 0
                left = 1 - (done + first / len(order)) / passes
                learner.learn(slopes, schedule.pace * min(1.0, 1.5 * left))
                steps.learn(schedule.pace * min(1.0, 1.5 * left))

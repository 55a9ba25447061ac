"""Training the CRF's scorers on the constraints of a corpus."""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

import numpy as np

from hvparse.lattice.moves import PARTS
from hvparse.semantic.course import Course
from hvparse.semantic.crf.evidence import Evidence
from hvparse.semantic.crf.linear_learning import LinearLearner
from hvparse.semantic.crf.loss import Aim, Cells, Loss, find_slopes, weigh_cells
from hvparse.semantic.crf.model import Crf
from hvparse.semantic.crf.network_learning import NetworkLearner
from hvparse.semantic.crf.recipes import Schedule, recipe_for
from hvparse.semantic.crf.step_scores import StepFeatures, StepLearner
from hvparse.work.crew import crew
from hvparse.work.kernel import Flags, Floats, Ints
from hvparse.work.pool import ordered_map
from hvparse.work.progress import Progress

_BEAM = 5.5
_SHARD = 32  # Sentences that one thread studies at a time. The model must not depend on `jobs`.
_FEW_CHOICES = 0.1  # Of examples. Below this, the HVS model's alignments will do.


View = TypeVar("View", contravariant=True)
Lesson = TypeVar("Lesson")


class Learner(Protocol[View, Lesson]):
    def study(self, view: View, first: int, last: int, loss: Loss, /) -> Lesson:
        """Score these sentences of a pass. It changes no weight, so threads can share a batch."""

    def learn(self, lessons: Sequence[Lesson], pace: float, /) -> None:
        """Take one step. The `pace` falls from one to zero."""


class Fitting:
    """Trains on the `chosen` examples of a course, starting from a guess at their alignments."""

    def __init__(
        self, course: Course, chosen: Flags, guess: Floats, jobs: int, progress: Progress
    ) -> None:
        self._course, self._chosen, self._progress = course, np.flatnonzero(chosen), progress
        self._jobs = jobs
        self.random = np.random.default_rng(course.seed)
        self._recipe = recipe_for(len(self._chosen), course.inventory.stacks.depths.max())
        self.evidence = Evidence(course, chosen, self._recipe.embedded)
        corpus = course.corpus
        self._cells = Cells(
            corpus.word_starts, corpus.cell_starts, corpus.cell_steps, course.cell_states
        )
        self._step_features = StepFeatures(course.inventory, course.stack_counts(chosen))
        self._has_choices = np.diff(corpus.cell_starts) > 2 * np.diff(corpus.word_starts)
        # A relaxed graph lets concepts go unsaid, and the CRF would learn to leave them so.
        self._has_choices &= [not example.constraint.shape.relaxed for example in course.examples]
        self.wanted = guess.copy()
        """[cell]: its probability, given its example's meaning."""
        self._weights = np.zeros(len(guess))

    def crf(self) -> Crf:
        """The linear scorer settles the alignments, so that the network agrees with it on them."""
        evidence, units, recipe = self.evidence, self._course.units, self._recipe
        share, steps = recipe.linear_share, [self.new_steps(), self.new_steps()]
        linear = LinearLearner(evidence.keys, units.shared, units.count, recipe.manner)
        if share or self._has_choices[self._chosen].mean() > _FEW_CHOICES:
            view = functools.partial(evidence.blurred, blur=recipe.linear_blur)
            self.teach(linear, steps[0], recipe.weighing, view)
        network = NetworkLearner(evidence.common_count, units.count, recipe.size, self.random)
        view = functools.partial(evidence.blurred, blur=recipe.network_blur)
        self.teach(network, steps[1], recipe.teaching, view)
        kept = evidence.worth_keeping(linear.voters())
        return Crf(
            evidence.keys[kept],
            evidence.known_values,
            evidence.listings,
            linear.model(kept, share),
            *network.model(1 - share),
            share * steps[0].scores + (1 - share) * steps[1].scores,
        )

    def new_steps(self) -> StepLearner:
        return StepLearner(self._step_features)

    def teach(
        self,
        learner: Learner[View, Lesson],
        steps: StepLearner,
        schedule: Schedule,
        view: Callable[[Ints, np.random.Generator], View],
        shuffle: Callable[[int, np.random.Generator], Ints] | None = None,
    ) -> None:
        """Each pass takes a `view` of the examples in a new order, which suits the batch size."""
        count = len(self._chosen)
        batch, passes = schedule.batch_for(count), schedule.passes_for(count)

        def prepare(random: np.random.Generator) -> tuple[View, Ints]:
            order = shuffle(batch, random) if shuffle else random.permutation(count)
            return view(order, random), self._chosen[order]

        def study(seen: View, examples: Ints, done: int, shard: slice) -> tuple[Lesson, Floats]:
            own, step_slopes = examples[shard], np.zeros_like(steps.scores)
            realign = schedule.realign and done > 0
            loss = functools.partial(self._slopes, own, steps.scores, step_slopes, realign, aim)
            return learner.study(seen, shard.start, shard.stop, loss), step_slopes

        aim, threads = self._aim(schedule), min(self._jobs, -(-batch // _SHARD))
        prepared = ordered_map(prepare, self.random.spawn(passes), min(threads, 2))
        tracked = self._progress.track(prepared, schedule.task, passes)
        with crew(threads) as share_out:
            for done, (seen, examples) in enumerate(tracked):
                for first, last in _runs(0, len(examples), batch):
                    shards = list(itertools.starmap(slice, _runs(first, last, _SHARD)))
                    studied = share_out(functools.partial(study, seen, examples, done), shards)
                    lessons, step_slopes = zip(*studied, strict=True)
                    left = 1 - (done + first / len(examples)) / passes
                    pace = schedule.pace * min(1.0, 1.5 * left)
                    learner.learn(lessons, pace)
                    steps.learn(functools.reduce(np.add, step_slopes), pace)

    def _aim(self, schedule: Schedule) -> Aim:
        parts = np.array([] if self._course.habits.fillers else schedule.idle_for_roots, np.int64)
        idle = self._course.units.roots[:, None] * PARTS + parts
        return Aim(_BEAM, schedule.foresight, idle.ravel())

    def _slopes(
        self,
        examples: Ints,
        steps: Floats,
        step_slopes: Floats,
        realign: bool,
        aim: Aim,
        concepts: Floats,
    ) -> Floats:
        course, scored = self._course, (examples, steps, concepts)
        if realign and (open_ended := examples[self._has_choices[examples]]).size:
            weigh_cells(course.lattice.states, self._cells, *scored, self._weights)
            course.corpus.expect_in(open_ended, self._weights, self.wanted)
        return find_slopes(course.lattice, self._cells, self.wanted, *scored, aim, step_slopes)


def _runs(first: int, last: int, size: int) -> list[tuple[int, int]]:
    return [(start, min(start + size, last)) for start in range(first, last, size)]

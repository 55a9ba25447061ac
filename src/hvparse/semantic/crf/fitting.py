"""Training the CRF's scorers on the constraints of a corpus."""

from typing import NamedTuple, Protocol

import numpy as np

from hvparse.lattice.moves import CLOSES, HOLDS, SAYS
from hvparse.semantic.course import Course
from hvparse.semantic.crf.clues import Clues
from hvparse.semantic.crf.evidence import Evidence
from hvparse.semantic.crf.linear import LinearLearner
from hvparse.semantic.crf.loss import Cells, find_slopes, weigh_cells
from hvparse.semantic.crf.model import Crf
from hvparse.semantic.crf.network import NetworkLearner, Size
from hvparse.semantic.crf.step_scores import StepFeatures, StepLearner
from hvparse.work.kernel import Flags, Floats
from hvparse.work.progress import Progress

_BEAM = 5.5
_FEWEST_STEPS = 200


class Schedule(NamedTuple):
    """Passes fall with the square root of the number of examples, within bounds."""

    task: str
    effort: int
    passes: tuple[int, int]
    batches: tuple[int, int]
    """For a small corpus, and for a large one."""
    dropout: float
    """Of clues."""
    idle_for_roots: list[int]
    """The parts that stay unlearnt for a root that has the whole sentence."""


_LINEAR = Schedule("Weighing clues", 700, (5, 20), (4, 8), 0.5, [HOLDS, CLOSES, SAYS])
_NETWORK = Schedule("Training the network", 600, (10, 30), (8, 32), 0.1, [HOLDS])
_SIZE = Size(layers=2, channels=64, gates=32)
_LARGE = 3000  # Examples.


class Learner(Protocol):
    def scores(self, clues: Clues, first: int, last: int) -> Floats:
        """[word, unit, part], for these sentences."""

    def learn(self, slopes: Floats, pace: float) -> None:
        """From the slopes of the last scores. The `pace` falls from one to zero."""


class Fitting:
    """Trains on the `chosen` examples of a course, starting from a guess at their alignments."""

    def __init__(self, course: Course, chosen: Flags, guess: Floats, progress: Progress) -> None:
        self._course, self._chosen, self._progress = course, np.flatnonzero(chosen), progress
        self._random = np.random.default_rng(course.seed)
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
        """The linear scorer settles the alignments, so that the network agrees with it on them."""
        evidence, units = self.evidence, self._course.units
        linear = LinearLearner(evidence.keys, units.shared, units.count)
        steps = self.teach(linear, _LINEAR, realign=True)
        network = NetworkLearner(evidence.common_count, units.count, _SIZE, self._random)
        steps += self.teach(network, _NETWORK, realign=False)
        kept = evidence.worth_keeping(linear.voters())
        return Crf(
            evidence.keys[kept],
            evidence.known_values,
            evidence.listings,
            linear.model(kept, 0.5),
            network.model(0.5),
            steps / 2,
        )

    def teach(self, learner: Learner, schedule: Schedule, *, realign: bool) -> Floats:
        """Return the step scores that were learnt beside it."""
        course, steps, count = self._course, StepLearner(self._step_features), len(self._chosen)
        weights = np.zeros(len(self.wanted) if realign else 0)
        batch = schedule.batches[count >= _LARGE]
        passes = int(np.clip(round(schedule.effort / count**0.5), *schedule.passes))
        passes = max(passes, min(_FEWEST_STEPS * batch // count, _FEWEST_STEPS // 2))
        for done in self._progress.track(range(passes), schedule.task):
            order = self._random.permutation(count)
            clues = self.evidence.blurred(order, schedule.dropout, self._random)
            for first in range(0, count, batch):
                last = min(first + batch, count)
                examples, starts = (
                    self._chosen[order[first:last]],
                    clues.word_starts[first : last + 1],
                )
                scored = examples, starts, steps.scores, learner.scores(clues, first, last)
                if realign and done and (open_ended := self._has_choices[examples]).any():
                    weigh_cells(course.lattice.states, self._cells, *scored, weights)
                    course.corpus.expect_in(examples[open_ended], weights, self.wanted)
                slopes = find_slopes(
                    course.lattice, self._cells, self.wanted, *scored, _BEAM, steps.slopes
                )
                if not course.habits.fillers:
                    slopes[:, course.units.roots[:, None], schedule.idle_for_roots] = 0
                pace = min(1.0, 1.5 * (1 - (done + first / count) / passes))
                learner.learn(slopes, pace)
                steps.learn(pace)
        return steps.scores

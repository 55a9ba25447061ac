"""Training a parser with an encoder, which is fine-tuned only once."""

import dataclasses
from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from hvparse.lattice.moves import HOLDS
from hvparse.semantic.course import Course
from hvparse.semantic.crf.fitting import Fitting
from hvparse.semantic.crf.recipes import Schedule
from hvparse.semantic.crf.step_scores import StepLearner
from hvparse.semantic.encoder.finetuning import EncoderLearner, Pretrained, quantised, seeded
from hvparse.semantic.encoder.pieces import Pieces, cut, phrasings
from hvparse.semantic.encoder.runtime import Encoder
from hvparse.semantic.hvs.training import HvsTraining
from hvparse.semantic.judging.hearing import Hearing, hear
from hvparse.semantic.judging.tuning import FEWEST_LISTS, USUAL_WEIGHTS, tune
from hvparse.semantic.model import Model
from hvparse.semantic.training import fit_crf
from hvparse.trees.examples import Example
from hvparse.work.kernel import Flags, Ints
from hvparse.work.pool import thread_count
from hvparse.work.progress import Progress

_SCHEDULE = Schedule("Fine-tuning the encoder", 400, (3, 30), (8, 32), [HOLDS], foresight=0.0)
_CATCHING_UP = _SCHEDULE._replace(task="Learning the held-out examples", passes=(3, 3), pace=0.4)
_SHARE = 0.7
_SWAPPED = 0.3  # Of values.
_FOLDS, _HELD_OUT, _MOST_HELD_OUT = 5, 500, 1500
_MOST_LOST = 0.3  # Points of exact match that quantising may cost.


def train_with_encoder(
    course: Course,
    hvs: HvsTraining,
    targets: Collection[str],
    pretrained: Pretrained,
    jobs: int | None,
    progress: Progress,
) -> Model:
    """With no dev set, one part is held out, and is learnt after the judge has heard it."""
    folds = min(_FOLDS, max(3, len(course.spoken) // FEWEST_LISTS))
    splits = course.splits(folds, _HELD_OUT, FEWEST_LISTS, _MOST_HELD_OUT)
    usable = [split for split in splits if len(split.examples) >= FEWEST_LISTS]
    training, _, held_out = usable[0] if usable else (course.training, None, [])
    with seeded(course.seed, thread_count(jobs)):
        learner = EncoderLearner(pretrained, course.units.count)
        model, fitting = fit_crf(course, hvs, targets, training, None, thread_count(jobs), progress)
        steps = fitting.new_steps()
        _fine_tune(fitting, pretrained, learner, steps, _SCHEDULE)
        model = dataclasses.replace(model, encoder=_exported(pretrained, learner, steps))
        some = [spoken.annotation.example for spoken in course.spoken[:_HELD_OUT]]
        model, hearing = _quantised_if_cheap(model, held_out or some, progress)
        assert model.judge and model.encoder
        judge = tune(model.judge, [[hearing]] if held_out else [], course.seed, progress)
        if (training == course.training).all():
            return dataclasses.replace(model, judge=judge)

        whole, fitting = fit_crf(
            course, hvs, targets, course.training, None, thread_count(jobs), progress
        )
        _fine_tune(
            fitting, pretrained, learner, steps, _CATCHING_UP, ~training[: len(course.spoken)]
        )
        encoder = _exported(pretrained, learner, steps)
    assert whole.judge
    encoder = _quantised(encoder) if model.encoder.quantised else encoder
    judge = dataclasses.replace(judge, census=whole.judge.census)
    return dataclasses.replace(whole, encoder=encoder, judge=judge)


def _fine_tune(
    fitting: Fitting,
    pretrained: Pretrained,
    learner: EncoderLearner,
    steps: StepLearner,
    schedule: Schedule,
    missed: Flags | None = None,
) -> None:
    """On every example; or on the `missed` ones, among as many others."""
    sentences = fitting.evidence.sentences
    words = np.array(sentences.spelling.split("\n"), object)
    alike: dict[tuple[int, int], list[int]] = defaultdict(list)
    for first, last, label in fitting.evidence.values.tolist():
        alike[label, last - first].append(first)

    def with_values_swapped(order: Ints, random: np.random.Generator) -> list[Pieces]:
        """A value gives way to one of its label and length, which leaves the alignment true."""
        swapped = words.copy()
        for (_, length), firsts in alike.items():
            for first, other in zip(firsts, random.permutation(firsts), strict=True):
                if random.random() < _SWAPPED:
                    swapped[first : first + length] = words[other : other + length]
        said = phrasings(sentences._replace(spelling="\n".join(swapped)))
        return [cut(pretrained.tokenizer, said[number]) for number in order]

    every = np.arange(len(sentences.starts) - 1)
    lengths = np.array(
        [pieces.pooling.shape[1] for pieces in with_values_swapped(every, fitting.random)]
    )

    def in_even_batches(batch: int, random: np.random.Generator) -> Ints:
        """Texts of about one length go together, as padding costs as much as text."""
        order = random.permutation(every)
        if missed is not None:
            others = order[~missed[order]][: missed.sum()]
            order = random.permutation(np.concatenate([every[missed], others]))
        runs = np.arange(len(order)) // (batch * batch // 2)
        order = order[np.lexsort((lengths[order], runs))]
        whole = len(order) // batch * batch
        return np.concatenate(
            [*random.permutation(order[:whole].reshape(-1, batch)), order[whole:]]
        )

    fitting.teach(learner, steps, schedule, with_values_swapped, shuffle=in_even_batches)


def _exported(pretrained: Pretrained, learner: EncoderLearner, steps: StepLearner) -> Encoder:
    tokenizer = pretrained.tokenizer.to_str().encode()
    return Encoder(pretrained.name, tokenizer, learner.graph(), False, steps.scores.copy(), _SHARE)


def _quantised(encoder: Encoder) -> Encoder:
    return dataclasses.replace(encoder, graph=quantised(encoder.graph), quantised=True)


def _quantised_if_cheap(
    model: Model, examples: Sequence[Example], progress: Progress
) -> tuple[Model, Hearing]:
    """The cost is in expected exact match: on a small set, one flipped example would decide."""
    assert model.encoder
    models = model, dataclasses.replace(model, encoder=_quantised(model.encoder))
    hearings = [hear(each, examples) for each in progress.track(models, "Trying quantisation")]
    exact, rough = (100 * h.lists.chances(h.lists.evidence @ USUAL_WEIGHTS) for h in hearings)
    cost, error = (exact - rough).mean(), (exact - rough).std() / len(exact) ** 0.5
    cheap = bool(cost - error < _MOST_LOST)
    progress.note(
        f"Quantising changes the expected exact match by {-cost:+.2f} ± {error:.2f} points, "
        f"so the encoder is {'' if cheap else 'not '}quantised."
    )
    return models[cheap], hearings[cheap]

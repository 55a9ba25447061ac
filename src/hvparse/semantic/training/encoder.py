"""Training a parser with an encoder, which is fine-tuned only once."""

import dataclasses
from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from hvparse.lattice.moves import HOLDS
from hvparse.ml.encoder.export import quantised
from hvparse.ml.encoder.finetuning import seeded
from hvparse.ml.encoder.pieces import Pieces
from hvparse.ml.encoder.pretrained import Pretrained
from hvparse.runtime.kernel import Flags, Ints
from hvparse.runtime.parallel import thread_count
from hvparse.runtime.progress import Progress
from hvparse.semantic.crf.configs import Schedule
from hvparse.semantic.crf.training import CrfTrainer
from hvparse.semantic.crf.transitions import TransitionLearner
from hvparse.semantic.data.training_set import TrainingSet
from hvparse.semantic.encoder.finetuning import EncoderLearner
from hvparse.semantic.encoder.runtime import Encoder, encoder_inputs
from hvparse.semantic.hvs.training import HvsTraining
from hvparse.semantic.model import Model
from hvparse.semantic.rescore.held_out import HeldOutLists
from hvparse.semantic.rescore.reranking import PRIOR_WEIGHTS
from hvparse.semantic.rescore.tuning import FEWEST_LISTS, tune
from hvparse.semantic.training.crf import fit_crf
from hvparse.semantic.training.held_out import parse_held_out, tune_doubt
from hvparse.trees.examples import Example

_SCHEDULE = Schedule(
    "Fine-tuning the encoder", 400, (3, 30), (8, 32), [HOLDS], prefix_loss_weight=0.0
)
_CATCHING_UP = _SCHEDULE._replace(
    task="Learning the held-out examples", epochs=(3, 3), rate_scale=0.4
)
_SHARE = 0.7
_SWAPPED = 0.3  # Of values.
_FOLDS, _HELD_OUT, _MOST_HELD_OUT = 5, 500, 1500
_MOST_LOST = 0.3  # Points of exact match that quantising may cost.


def train_with_encoder(
    training_set: TrainingSet,
    hvs: HvsTraining,
    targets: Collection[str],
    pretrained: Pretrained,
    jobs: int | None,
    progress: Progress,
) -> Model:
    """With no dev set, one part is held out, and is learnt after the judge has heard it."""
    folds = min(_FOLDS, max(3, len(training_set.spoken) // FEWEST_LISTS))
    splits = training_set.splits(folds, _HELD_OUT, FEWEST_LISTS, _MOST_HELD_OUT)
    usable = [split for split in splits if len(split.examples) >= FEWEST_LISTS]
    training, _, held_out = usable[0] if usable else (training_set.training, None, [])
    with seeded(training_set.seed, thread_count(jobs)):
        learner = EncoderLearner(pretrained, training_set.units.count)
        model, trainer = fit_crf(
            training_set, hvs, targets, training, None, thread_count(jobs), progress
        )
        transitions = trainer.new_transitions()
        _fine_tune(trainer, pretrained, learner, transitions, _SCHEDULE)
        model = dataclasses.replace(model, encoder=_exported(pretrained, learner, transitions))
        some = [spoken.annotation.example for spoken in training_set.spoken[:_HELD_OUT]]
        model, held_out_lists = _quantised_if_cheap(model, held_out or some, progress)
        model, fold_lists = tune_doubt(model, [[held_out_lists]] if held_out else [])
        assert model.rescorer and model.encoder and model.doubt
        rescorer = tune(model.rescorer, fold_lists, training_set.seed, progress)
        if (training == training_set.training).all():
            return dataclasses.replace(model, rescorer=rescorer)

        whole, trainer = fit_crf(
            training_set, hvs, targets, training_set.training, None, thread_count(jobs), progress
        )
        _fine_tune(
            trainer,
            pretrained,
            learner,
            transitions,
            _CATCHING_UP,
            ~training[: len(training_set.spoken)],
        )
        encoder = _exported(pretrained, learner, transitions)
    assert whole.rescorer and whole.doubt
    encoder = _quantised(encoder) if model.encoder.quantised else encoder
    rescorer = dataclasses.replace(rescorer, count_features=whole.rescorer.count_features)
    doubt = dataclasses.replace(model.doubt, usage=whole.doubt.usage)
    return dataclasses.replace(whole, encoder=encoder, rescorer=rescorer, doubt=doubt)


def _fine_tune(
    trainer: CrfTrainer,
    pretrained: Pretrained,
    learner: EncoderLearner,
    transitions: TransitionLearner,
    schedule: Schedule,
    missed: Flags | None = None,
) -> None:
    """On every example; or on the `missed` ones, among as many others."""
    sentences = trainer.features.sentences
    words = np.array(sentences.literal_spelling.split("\n"), object)
    alike: dict[tuple[int, int], list[int]] = defaultdict(list)
    for first, last, label in trainer.features.values.tolist():
        alike[label, last - first].append(first)

    def with_values_swapped(order: Ints, random: np.random.Generator) -> list[Pieces]:
        """A value gives way to one of its label and length, which leaves the alignment true."""
        swapped = words.copy()
        for (_, length), firsts in alike.items():
            for first, other in zip(firsts, random.permutation(firsts), strict=True):
                if random.random() < _SWAPPED:
                    swapped[first : first + length] = words[other : other + length]
        texts = encoder_inputs(dataclasses.replace(sentences, literal_spelling="\n".join(swapped)))
        return [pretrained.cutter.cut(texts[number]) for number in order]

    every = np.arange(len(sentences.starts) - 1)
    lengths = np.array(
        [pieces.pooling.shape[1] for pieces in with_values_swapped(every, trainer.random)]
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

    trainer.fit(learner, transitions, schedule, with_values_swapped, shuffle=in_even_batches)


def _exported(
    pretrained: Pretrained, learner: EncoderLearner, transitions: TransitionLearner
) -> Encoder:
    return Encoder(
        pretrained.name, learner.tuner.export(), False, transitions.scores.copy(), _SHARE
    )


def _quantised(encoder: Encoder) -> Encoder:
    tagger = dataclasses.replace(encoder.tagger, graph=quantised(encoder.tagger.graph))
    return dataclasses.replace(encoder, tagger=tagger, quantised=True)


def _quantised_if_cheap(
    model: Model, examples: Sequence[Example], progress: Progress
) -> tuple[Model, HeldOutLists]:
    """The cost is in expected exact match: on a small set, one flipped example would decide."""
    assert model.encoder
    models = model, dataclasses.replace(model, encoder=_quantised(model.encoder))
    fold_lists = [
        parse_held_out(each, examples) for each in progress.track(models, "Trying quantisation")
    ]
    exact, rough = (100 * h.lists.chances(h.lists.evidence @ PRIOR_WEIGHTS) for h in fold_lists)
    cost, error = (exact - rough).mean(), (exact - rough).std() / len(exact) ** 0.5
    cheap = bool(cost - error < _MOST_LOST)
    progress.note(
        f"Quantising changes the expected exact match by {-cost:+.2f} ± {error:.2f} points, "
        f"so the encoder is {'' if cheap else 'not '}quantised."
    )
    return models[cheap], fold_lists[cheap]

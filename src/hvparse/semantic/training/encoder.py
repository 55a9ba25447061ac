"""Training a parser with an encoder, which is fine-tuned only once."""

import dataclasses
from collections.abc import Collection, Sequence

from hvparse.ml.encoder.export import quantised
from hvparse.ml.encoder.finetuning import seeded
from hvparse.ml.encoder.pretrained import Pretrained
from hvparse.runtime.kernel import Floats
from hvparse.runtime.parallel import thread_count
from hvparse.runtime.progress import Progress
from hvparse.semantic.data.training_set import TrainingSet
from hvparse.semantic.encoder.finetuning import EncoderTrainer
from hvparse.semantic.encoder.runtime import Encoder
from hvparse.semantic.hvs.training import HvsTraining
from hvparse.semantic.model import Model
from hvparse.semantic.rescore.held_out import HeldOutLists
from hvparse.semantic.rescore.reranking import PRIOR_WEIGHTS
from hvparse.semantic.rescore.tuning import FEWEST_LISTS, tune
from hvparse.semantic.training.crf import fit_crf
from hvparse.semantic.training.held_out import parse_held_out, tune_doubt
from hvparse.trees.examples import Example

_FOLDS = 5
_HELD_OUT = 500
_MOST_HELD_OUT = 1500
_MOST_LOST = 0.3  # Points of exact match that quantising may cost.


def train_with_encoder(
    training_set: TrainingSet,
    hvs: HvsTraining,
    targets: Collection[str],
    pretrained: Pretrained,
    jobs: int | None,
    progress: Progress,
) -> Model:
    """With no dev set, one part is held out, and is learnt once the rescorer is fitted on it."""
    folds = min(_FOLDS, max(3, len(training_set.spoken) // FEWEST_LISTS))
    splits = training_set.splits(folds, _HELD_OUT, FEWEST_LISTS, _MOST_HELD_OUT)
    usable = [split for split in splits if len(split.examples) >= FEWEST_LISTS]
    training, _, held_out = usable[0] if usable else (training_set.training, None, [])
    with seeded(training_set.seed, thread_count(jobs)):
        model, trainer = fit_crf(
            training_set, hvs, targets, training, None, thread_count(jobs), progress
        )
        assert model.crf
        encoder_trainer = EncoderTrainer(pretrained, training_set, model.crf, trainer, training)
        encoder_trainer.fit(trainer, training)
        model = dataclasses.replace(model, encoder=encoder_trainer.export())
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
        encoder_trainer.fit(trainer, training_set.training, missed=~training)
        encoder = encoder_trainer.export()
    assert whole.rescorer and whole.doubt
    encoder = _quantised(encoder) if model.encoder.quantised else encoder
    rescorer = dataclasses.replace(rescorer, count_features=whole.rescorer.count_features)
    doubt = dataclasses.replace(model.doubt, usage=whole.doubt.usage)
    return dataclasses.replace(whole, encoder=encoder, rescorer=rescorer, doubt=doubt)


def _quantised(encoder: Encoder) -> Encoder:
    network = dataclasses.replace(encoder.network, graph=quantised(encoder.network.graph))
    return dataclasses.replace(encoder, network=network, quantised=True)


def _quantised_if_cheap(
    model: Model, examples: Sequence[Example], progress: Progress
) -> tuple[Model, HeldOutLists]:
    """The cost is in expected exact match: on a small set, one flipped example would decide."""
    assert model.encoder
    quantised_model = dataclasses.replace(model, encoder=_quantised(model.encoder))
    exact_lists, quantised_lists = (
        parse_held_out(each, examples)
        for each in progress.track([model, quantised_model], "Trying quantisation")
    )
    losses = _expected_exact_match(exact_lists) - _expected_exact_match(quantised_lists)
    cost = losses.mean()
    error = losses.std() / len(losses) ** 0.5
    cheap = bool(cost - error < _MOST_LOST)
    progress.note(
        f"Quantising changes the expected exact match by {-cost:+.2f} ± {error:.2f} points, "
        f"so the encoder is {'' if cheap else 'not '}quantised."
    )
    return (quantised_model, quantised_lists) if cheap else (model, exact_lists)


def _expected_exact_match(held_out: HeldOutLists) -> Floats:
    """[example], in points."""
    lists = held_out.lists
    return 100 * lists.right_probabilities(lists.features @ PRIOR_WEIGHTS)

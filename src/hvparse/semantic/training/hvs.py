"""Training the HVS model to parse alone."""

from collections.abc import Collection, Sequence

from hvparse.runtime.progress import Progress
from hvparse.scoring.meanings import MeaningScores
from hvparse.semantic.data.training_set import Split, TrainingSet
from hvparse.semantic.hvs.negatives import choose_targets
from hvparse.semantic.hvs.training import HvsTraining
from hvparse.semantic.model import Model
from hvparse.semantic.results.pipeline import Pipeline
from hvparse.semantic.slots.learning import learn_values
from hvparse.trees.examples import Example


def train_hvs(
    training_set: TrainingSet,
    trainer: HvsTraining,
    targets: Collection[str] | None,
    jobs: int | None,
    progress: Progress,
) -> Model:
    """With no `targets` for the negative examples, held-out examples choose them."""
    if targets is None:
        targets = _best_targets(training_set, trainer, jobs, progress)
    hvs = trainer.fit(targets, training_set.training, progress=progress).model
    return Model.of_training_set(
        training_set, learn_values(training_set, training_set.training), hvs
    )


def _best_targets(
    training_set: TrainingSet, trainer: HvsTraining, jobs: int | None, progress: Progress
) -> list[str]:
    candidates = trainer.extractor.candidates
    if not candidates:
        return []
    gold = [example for split in trainer.splits for example in split.examples]
    values = learn_values(training_set, training_set.training)
    # Fitted once, so that trials differ in their targets alone.
    smoothing = trainer.fit(candidates, training_set.training).smoothing

    def parse(targets: Sequence[str], split: Split) -> list[Example]:
        hvs = trainer.fit(targets, split.training, smoothing).model
        pipeline = Pipeline(Model.of_training_set(training_set, values, hvs))
        results = pipeline.parse((e.utterance for e in split.examples), pipeline.request(), jobs)
        return [Example(result.text, result.meaning) for result in results]

    def held_out_scores(targets: Sequence[str]) -> MeaningScores:
        parsed = [example for split in trainer.splits for example in parse(targets, split)]
        return MeaningScores(gold, parsed, ordered=training_set.settings.ordered)

    return choose_targets(candidates, held_out_scores, progress)

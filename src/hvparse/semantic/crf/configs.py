"""How large a CRF to train, and for how long, by the size and shape of its corpus."""

from typing import NamedTuple

from hvparse.lattice.moves import CLOSES, HOLDS, SAYS
from hvparse.semantic.crf.linear import ALL_SCOPES, UNDIRECTED_SCOPES
from hvparse.semantic.crf.linear_training import LinearConfig
from hvparse.semantic.crf.network_training import NetworkConfig
from hvparse.semantic.data.sentences import ENDING, PREFIX, SHAPE, STEM, SUFFIX, WORD
from hvparse.semantic.features import word_features as kinds
from hvparse.semantic.features.training_features import FeatureDropout, NetworkInputs

# Numbers of examples. A tiny corpus needs every step that it gets.
TINY = 128
LARGE = 3000
_MOST_EPOCHS = 100


class Schedule(NamedTuple):
    """How one scorer is trained."""

    task: str
    """For the progress bar."""
    epoch_budget: int
    """Divided by the square root of the number of examples, it gives the epochs."""
    epochs: tuple[int, int]
    """The fewest and the most."""
    batch_sizes: dict[int, int]
    """By the fewest examples that each is for."""
    frozen_root_parts: list[int]
    """Not learnt for roots, if every word is under one: they would grow with a text's length."""
    fewest_steps: int = 200
    """A tiny corpus gets more epochs, until it has this many batches."""
    realign: bool = False
    """Whether the scorer moves the latent alignments, or keeps those that it is given."""
    rate_scale: float = 1.0
    prefix_loss_weight: float = 0.7
    hard_error: float | None = None
    """An epoch may skip an example with a smaller error; see `selection.py`."""

    def batch_size_for(self, examples: int) -> int:
        return self.batch_sizes[max(fewest for fewest in self.batch_sizes if fewest <= examples)]

    def epochs_for(self, examples: int) -> int:
        fewest, most = self.epochs
        epochs = min(max(round(self.epoch_budget / examples**0.5), fewest), most)
        for_enough_steps = self.fewest_steps * self.batch_size_for(examples) // examples
        return max(epochs, min(for_enough_steps, _MOST_EPOCHS))


class CrfConfig(NamedTuple):
    linear_share: float
    """Of the score. At zero, the linear scorer only settles the network's alignments."""
    linear: LinearConfig
    linear_schedule: Schedule
    linear_dropout: FeatureDropout
    inputs: NetworkInputs
    network: NetworkConfig
    network_schedule: Schedule
    network_dropout: FeatureDropout
    may_shortlist: bool
    """For the network; see `shortlists.py`. A small corpus would lose accuracy, and gain little."""
    classifier_weight: float
    """Of the root classifier's log-probabilities, beside the CRF's own scores."""


SMALL = CrfConfig(
    linear_share=0.3,
    linear=LinearConfig(scopes=ALL_SCOPES, rate=0.045, sentence_rate_scale=3, least_weight=0.01),
    linear_schedule=Schedule(
        task="Training the linear scorer",
        epoch_budget=700,
        epochs=(5, 20),
        batch_sizes={0: 4, TINY: 8, LARGE: 64},
        frozen_root_parts=[HOLDS, CLOSES, SAYS],
        realign=True,
        hard_error=1.0,
    ),
    linear_dropout=FeatureDropout(values=0.2, words=0.05, rarity=0.7, features=0.5),
    inputs=NetworkInputs(
        embedded=(
            *(WORD, SHAPE, STEM, PREFIX, SUFFIX),
            *(kinds.MATCH, kinds.IN_CATALOG, kinds.EXTRA),
        ),
        word_dimensions=64,
    ),
    network=NetworkConfig(
        layers=2, channels=64, gates=32, reach=32, dropout=0.2, weight_decay=0.3, rate=0.004
    ),
    network_schedule=Schedule(
        task="Training the network",
        epoch_budget=600,
        epochs=(10, 30),
        batch_sizes={0: 8, LARGE: 64},
        frozen_root_parts=[HOLDS],
        hard_error=0.8,
    ),
    network_dropout=FeatureDropout(values=0.2, words=0.2, rarity=3, features=0.1),
    may_shortlist=False,
    classifier_weight=1.0,
)
LARGE_AND_NESTED = SMALL._replace(
    linear_share=0.0,
    linear=LinearConfig(
        scopes=UNDIRECTED_SCOPES, rate=0.1, sentence_rate_scale=1, least_weight=float("inf")
    ),
    linear_schedule=SMALL.linear_schedule._replace(
        task="Aligning", epochs=(2, 2), frozen_root_parts=[HOLDS], hard_error=None
    ),
    linear_dropout=FeatureDropout(values=0.07, words=0.02, rarity=3, features=0.4),
    network=NetworkConfig(
        layers=3, channels=64, gates=32, reach=16, dropout=0.08, weight_decay=0.1, rate=0.006
    ),
    network_schedule=SMALL.network_schedule._replace(epoch_budget=1200, hard_error=None),
    network_dropout=FeatureDropout(values=0.07, words=0.02, rarity=3, features=0.05),
    may_shortlist=True,
)
# Intents with slots need less context. Pairs of words help here, and overfit on nested meanings.
LARGE_AND_FLAT = LARGE_AND_NESTED._replace(
    inputs=LARGE_AND_NESTED.inputs._replace(
        embedded=(
            *SMALL.inputs.embedded,
            *(ENDING, kinds.POSITION, kinds.BIGRAM, kinds.NEIGHBOURS),
            *(kinds.MATCH_START, kinds.MATCH_END),
        )
    ),
    network=LARGE_AND_NESTED.network._replace(layers=2, dropout=0.15, weight_decay=0.3),
    network_schedule=SMALL.network_schedule._replace(
        epoch_budget=1100, prefix_loss_weight=0.4, hard_error=None
    ),
    network_dropout=FeatureDropout(values=0.2, words=0.05, rarity=7, features=0.2),
)
# With nothing to find but one root a text, the classifier does all the work.
ROOTS_ONLY = SMALL._replace(
    linear_share=0.0,
    inputs=NetworkInputs(embedded=(), word_dimensions=0),
    network=SMALL.network._replace(layers=0, channels=16, gates=0, reach=0),
    classifier_weight=1.5,
)


def config_for(examples: int, depth: int, roots_only: bool) -> CrfConfig:
    if roots_only:
        return ROOTS_ONLY
    if examples < LARGE:
        return SMALL
    return LARGE_AND_FLAT if depth <= 2 else LARGE_AND_NESTED

"""How hard to train, and how large a model, for the size and shape of a corpus."""

from typing import NamedTuple

from hvparse.lattice.moves import CLOSES, HOLDS, SAYS
from hvparse.semantic.crf.linear import FAR_SIGHTED, NEAR_SIGHTED
from hvparse.semantic.crf.linear_training import LinearConfig
from hvparse.semantic.crf.network_training import NetworkConfig
from hvparse.semantic.data.sentences import ENDING, PREFIX, SHAPE, STEM, SUFFIX, WORD
from hvparse.semantic.features.training_features import FeatureDropout
from hvparse.semantic.features.word_features import (
    AROUND,
    COVER,
    MARK,
    PAIR,
    PHRASE_END,
    PHRASE_START,
    PLACE,
)

LARGE = 3000  # Examples.
_FEWEST_STEPS = 200


class Schedule(NamedTuple):
    """Passes fall with the square root of the number of examples, within bounds."""

    task: str
    effort: int
    epochs: tuple[int, int]
    batches: tuple[int, int]
    """For a small corpus, and for a large one."""
    idle_for_roots: list[int]
    """The parts that stay unlearnt for a root that has the whole sentence."""
    realign: bool = False
    rate_scale: float = 1.0
    prefix_loss_weight: float = 0.7
    """The weight of being ahead at each step, beside that of being ahead at the end."""

    def batch_for(self, examples: int) -> int:
        return self.batches[examples >= LARGE]

    def epochs_for(self, examples: int) -> int:
        fewest, most = self.epochs
        epochs = min(max(round(self.effort / examples**0.5), fewest), most)
        for_steps = min(_FEWEST_STEPS * self.batch_for(examples) // examples, _FEWEST_STEPS // 2)
        return max(epochs, for_steps) if self.rate_scale == 1 else epochs


class CrfConfig(NamedTuple):
    linear_share: float
    """At zero, the linear scorer only settles the alignments that the network learns from."""
    manner: LinearConfig
    weighing: Schedule
    linear_dropout: FeatureDropout
    embedded: tuple[int, ...]
    """The kinds of feature that the network sees."""
    size: NetworkConfig
    teaching: Schedule
    network_dropout: FeatureDropout


_SMALL = CrfConfig(
    0.5,
    LinearConfig(FAR_SIGHTED, rate=0.045, sentence_rate_scale=3, weakest=0.01),
    Schedule("Weighing features", 700, (5, 20), (4, 64), [HOLDS, CLOSES, SAYS], realign=True),
    FeatureDropout(values=0.2, words=0.05, rarity=0.7, features=0.5),
    (WORD, SHAPE, STEM, PREFIX, SUFFIX, MARK, COVER),
    NetworkConfig(layers=2, channels=64, gates=32, reach=32, dropout=0.2, decay=0.3, rate=0.004),
    Schedule("Training the network", 600, (10, 30), (8, 64), [HOLDS]),
    FeatureDropout(values=0.2, words=0.05, rarity=0.7, features=0.1),
)
_LARGE_AND_NESTED = _SMALL._replace(
    linear_share=0.0,
    manner=LinearConfig(NEAR_SIGHTED, rate=0.1, sentence_rate_scale=1, weakest=float("inf")),
    weighing=_SMALL.weighing._replace(task="Aligning", epochs=(2, 2), idle_for_roots=[HOLDS]),
    linear_dropout=FeatureDropout(values=0.07, words=0.02, rarity=3, features=0.4),
    size=NetworkConfig(
        layers=3, channels=64, gates=32, reach=16, dropout=0.08, decay=0.1, rate=0.006
    ),
    teaching=_SMALL.teaching._replace(effort=1200),
    network_dropout=FeatureDropout(values=0.07, words=0.02, rarity=3, features=0.05),
)
# Intents with slots need less context. Pairs of words help here, and overfit on nested meanings.
_LARGE_AND_FLAT = _LARGE_AND_NESTED._replace(
    embedded=(*_SMALL.embedded, ENDING, PLACE, PAIR, AROUND, PHRASE_START, PHRASE_END),
    size=_LARGE_AND_NESTED.size._replace(layers=2, dropout=0.15, decay=0.3),
    teaching=_SMALL.teaching._replace(effort=1100, prefix_loss_weight=0.4),
    network_dropout=FeatureDropout(values=0.2, words=0.05, rarity=7, features=0.2),
)


def config_for(examples: int, depth: int) -> CrfConfig:
    return _SMALL if examples < LARGE else _LARGE_AND_FLAT if depth <= 2 else _LARGE_AND_NESTED

"""How hard to train, and how large a model, for the size and shape of a corpus."""

from typing import NamedTuple

from hvparse.lattice.moves import CLOSES, HOLDS, SAYS
from hvparse.semantic.crf.evidence import Blur
from hvparse.semantic.crf.linear import FAR_SIGHTED, NEAR_SIGHTED
from hvparse.semantic.crf.linear_learning import Manner
from hvparse.semantic.crf.network_learning import Size

LARGE = 3000  # Examples.


class Schedule(NamedTuple):
    """Passes fall with the square root of the number of examples, within bounds."""

    task: str
    effort: int
    passes: tuple[int, int]
    batches: tuple[int, int]
    """For a small corpus, and for a large one."""
    idle_for_roots: list[int]
    """The parts that stay unlearnt for a root that has the whole sentence."""
    realign: bool = False
    pace: float = 1.0


class Recipe(NamedTuple):
    manner: Manner
    weighing: Schedule
    linear_blur: Blur
    size: Size
    networks: int
    teaching: Schedule
    network_blur: Blur


_SMALL = Recipe(
    Manner(FAR_SIGHTED, rate=0.045, sentence_pace=3, weakest=0.01),
    Schedule("Weighing clues", 700, (5, 20), (4, 8), [HOLDS, CLOSES, SAYS], realign=True),
    Blur(values=0.2, words=0.05, clues=0.5),
    Size(layers=2, channels=64, gates=32, dropout=0.2, decay=0.3),
    1,
    Schedule("Training the network", 600, (10, 30), (8, 32), [HOLDS]),
    Blur(values=0.2, words=0.05, clues=0.1),
)
# Intents with slots need little context, so these can be quick.
_LARGE_AND_FLAT = _SMALL._replace(
    manner=Manner(NEAR_SIGHTED, rate=0.1, sentence_pace=1, weakest=0.1),
    size=_SMALL.size._replace(layers=1),
)
_LARGE_AND_NESTED = Recipe(
    Manner(FAR_SIGHTED, rate=0.06, sentence_pace=1, weakest=0.05),
    _SMALL.weighing._replace(idle_for_roots=[HOLDS]),
    Blur(values=0.07, words=0.02, clues=0.4),
    Size(layers=2, channels=64, gates=64, dropout=0.15, decay=0.1),
    2,
    _SMALL.teaching,
    Blur(values=0.07, words=0.02, clues=0.05),
)


def recipe_for(examples: int, depth: int) -> Recipe:
    return _SMALL if examples < LARGE else _LARGE_AND_FLAT if depth <= 2 else _LARGE_AND_NESTED

"""How hard to train, and how large a model, for the size and shape of a corpus."""

from typing import NamedTuple

from hvparse.lattice.moves import CLOSES, HOLDS, SAYS
from hvparse.semantic.crf.clues import AROUND, COVER, MARK, PAIR, PHRASE_END, PHRASE_START, PLACE
from hvparse.semantic.crf.evidence import Blur
from hvparse.semantic.crf.linear import FAR_SIGHTED, NEAR_SIGHTED
from hvparse.semantic.crf.linear_learning import Manner
from hvparse.semantic.crf.network_learning import Size
from hvparse.semantic.sentences import ENDING, PREFIX, SHAPE, STEM, SUFFIX, WORD

LARGE = 3000  # Examples.
_FEWEST_STEPS = 200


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
    foresight: float = 0.7
    """The weight of being ahead at each step, beside that of being ahead at the end."""

    def batch_for(self, examples: int) -> int:
        return self.batches[examples >= LARGE]

    def passes_for(self, examples: int) -> int:
        fewest, most = self.passes
        passes = min(max(round(self.effort / examples**0.5), fewest), most)
        for_steps = min(_FEWEST_STEPS * self.batch_for(examples) // examples, _FEWEST_STEPS // 2)
        return max(passes, for_steps) if self.pace == 1 else passes


class Recipe(NamedTuple):
    linear_share: float
    """At zero, the linear scorer only settles the alignments that the network learns from."""
    manner: Manner
    weighing: Schedule
    linear_blur: Blur
    embedded: tuple[int, ...]
    """The kinds of clue that the network sees."""
    size: Size
    teaching: Schedule
    network_blur: Blur


_SMALL = Recipe(
    0.5,
    Manner(FAR_SIGHTED, rate=0.045, sentence_pace=3, weakest=0.01),
    Schedule("Weighing clues", 700, (5, 20), (4, 64), [HOLDS, CLOSES, SAYS], realign=True),
    Blur(values=0.2, words=0.05, rarity=0.7, clues=0.5),
    (WORD, SHAPE, STEM, PREFIX, SUFFIX, MARK, COVER),
    Size(layers=2, channels=64, gates=32, reach=32, dropout=0.2, decay=0.3, rate=0.004),
    Schedule("Training the network", 600, (10, 30), (8, 64), [HOLDS]),
    Blur(values=0.2, words=0.05, rarity=0.7, clues=0.1),
)
_LARGE_AND_NESTED = _SMALL._replace(
    linear_share=0.0,
    manner=Manner(NEAR_SIGHTED, rate=0.1, sentence_pace=1, weakest=float("inf")),
    weighing=_SMALL.weighing._replace(task="Aligning", passes=(2, 2), idle_for_roots=[HOLDS]),
    linear_blur=Blur(values=0.07, words=0.02, rarity=3, clues=0.4),
    size=Size(layers=3, channels=64, gates=32, reach=16, dropout=0.08, decay=0.1, rate=0.006),
    teaching=_SMALL.teaching._replace(effort=1200),
    network_blur=Blur(values=0.07, words=0.02, rarity=3, clues=0.05),
)
# Intents with slots need less context. Pairs of words help here, and overfit on nested meanings.
_LARGE_AND_FLAT = _LARGE_AND_NESTED._replace(
    embedded=(*_SMALL.embedded, ENDING, PLACE, PAIR, AROUND, PHRASE_START, PHRASE_END),
    size=_LARGE_AND_NESTED.size._replace(layers=2, dropout=0.15, decay=0.3),
    teaching=_SMALL.teaching._replace(effort=1100, foresight=0.4),
    network_blur=Blur(values=0.2, words=0.05, rarity=7, clues=0.2),
)


def recipe_for(examples: int, depth: int) -> Recipe:
    return _SMALL if examples < LARGE else _LARGE_AND_FLAT if depth <= 2 else _LARGE_AND_NESTED

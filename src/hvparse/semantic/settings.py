"""The choices that shape a model's lattice, which stay with the model."""

from dataclasses import dataclass

from hvparse.trees.meaning import MAX_DEPTH

# Longer texts are refused: time and memory grow with length, and no command is this long.
MAX_WORDS = 500
PAPER_DEPTH = 4


@dataclass(frozen=True)
class Settings:
    ordered: bool = False
    paper: bool = False
    """One push a word, and words as the only evidence."""
    depth: int = MAX_DEPTH
    several_roots: bool = False
    """Taken from the data."""

    @property
    def max_pushes(self) -> int:
        return 1 if self.paper else MAX_DEPTH

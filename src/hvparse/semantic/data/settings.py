"""The choices that shape a model's lattice, which stay with the model."""

from dataclasses import dataclass

from hvparse.text.tokens import words_of
from hvparse.trees.meaning import MAX_DEPTH
from hvparse.trees.utterance import MAX_LETTERS

# Longer texts are refused: time and memory grow with length, and no command is this long.
MAX_WORDS = 500
PAPER_DEPTH = 4


def excess(text: str) -> str:
    """Why a text is too long to parse, or "" if it is not."""
    if len(text) > MAX_LETTERS:
        return f"it has over {MAX_LETTERS:,} characters; split it"
    if len(text) > MAX_WORDS and len(words_of(text)) > MAX_WORDS:
        return f"it has over {MAX_WORDS} words; split it"
    return ""


@dataclass(frozen=True)
class Settings:
    ordered: bool = False
    """Whether the order of siblings is part of a meaning."""
    paper: bool = False
    """One push a word, and words as the only evidence."""
    depth: int = MAX_DEPTH
    several_roots: bool = False
    """Whether any training example has more than one root."""

    @property
    def max_pushes(self) -> int:
        return 1 if self.paper else MAX_DEPTH

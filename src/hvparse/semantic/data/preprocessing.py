"""From utterances to the words and matches that one model sees."""

from collections.abc import Sequence

from hvparse.semantic.data.sentences import Sentences
from hvparse.trees.utterance import Utterance


class Preprocessor:
    def __call__(self, inputs: Sequence[str | Utterance]) -> Sentences:
        return Sentences.of(inputs)

"""From utterances to the words and matches that one model sees."""

from collections.abc import Sequence

from hvparse.semantic.data.gazetteer import Gazetteer
from hvparse.semantic.data.sentences import Sentences
from hvparse.semantic.data.tokenisation import Retokeniser, Tokenisation
from hvparse.text.tokens import words_of
from hvparse.trees.utterance import Utterance


class Preprocessor:
    def __init__(self, tokenisation: Tokenisation, catalog: Gazetteer) -> None:
        self.tokenisation = tokenisation
        self._retokenise = Retokeniser(tokenisation, catalog)
        self._cased = frozenset(tokenisation.cased)
        self._cased_words = {word for cased in self._cased for word in words_of(cased)}

    def with_catalog(self, catalog: Gazetteer) -> "Preprocessor":
        return Preprocessor(self.tokenisation, catalog)

    def __call__(self, inputs: Sequence[str | Utterance]) -> Sentences:
        sentences = self._retokenise(Sentences.of(inputs))
        return sentences.seen_as(self._with_case(sentences)) if self._cased else sentences

    def _with_case(self, sentences: Sentences) -> list[str]:
        seen = []
        for utterance, tokens in zip(sentences.utterances, sentences.tokens(), strict=True):
            for word, start, end in zip(*tokens, strict=True):
                typed = utterance.text[start:end] if word in self._cased_words else word
                seen.append(typed if typed in self._cased else word)
        return seen

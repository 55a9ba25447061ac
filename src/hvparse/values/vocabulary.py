"""Which of a text's words the grammar knows: as they are, inflected, or in a compound."""

from typing import NamedTuple

from hvparse.runtime.memo import Memo
from hvparse.values.lexer import Token
from hvparse.values.rules import Rules

# What a word is to the grammar, as a letter, so that a regular expression can find the phrases.
UNKNOWN = "."
KNOWN = "k"
NEVER_LAST = "n"
TRIGGER = "T"
_SHORTEST_STEM = 3  # Letters.
_LONGEST_COMPOUND = 120


class Word(NamedTuple):
    kind: str
    pieces: tuple[str, ...]
    """The word as the rules have it; or the parts of a compound."""
    may_be_numeral: bool = False


class Vocabulary:
    def __init__(self, rules: Rules) -> None:
        def folded(setting: str) -> list[str]:
            return sorted(map(rules.lexer.fold, rules.settings[setting]), key=len)

        self._rules = rules
        self._prefixes = folded("prefixes")
        self._suffixes = folded("suffixes")
        self._endings = folded("endings")
        self._has_morphology = any(
            [self._prefixes, self._suffixes, self._endings, rules.settings["has_compounds"]]
        )
        self._by_stem = {
            stem: word for word in sorted(rules.words, reverse=True) for stem in self._stems(word)
        }
        self._last_words = {
            rule.symbols[-1]
            for rule in rules.phrasal
            if rule.category == "range_end" or not rule.category.startswith(("range", "either"))
        }
        self.words = Memo(self._word, len)

    def kind_of(self, chunk: str) -> str:
        """Of what stands between two spaces."""
        lexer = self._rules.lexer
        bare = chunk.rstrip(".,!?")
        if bare.isalpha() and bare.isascii() and not bare.isupper():
            word = self.words[lexer.fold(bare)]
            may_end = (
                word.pieces[-1] in self._last_words or word.pieces[-1] not in self._rules.words
            )
            return NEVER_LAST if word.kind == KNOWN and not may_end else word.kind
        tokens = lexer.tokens(chunk)
        kinds = [TRIGGER if token.is_digits else self.words[token.word].kind for token in tokens]
        if TRIGGER in kinds:
            return TRIGGER
        if f"^{chunk.strip('.,;:!?()')}" in self._rules.exact:
            return KNOWN
        # A full stop or a comma makes no phrase of the unknown word before it.
        kinds = [kind for kind, token in zip(kinds, tokens, strict=True) if token.word not in ".,"]
        return KNOWN if not kinds or KNOWN in (kinds[0], kinds[-1]) else UNKNOWN

    def tokens(self, phrase: str) -> list[Token]:
        """The parts of a compound are tokens that all have its span."""
        tokens = []
        for token in self._rules.lexer.tokens(phrase):
            pieces = (token.word,) if token.is_digits else self.words[token.word].pieces
            if pieces == (token.word,):
                tokens.append(token)
            else:
                tokens.append(token._replace(word=pieces[0]))
                tokens += [Token(piece, token.start, token.end) for piece in pieces[1:]]
        return tokens

    def _word(self, word: str) -> Word:
        plain = self._as_it_is(word)
        if plain.kind == TRIGGER or word in self._rules.words or not self._has_morphology:
            return plain
        return self._inflected(word) or self._compound(word) or plain

    def _as_it_is(self, word: str) -> Word:
        rules = self._rules
        may_be_numeral = rules.spelled.may_be_part(word)
        if word in rules.triggers or (may_be_numeral and rules.spelled.numbers_in([word])):
            return Word(TRIGGER, (word,), may_be_numeral)
        is_known = (may_be_numeral and word not in rules.spelled.stems) or word in rules.words
        return Word(KNOWN if is_known else UNKNOWN, (word,), may_be_numeral)

    def _stems(self, word: str) -> list[str]:
        stems = [word.removesuffix(ending) for ending in self._endings if word.endswith(ending)]
        return [stem for stem in stems if len(stem) >= _SHORTEST_STEM]

    def _inflected(self, word: str) -> Word | None:
        for stem in self._stems(word):
            if stem in self._by_stem:
                return self._as_it_is(self._by_stem[stem])
        for suffix in self._suffixes:
            if word.endswith(suffix):
                found = self._as_it_is(word.removesuffix(suffix))
                if found.kind == TRIGGER or (found.kind == KNOWN and len(found.pieces[0]) > 4):
                    return found
        for prefix in self._prefixes:
            if word.startswith(prefix):
                found = self._as_it_is(word.removeprefix(prefix))
                if found.kind == TRIGGER:  # A conjunction stays, and an article goes.
                    kept = (prefix,) if prefix in self._rules.words else ()
                    return Word(TRIGGER, kept + found.pieces)
        return None

    def _compound(self, word: str) -> Word | None:
        if not self._rules.settings["has_compounds"] or len(word) > _LONGEST_COMPOUND:
            return None
        for cut in range(len(word) - _SHORTEST_STEM, _SHORTEST_STEM - 1, -1):
            head = self._as_it_is(word[:cut])
            if head.kind == TRIGGER or word[:cut] in self._rules.words:
                tail = self.words[word[cut:]]
                if tail.kind == TRIGGER or (
                    head.kind == TRIGGER and word[cut:] in self._rules.words
                ):
                    return Word(TRIGGER, head.pieces + tail.pieces)
        return None

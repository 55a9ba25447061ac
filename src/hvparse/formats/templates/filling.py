"""Finishing the samples of templates once the catalog is known.

A sample holds `{name}` for a list that was left open. A list that the catalog has gives its names
in turn. A wildcard gets random words, so that the model learns its place and not its content. Some
samples get a typo, since templates have none and people do.
"""

import dataclasses
import itertools
import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import regex

from hvparse.runtime.progress import Progress
from hvparse.text.catalog import REGEX, Catalog
from hvparse.text.tokens import is_alphabetic, words_of
from hvparse.trees.examples import Example
from hvparse.trees.meaning import Concept, Meaning

_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_LONG_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]{3,}")
_WILDCARD_LENGTHS = (1, 1, 1, 2, 2, 3, 4)
_LONGEST_WORD = 10
_TYPO_RATE = 0.2
# What a wildcard holds: a whole sentence, as a command to run later does; or else words.
_SENTENCE_RATE = 0.1
_TEMPLATE_WORD_RATE = 0.15
_DICTIONARY_WORD_RATE = 0.8


def filled(examples: list[Example], catalog: Catalog, progress: Progress) -> list[Example]:
    samples = list(filter(is_sample, examples))
    if not samples:
        return examples
    filler = _Filler(samples, catalog)
    examples = [filler.fill(example) if is_sample(example) else example for example in examples]
    if names := ", ".join(filler.unlisted):
        progress.warn(
            f"the templates leave the lists {names} open, so any words will do for them; "
            "give their values with --catalog"
        )
    return examples


def is_sample(example: Example) -> bool:
    return example.background is not None and example.text in example.background.sampled


class _Filler:
    def __init__(self, examples: Sequence[Example], catalog: Catalog) -> None:
        self._rng = random.Random(0)
        self._catalog = catalog
        self._names: dict[str, Iterator[tuple[str, str]] | None] = {}
        self.unlisted: dict[str, None] = {}
        self._plain = [e.text for e in examples if "{" not in e.text]
        texts = (_PLACEHOLDER.sub(" ", example.text) for example in examples)
        self._words = sorted(filter(is_alphabetic, {w for text in texts for w in words_of(text)}))
        self._dictionary = _dictionary(self._words)
        self._next_letters: dict[str, list[str]] = defaultdict(list)
        for word in self._words or ["word"]:
            for letter, following in itertools.pairwise(f" {word} "):
                self._next_letters[letter].append(following)

    def fill(self, example: Example) -> Example:
        open_lists = example.background.open_lists if example.background else {}
        example = _filled_with(example, open_lists, self._listed_name)
        if self._rng.random() < _TYPO_RATE:
            example = self._mistyped(example)
        return _filled_with(example, open_lists, self._any_words)

    def _listed_name(self, name: str, is_wildcard: bool) -> tuple[str, str] | None:
        """The catalog's next name, and its value. A wildcard takes one half of the time."""
        if name not in self._names:
            self._names[name] = self._in_turn(name)
        names = self._names[name]
        if names is None or (is_wildcard and self._rng.random() < 0.5):
            return None
        return next(names)

    def _any_words(self, name: str, is_wildcard: bool) -> tuple[str, str]:
        if not is_wildcard:
            self.unlisted[name] = None
        if is_wildcard and self._plain and self._rng.random() < _SENTENCE_RATE:
            words = self._rng.choice(self._plain)
        else:
            words = " ".join(self._word() for _ in range(self._rng.choice(_WILDCARD_LENGTHS)))
        return words, words

    def _mistyped(self, example: Example) -> Example:
        """With a letter of one word dropped, doubled, changed, or swapped with the next."""
        rng = self._rng
        text = _PLACEHOLDER.sub(lambda mark: " " * len(mark[0]), example.text)
        numbers = [
            range(c.start, c.end or 0)
            for _, c in example.meaning.walk()
            if c.start is not None and not isinstance(c.value, str)
        ]
        places = [
            at
            for word in _LONG_WORD.finditer(text)
            for at in range(word.start() + 1, word.end() - 1)
            if not any(at in span for span in numbers)
        ]
        if not places:
            return example
        at = rng.choice(places)
        first = text[at]
        second = text[at + 1]
        other = rng.choice(self._next_letters.get(first.lower()) or first).strip() or first
        typed = rng.choice([second, first + first + second, other + second, second + first])
        return _replaced(example, at, at + 2, typed, None)

    def _in_turn(self, label: str) -> Iterator[tuple[str, str]] | None:
        values = self._catalog.entries.get(label, {})
        names = [
            (name, value)
            for value, aliases in values.items()
            if value != REGEX
            for name in (value, *aliases)
            if name.strip()
        ]
        self._rng.shuffle(names)
        return itertools.cycle(names) if names else None

    def _word(self) -> str:
        """A word of the templates, or of a dictionary, or one drawn from their letter bigrams."""
        if self._words and self._rng.random() < _TEMPLATE_WORD_RATE:
            return self._rng.choice(self._words)
        if self._dictionary and self._rng.random() < _DICTIONARY_WORD_RATE:
            return self._rng.choice(self._dictionary)
        word = ""
        for _ in range(_LONGEST_WORD):
            letter = self._rng.choice(self._next_letters[word[-1:] or " "])
            if letter == " " and len(word) > 2:
                break
            word += letter.strip()
        return word


def _dictionary(words: Sequence[str]) -> list[str]:
    """Real words of the templates' language, if the package has its word vectors."""
    from hvparse.ml.vectors.english import default_vectors

    vectors = default_vectors(words)
    pieces = vectors.pieces.split("\n") if vectors else []
    return [piece for piece in pieces if len(piece) > 3 and piece.isascii() and piece.isalpha()]


def _filled_with(
    example: Example,
    open_lists: dict[str, bool],
    phrase: Callable[[str, bool], tuple[str, str] | None],
) -> Example:
    """`phrase` gives words and their value for an open list, or None to leave it open."""
    # From the right, so that the offsets of the next placeholder still hold.
    for mark in reversed(list(_PLACEHOLDER.finditer(example.text))):
        if mark[1] in open_lists and (chosen := phrase(mark[1], open_lists[mark[1]])):
            example = _replaced(example, *mark.span(), *chosen)
    return example


def _replaced(example: Example, start: int, end: int, words: str, value: str | None) -> Example:
    """Put words in place of part of a text. With no `value`, the meaning's values stay."""
    growth = len(words) - (end - start)

    def moved(concept: Concept) -> Concept:
        concept = concept._replace(children=tuple(map(moved, concept.children)))
        if concept.start is None or concept.end is None:
            return concept
        own_start = concept.start + growth * (concept.start >= end)
        own_end = concept.end + growth * (concept.end >= end)
        if value and isinstance(concept.value, str) and concept.start <= start < concept.end:
            concept = concept._replace(value=concept.value.replace(example.text[start:end], value))
        return concept._replace(start=own_start, end=own_end)

    text = example.text[:start] + words + example.text[end:]
    return dataclasses.replace(example, text=text, meaning=Meaning(map(moved, example.meaning)))

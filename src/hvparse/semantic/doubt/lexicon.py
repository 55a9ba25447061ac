"""Closed-class words and phrases: politeness, negation, conditions and the like, by language.

`lexicons/` has a model-written file for each language. Most keys name a class, and
hold patterns between commas, in which `(a|b)` is a choice and `[a|b]` an optional one.
`opposites` pairs two groups of words; `negating_prefixes` and `negating_suffixes` negate a word.
"""

import functools
import itertools
import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hvparse.runtime.kernel import Ints
from hvparse.semantic.data.phrases import entries_of
from hvparse.semantic.data.sentences import Sentences
from hvparse.text.spelling import without_accents

# The classes, as bits. A phrase may have several, and its place in a text decides between them.
FUNCTION = 1 << 0  # Says little. A longer phrase of this class overrides the words in it.
HESITATION = 1 << 1  # Harmless anywhere, as "please" also is.
OPENING = 1 << 2  # Harmless before a request.
COURTESY = 1 << 3  # Harmless before or after one.
CONNECTIVE = 1 << 4  # May stand between two commands.
PROHIBITION = 1 << 5  # Says not to act.
NEGATION = 1 << 6  # A prohibition at the edge of a clause; elsewhere, it may only describe.
EXCEPTION = 1 << 7  # Limits the request for certain: "except", "unless".
CONDITION = 1 << 8  # "If", which after an embedding phrase starts a question instead.
QUALIFIER = 1 << 9  # May limit the request: "when", "without".
EMBEDDING = 1 << 10  # "Tell me", "check".
QUESTION = 1 << 11  # Makes a question of the request that it starts.
REVERSAL = 1 << 12  # Undoes the request that it starts: "cancel".
QUOTING = 1 << 13  # What follows it is mentioned, not used: "say", "called".
POLAR = 1 << 14  # It has an opposite.
AFTERTHOUGHT = 1 << 15  # A courtesy that is also an ordinary word, so a value may keep it: "man".
DENIAL = 1 << 16  # "No". Set off before a request, it answers the last turn and negates nothing.

_CLASSES = {
    "function": FUNCTION,
    "hesitation": HESITATION,
    "opening": OPENING,
    "courtesy": COURTESY,
    "afterthought": COURTESY | AFTERTHOUGHT,
    "connective": CONNECTIVE,
    "prohibition": PROHIBITION,
    "negation": NEGATION,
    "denial": DENIAL,
    "exception": EXCEPTION,
    "condition": CONDITION,
    "qualifier": QUALIFIER,
    "embedding": EMBEDDING,
    "question": QUESTION,
    "reversal": REVERSAL,
    "quoting": QUOTING,
}
_FOLDER = Path(__file__).with_name("lexicons")
_PHRASE_SIGN = re.compile(r"[ (\[]")
_CHOICE = re.compile(r"(\(.*?\)|\[.*?\])")
# Another language's file is used if it has this many times as many of the training words.
_CLEARLY_BETTER = 1.3
_LEAST_COVERAGE = 0.15
_SURE_COVERAGE = 0.5
_SHORTEST_STEM = 4  # Or "unit" would be the opposite of "it".
_SAME_LEXICON = {"no": "nb", "nn": "nb", "ms": "id"}


class Lexicon(NamedTuple):
    entries: Ints
    """For `Phrases`. An entry's class is a union of the bits above."""
    opposites: list[tuple[set[str], set[str]]]
    negating_prefixes: list[str]
    negating_suffixes: list[str]

    def negations_of(self, word: str) -> list[str]:
        """Its forms with a negating affix, or without the one that it has."""
        forms = [word + suffix for suffix in self.negating_suffixes]
        for prefix in self.negating_prefixes:
            other = word.removeprefix(prefix) if word.startswith(prefix) else prefix + word
            if min(len(word), len(other)) >= _SHORTEST_STEM:
                forms.append(other)
        return forms


def languages() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.toml"))


def lexicon_for(language: str, training_words: Sequence[str]) -> Lexicon:
    """That of `language`, unless the words are clearly another's: English is only a default."""
    counts = Counter(training_words)

    def coverage(name: str) -> float:
        found = sum(counts[word] for word in _single_words(name))
        return found / max(len(training_words), 1)

    declared = re.split("[-_]", language.lower())[0]
    declared = _SAME_LEXICON.get(declared, declared)
    if declared != "en":
        return _lexicon(declared if declared in languages() else "")
    if coverage("en") >= _SURE_COVERAGE:
        return _lexicon("en")
    best = max(languages(), key=coverage)
    is_clear = coverage(best) > max(_CLEARLY_BETTER * coverage("en"), _LEAST_COVERAGE)
    return _lexicon(best if is_clear else "en")


def expanded(pattern: str) -> Iterator[str]:
    """Every phrase that a pattern stands for."""
    choices = []
    for part in _CHOICE.split(pattern):
        options = part[1:-1].split("|") if _CHOICE.fullmatch(part) else [part]
        choices.append([*options, ""] if part.startswith("[") else options)
    return (" ".join("".join(parts).split()) for parts in itertools.product(*choices))


@functools.cache
def _source(language: str) -> dict[str, Any]:
    return tomllib.loads((_FOLDER / f"{language}.toml").read_text("utf-8")) if language else {}


def _phrases(language: str, name: str) -> list[str]:
    patterns = _source(language).get(name, "").split(",")
    return [phrase for pattern in patterns for phrase in expanded(pattern) if phrase]


@functools.cache
def _single_words(language: str) -> set[str]:
    source = _source(language)
    patterns = ",".join(source.get(name, "") for name in _CLASSES).split(",")
    polar = " ".join(itertools.chain.from_iterable(source.get("opposites", []))).split()
    return {word for word in map(str.strip, [*patterns, *polar]) if not _PHRASE_SIGN.search(word)}


@functools.cache
def _lexicon(language: str) -> Lexicon:
    source = _source(language)
    opposites = [(set(a.split()), set(b.split())) for a, b in source.get("opposites", [])]
    classes: dict[str, int] = defaultdict(int)
    for name, bit in _CLASSES.items():
        for phrase in _phrases(language, name):
            classes[phrase.lower()] |= bit
    for one_side, other_side in opposites:
        for word in sorted(one_side | other_side):
            classes[word] |= POLAR
    for phrase, bits in list(classes.items()):
        classes.setdefault(without_accents(phrase), bits)  # People often leave them out.
    entries: Ints = np.empty((0, 2), np.int64)
    if classes:
        entries = entries_of(Sentences.of(list(classes)), np.array(list(classes.values())))
    affixes = source.get("negating_prefixes", []), source.get("negating_suffixes", [])
    return Lexicon(np.unique(entries, axis=0), opposites, *affixes)

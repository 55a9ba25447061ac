"""What a model keeps of its training texts: enough to recognise one, but not to show one."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from hvparse.formats.marked import is_one_intent, with_found_spans
from hvparse.formats.model_file import StoredModel, require
from hvparse.formats.typed_json import typed
from hvparse.ml.hashing import text_key
from hvparse.semantic.data.roots import name_in_words
from hvparse.text.tokens import tokenize, words_of
from hvparse.trees.examples import Example

_LEAST_SHARED = 3  # So many different texts must start with an opening for it to be kept.
_MOST_INTENTS = 40
_MOST_TEXTS = 100  # Of each intent.
_MOST_WORDS = 10


@dataclass(frozen=True, eq=False)
class TrainingSummary:
    """Empty for a model of format 1 or 2."""

    hashes: npt.NDArray[np.uint32] = field(default_factory=lambda: np.zeros(0, np.uint32))
    """Of the training utterances, in ascending order."""
    openings: dict[str, str] = field(default_factory=dict)
    """By intent, commonest first: how its texts often start, such as `fly to [city] …`."""

    @classmethod
    def of(cls, examples: Sequence[Example]) -> "TrainingSummary":
        words = [tuple(words_of(example.text)) for example in examples]
        by_intent: dict[str, dict[tuple[str, ...], Example]] = defaultdict(dict)
        for example, own in zip(examples, words, strict=True):
            if is_one_intent(example.meaning):
                by_intent[example.meaning[0].label][own] = example
        commonest = sorted(by_intent, key=lambda intent: -len(by_intent[intent]))[:_MOST_INTENTS]
        texts = set(words)
        openings = {intent: _opening(by_intent[intent].values(), texts) for intent in commonest}
        return cls(
            np.unique(_hashes(examples, words)),
            {intent: opening for intent, opening in openings.items() if opening},
        )

    def add_to(self, stored: StoredModel) -> None:
        stored.fields["openings"] = list(self.openings.items())  # A file sorts an object's keys.
        stored.arrays["text_hashes"] = self.hashes

    @classmethod
    def from_stored(cls, stored: StoredModel) -> "TrainingSummary":
        if "openings" not in stored.fields:
            return cls()
        hashes = stored.arrays["text_hashes"]
        return cls(
            require(hashes, np.uint32, (hashes.size,)),
            dict(typed(list[tuple[str, str]], stored.fields["openings"])),
        )

    def count_trained_on(self, examples: Sequence[Example]) -> int:
        """How many examples have the words, the context and the prompt of a training example."""
        words = (words_of(example.text) for example in examples)
        return int(np.isin(_hashes(examples, words), self.hashes).sum())


def _hashes(examples: Sequence[Example], words: Iterable[Sequence[str]]) -> npt.NDArray[np.uint32]:
    written = (
        f"{' '.join(own)}\n{example.context or ''}\n{example.prompt or ''}"
        for example, own in zip(examples, words, strict=True)
    )
    return np.array([text_key(text) & 0xFFFFFFFF for text in written], np.uint32)


def _opening(examples: Iterable[Example], texts: set[tuple[str, ...]]) -> str:
    """The longest opening that several texts share. It gains by being whole, and blanks cost."""
    counts = Counter(
        opening
        for example in itertools.islice(examples, _MOST_TEXTS)
        for opening in _openings(example, texts)
    )
    shared = [opening for opening, count in counts.items() if count >= _LEAST_SHARED]
    ranked = ((o.words + o.is_whole - o.blanks / 2, counts[o], o.text) for o in shared)
    return max(ranked)[-1] if shared else ""


class _Opening(NamedTuple):
    text: str
    words: int
    blanks: int
    is_whole: bool
    """Whether nothing follows it."""


def _openings(example: Example, texts: set[tuple[str, ...]]) -> Iterator[_Opening]:
    """Each start of a text, with its slots' labels in place of their values.

    They stop short of any whole training text of more than one word.
    """
    text = example.text
    slots = {
        concept.start: concept
        for _, concept in with_found_spans(example).walk()
        if concept.value is not None
    }
    tokens = tokenize(text)
    written = ""
    words = 0
    blanks = 0
    position = tokens.starts[0] if tokens.words else 0
    for count, (start, end) in enumerate(zip(tokens.starts, tokens.ends, strict=True), start=1):
        if start < position:
            continue
        if slot := next((slots[at] for at in range(position, end) if at in slots), None):
            written += f"{text[position : slot.start]}[{as_words(slot.label)}]"
            position = slot.end or end
            blanks += 1
        else:
            written += text[position:end].lower()
            position = end
            words += 1
        if words > _MOST_WORDS or (
            not blanks and count > 1 and tuple(tokens.words[:count]) in texts
        ):
            return
        is_whole = not any(map(str.isalnum, text[position:]))
        is_inside_word = text[position : position + 1] in ("'", "’", "-")
        if words > 1 and not is_inside_word:
            yield _Opening(written if is_whole else f"{written} …", words, blanks, is_whole)


def as_words(label: str) -> str:
    """`IN:SET_TIMER`, `faq/set_timer` and `SetTimer` all give "set timer"."""
    return name_in_words(label.rpartition("/")[2]).lower()

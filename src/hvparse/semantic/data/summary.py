"""What a model keeps of its training texts: enough to recognise one, but not to show one."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import numpy.typing as npt

from hvparse.formats.marked import is_one_intent, with_found_spans
from hvparse.formats.model_file import StoredModel, require
from hvparse.formats.typed_json import typed
from hvparse.ml.hashing import text_key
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
    """For the commonest intents: how their texts often start, such as `fly to [city] …`."""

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
        stored.fields["openings"] = self.openings
        stored.arrays["text_hashes"] = self.hashes

    @classmethod
    def from_stored(cls, stored: StoredModel) -> "TrainingSummary":
        if "openings" not in stored.fields:
            return cls()
        hashes = stored.arrays["text_hashes"]
        return cls(
            require(hashes, np.uint32, (hashes.size,)),
            typed(dict[str, str], stored.fields["openings"]),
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
    """Of the openings that several texts share, the best by its count and its length."""
    counts = Counter(
        opening
        for example in itertools.islice(examples, _MOST_TEXTS)
        for opening in _openings(example, texts)
    )
    scores = {
        opening: count * length**2
        for (opening, length), count in counts.items()
        if count >= _LEAST_SHARED
    }
    best = max(scores, key=scores.__getitem__, default="")
    return best if not best or best.endswith("]") else f"{best} …"


def _openings(example: Example, texts: set[tuple[str, ...]]) -> Iterator[tuple[str, int]]:
    """Each start of a text, with labels in place of values, and how many words it has left.

    They stop short of any whole training text.
    """
    text = example.text
    slots = {
        concept.start: concept
        for _, concept in with_found_spans(example).walk()
        if concept.value is not None
    }
    tokens = tokenize(text)
    opening = ""
    length = 0
    position = tokens.starts[0] if tokens.words else 0
    for number, (start, end) in enumerate(zip(tokens.starts, tokens.ends, strict=True), start=1):
        if start < position:
            continue
        slot = next((slots[at] for at in range(position, end) if at in slots), None)
        if slot:
            opening += f"{text[position : slot.start]}[{slot.label}]"
            position = slot.end or end
        elif length == _MOST_WORDS or (
            length + 1 == number and tuple(tokens.words[:number]) in texts
        ):
            return
        else:
            opening += text[position:end].lower()
            position = end
            length += 1
        if length and text[position : position + 1] not in ("'", "’", "-"):
            yield opening, length

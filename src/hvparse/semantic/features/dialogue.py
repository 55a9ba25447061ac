"""Features of what surrounds a text: the context, the prompt, and a recogniser's other guesses."""

import functools

import regex

from hvparse.ml.hashing import text_key
from hvparse.text.tokens import words_of
from hvparse.trees.utterance import Utterance

_SENTENCE_BREAK = regex.compile(r"(?<=[.!?؟।])\s+|(?<=[。！？])")
_MOST_PROMPT_WORDS = 20
_MOST_CONTEXT_FEATURES = 40


def context_keys(utterance: Utterance) -> list[int]:
    """Its roots, and the slots that it names with no value, as a question does.

    Values are left out: they are carried, not learnt. So are the slots that have them, unless a
    root has only one, as an offer may.
    """
    if not utterance.context:
        return []
    names = []
    for root in utterance.context:
        names.append(f"context {root.label}")
        for slot in root.children:
            if len(root.children) == 1 or (slot.value is None and not slot.children):
                names.append(f"context {root.label} {slot.label}")
    return list(map(text_key, dict.fromkeys(names)))[:_MOST_CONTEXT_FEATURES]


def prompt_keys(utterance: Utterance) -> list[int]:
    """The words of its last sentence, which is the one that gets answered."""
    return _prompt_keys(utterance.prompt) if utterance.prompt else []


@functools.lru_cache(maxsize=256)
def _prompt_keys(prompt: str) -> list[int]:
    last = _SENTENCE_BREAK.split(prompt.strip())[-1]
    words = ["0" if word[-1].isdecimal() else word for word in words_of(last)]
    return [text_key(f"prompt {word}") for word in dict.fromkeys(words[-_MOST_PROMPT_WORDS:])]


def other_hypothesis_keys(utterance: Utterance) -> list[int]:
    """The words that other hypotheses have, and the text lacks."""
    if not utterance.hypotheses:
        return []
    keys = _keys_of_words(" ".join([hypothesis.text for hypothesis in utterance.hypotheses]))
    own = utterance.text.lower().split()
    return [key for word, key in keys.items() if word not in own]


@functools.lru_cache(maxsize=16)  # Each hypothesis of a list asks in turn.
def _keys_of_words(text: str) -> dict[str, int]:
    return {word: text_key(f"heard {word}") for word in dict.fromkeys(text.lower().split())}

"""Questions in the context, such as `request(time)`, and the prior that a bare number answers them.

Features cannot teach this alone: a corpus may never give a bare "seven" as a time, though after
"What time?" it can hardly be anything else.
"""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from hvparse.runtime.kernel import Floats
from hvparse.semantic.data.symbols import Inventory
from hvparse.semantic.dialogue.arguments import leaves
from hvparse.text.tokens import words_of
from hvparse.trees.examples import Example, Result
from hvparse.trees.meaning import Concept, Meaning

_LOG_ODDS = 25.0  # In favour of the slot that was asked for, if it can take the value at all.
_FEWEST_ANSWERS = 2


def find_asking_roots(examples: Sequence[Example]) -> list[str]:
    """The roots of contexts whose bare slots mostly get a value in the next turn."""
    asked: Counter[str] = Counter()
    answered: Counter[str] = Counter()
    for example in examples:
        for label in {root.label for root in example.context or ()}:
            if slots := asked_slots(example.context or Meaning(), [label]):
                asked[label] += 1
                answered[label] += any(leaf.label in slots for leaf in _values(example.meaning))
    return sorted(k for k, count in answered.items() if count >= max(_FEWEST_ANSWERS, asked[k] / 2))


def asked_slots(context: Meaning, asking_roots: Collection[str]) -> frozenset[str]:
    named = leaves(
        [slot for root in context if root.label in asking_roots for slot in root.children]
    )
    return frozenset(leaf.label for leaf in named if leaf.value is None)


def _bare_value(result: Result) -> Concept | None:
    """If the text is one value, with no other word to say what it is: its concept."""
    text = result.spanned_text
    for leaf in _values(result.meaning):
        if leaf.start is not None and not words_of(f"{text[: leaf.start]} {text[leaf.end :]}"):
            return leaf
    return None


def is_stray_number(result: Result, asked: Collection[str]) -> bool:
    """Whether the text is only a number, which went to a slot that was not asked for."""
    value = _bare_value(result)
    return value is not None and type(value.value) in (int, float) and value.label not in asked


def is_answer(result: Result, asked: Collection[str]) -> bool:
    value = _bare_value(result)
    return value is not None and value.label in asked


def favouring(asked: Collection[str], transitions: Floats, inventory: Inventory) -> Floats:
    """The transitions, with a bonus for each push that opens an asked slot."""
    stacks = inventory.stacks
    is_asked = np.array([top.label in asked for top in inventory.tops])
    favoured = transitions.copy()
    favoured[0, is_asked[stacks.stack_of_state] & (stacks.moved_by_state > 0)] += _LOG_ODDS
    return favoured


def _values(meaning: Meaning) -> list[Concept]:
    return [leaf for leaf in leaves(meaning) if leaf.value is not None]

"""A sample of the sentences that templates stand for, with their meanings and spans.

A grammar can stand for billions of sentences. Each intent gets a quota, which its templates fill
in turn. Wherever there is a choice, a branch that leads to something unseen goes first; sampling
goes on past the quota until the intent has seen every branch, or the limit is reached.
"""

import json
import math
import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from hassil.expression import (
    Alternative,
    Expression,
    Group,
    ListReference,
    Permutation,
    RuleReference,
    TextChunk,
)
from hassil.intents import RangeSlotList, SlotList, TextSlotList, TextSlotValue, WildcardSlotList
from hassil.numbers import get_rbnf_engine
from hassil.util import check_excluded_context, check_required_context

from hvparse.errors import InputError
from hvparse.formats.collector import Collector
from hvparse.formats.marked import Chunk, from_chunks, label_of
from hvparse.trees.meaning import MAX_DEPTH, Concept, Value, as_text, is_scalar
from hvparse.trees.objects import Shape, concepts_of

MAX_SAMPLES = 20_000
MAX_PARTS = 2_000
"""Words, groups and references in one sentence of a template, with its rules written out."""
_USUAL_SAMPLES = 8_000
_MOST_A_TEMPLATE = 40
"""The quota of a small grammar."""
_MOST_REPEATS = 3
_LIST_VALUES_TO_SEE = 30
"""The rest of a longer list is known from the catalog."""
_ALIASES_A_VALUE = 20
_SKIP_WORD_RATE = 0.08
_NUMBER_WORD_RATE = 0.25
_SMALL_NUMBER_RATE = 0.3
_FRACTION_RATE = 0.25


@dataclass(eq=False)
class Block:
    """An item of an intent's `data`: what its sentences can refer to, and what they imply."""

    lists: dict[str, SlotList]
    rules: dict[str, Expression]
    slots: dict[str, Any]
    required: dict[str, Any]
    excluded: dict[str, Any]
    _values: dict[str, list[TextSlotValue]] = field(default_factory=dict)

    def values_of(self, name: str) -> list[TextSlotValue]:
        """The values of a list whose context suits this block; none for another kind of list."""
        if name not in self._values:
            listed = self.lists.get(name)
            self._values[name] = [
                value
                for value in (listed.values if isinstance(listed, TextSlotList) else ())
                if check_required_context(self.required, value.context, allow_missing_keys=True)
                and check_excluded_context(self.excluded, value.context)
            ]
        return self._values[name]

    def below(self, node: Expression) -> Sequence[Expression]:
        """The parts of a sequence, the branches of a choice, or the body of a rule."""
        if isinstance(node, Group):
            return node.items
        if isinstance(node, ListReference):
            return [value.text_in for value in self.values_of(node.list_name)]
        if not isinstance(node, RuleReference):
            return ()
        if node.rule_name not in self.rules:
            raise InputError(f"there is no rule <{node.rule_name}>; add it to `expansion_rules`")
        return [self.rules[node.rule_name]]


class Template(NamedTuple):
    source: str
    text: str
    expression: Expression
    block: Block


class Sample(NamedTuple):
    intent: str
    template: Template
    text: str
    slots: list[Concept]


def draw_samples(
    templates: dict[str, list[Template]],
    skip_words: Sequence[str],
    ignores_whitespace: bool,
    found: Collector,
) -> list[Sample]:
    """Also notes the lists' values, and which lists are open, in the collector's background."""
    everything = [template for own in templates.values() for template in own]
    sizes: dict[Block, dict[int, int]] = {}
    for at, template in enumerate(everything):
        with found.at(template.source):
            if at == MAX_SAMPLES:
                raise InputError(f"there are over {MAX_SAMPLES:,} templates; train on fewer")
            _size(template.expression, template.block, sizes.setdefault(template.block, {}))
    # Square roots keep an intent with many templates from drowning one with few.
    total_weight = sum(math.sqrt(len(own)) for own in templates.values())
    spare = MAX_SAMPLES - len(everything)
    sampler = _Sampler(skip_words, ignores_whitespace, found)
    for intent, own in templates.items():
        share = math.sqrt(len(own)) / total_weight
        quota = min(round(share * _USUAL_SAMPLES), _MOST_A_TEMPLATE * len(own))
        sampler.add_intent(intent, own, quota, limit=len(own) + int(share * spare))
        sampler.add_ranges(intent, own)
    sampler.add_catalog()
    return sampler.samples


def _size(node: Expression, block: Block, sizes: dict[int, int], depth: int = 0) -> int:
    """The parts of a node's longest sentence. It refuses rules that are missing or endless."""
    if id(node) not in sizes:
        if depth > MAX_DEPTH:
            raise InputError(f"a rule refers to itself, or they nest over {MAX_DEPTH} deep; end it")
        inner = [_size(item, block, sizes, depth + 1) for item in block.below(node)]
        sizes[id(node)] = 1 + (max(inner, default=0) if _is_choice(node) else sum(inner))
    if sizes[id(node)] > MAX_PARTS:
        raise InputError(f"a sentence of this template has over {MAX_PARTS:,} parts; shorten it")
    return sizes[id(node)]


def _is_choice(node: Expression) -> bool:
    return isinstance(node, Alternative | ListReference)


class _Sampler:
    def __init__(
        self,
        skip_words: Sequence[str],
        ignores_whitespace: bool,
        found: Collector,
    ) -> None:
        self._skip_words = skip_words
        self._space = "" if ignores_whitespace else " "
        self._rng = random.Random(0)
        self._found = found
        self.samples: list[Sample] = []
        self._seen: set[int] = set()
        """The nodes that the current intent's samples went through."""
        self._exhausted: set[tuple[int, Block]] = set()
        """Those with nothing unseen below them."""
        self._lists_used: dict[tuple[str, str, Block], None] = {}
        """The slot, the list and the block of each reference."""
        self._lists_by_slot: dict[str, dict[tuple[str, Block], SlotList | None]] = {}
        """Those that have filled each slot in the current intent."""
        self._can_match = True
        """False once a sample has met a list with no value that suits its block."""

    def add_intent(self, intent: str, templates: list[Template], quota: int, limit: int) -> None:
        self._seen.clear()
        self._exhausted.clear()
        repeats: Counter[str] = Counter()
        drawn = 0
        while wanted := templates if drawn < quota else self._unfinished(templates):
            if drawn == limit:
                with self._found.at(wanted[0].source):
                    self._found.remark(f"{MAX_SAMPLES:,} samples leave some branches unseen")
                return
            for template in wanted[: limit - drawn]:
                with self._found.at(template.source):
                    self._add_sample(intent, template, repeats)
                drawn += 1

    def add_ranges(self, intent: str, templates: list[Template]) -> None:
        """Give the intent's schema the bounds of each slot that only ranges have filled."""
        fixed = {label_of(name) for template in templates for name in template.block.slots}
        properties = {}
        for slot, lists in self._lists_by_slot.items():
            ranges = [each for each in lists.values() if isinstance(each, RangeSlotList)]
            if len(ranges) == len(lists) and slot not in fixed:
                properties[slot] = _bounds_of(ranges)
        if properties:
            self._found.background.add_shape(label_of(intent), {"properties": properties})
        self._lists_by_slot.clear()

    def _unfinished(self, templates: list[Template]) -> list[Template]:
        return [t for t in templates if self._has_unseen(t.expression, t.block)]

    def _add_sample(self, intent: str, template: Template, repeats: Counter[str]) -> None:
        self._can_match = True
        chunks = list(self._chunks(template.expression, template.block))
        if not self._can_match or not any(chunk.words.strip() for chunk in chunks):
            return
        if self._skip_words and self._rng.random() < _SKIP_WORD_RATE:
            position = self._rng.choice([0, len(chunks)])
            chunks.insert(position, Chunk(f" {self._rng.choice(self._skip_words)} "))
        text, slots = from_chunks(_tidied(chunks, self._space))
        repeats[text] += 1
        if repeats[text] <= _MOST_REPEATS or "{" in text:  # An open list differs each time.
            said = {slot.label for slot in slots}
            implied = [c for c in concepts_of(template.block.slots, {}) if c.label not in said]
            self.samples.append(Sample(intent, template, text, [*slots, *implied]))

    def _has_unseen(self, node: Expression, block: Block) -> bool:
        if (id(node), block) in self._exhausted:
            return False
        if id(node) not in self._seen:
            return True
        if any(self._has_unseen(item, block) for item in _to_see(node, block)):
            return True
        self._exhausted.add((id(node), block))
        return False

    def _chosen(self, node: Expression, block: Block, count: int) -> int:
        """Which of a choice's `count` branches to take."""
        wanted = enumerate(_to_see(node, block) if self._has_unseen(node, block) else ())
        unseen = [at for at, branch in wanted if self._has_unseen(branch, block)]
        return self._rng.choice(unseen) if unseen else self._rng.randrange(count)

    def _chunks(self, node: Expression, block: Block) -> Iterator[Chunk]:
        self._seen.add(id(node))
        if isinstance(node, TextChunk):
            yield Chunk(node.original_text)
        elif isinstance(node, ListReference):
            words, value = self._list_value(node, block)
            is_slot = words.strip() and not node.is_capture
            yield Chunk(words, node.slot_name, value) if is_slot else Chunk(words)
        elif isinstance(node, Alternative):
            branch = node.items[self._chosen(node, block, len(node.items))]
            yield from self._chunks(branch, block)
        else:
            items = list(block.below(node))
            if isinstance(node, Permutation):
                self._rng.shuffle(items)
            for item in items:
                yield from self._chunks(item, block)

    def _list_value(self, node: ListReference, block: Block) -> tuple[str, Value | None]:
        """Words for a list, and their value if it is not the words themselves."""
        listed = block.lists.get(node.list_name)
        if bounds := node.get_inline_range():
            start, stop, step = bounds
            listed = RangeSlotList(None, min(start, stop), max(start, stop), step or 1)
        if not node.is_capture:
            lists = self._lists_by_slot.setdefault(label_of(node.slot_name), {})
            lists[node.list_name, block] = listed
        if isinstance(listed, RangeSlotList):
            return self._number(listed)
        if values := block.values_of(node.list_name):
            if not node.is_capture:
                self._lists_used[node.slot_name, node.list_name, block] = None
            value = values[self._chosen(node, block, len(values))]
            return self._words(value.text_in, block), _value_of(value)
        if isinstance(listed, TextSlotList) and listed.values:
            self._can_match = False
            return "", None
        self._found.background.open_lists[node.list_name] = isinstance(listed, WildcardSlotList)
        return f"{{{node.list_name}}}", None

    def _words(self, node: Expression, block: Block) -> str:
        return "".join(chunk.words for chunk in self._chunks(node, block))

    def _number(self, numbers: RangeSlotList) -> tuple[str, Value]:
        rng = self._rng
        steps = (numbers.stop - numbers.start) // numbers.step
        step = rng.randint(0, min(steps, 10) if rng.random() < _SMALL_NUMBER_RATE else steps)
        number: int | float = numbers.start + step * numbers.step
        if numbers.fraction_type and step < steps and rng.random() < _FRACTION_RATE:
            number += rng.choice(numbers.fraction_type.get_fractions(numbers.fraction_type))
        words = str(number)
        if numbers.words and (not numbers.digits or rng.random() < _NUMBER_WORD_RATE):
            language = numbers.words_language or self._found.background.schema.language or "en"
            words = _spelt(number, language) or words
        value = round(number * (numbers.multiplier or 1), 9)
        return words, int(value) if value == int(value) else value

    def add_catalog(self) -> None:
        """List every value under its slot, with the ways to say it."""
        done: set[tuple[str, int]] = set()
        for slot, name, block in list(self._lists_used):
            for value in block.values_of(name):
                if (slot, id(value)) not in done:
                    done.add((slot, id(value)))
                    self._list(label_of(slot), value, block)

    def _list(self, label: str, value: TextSlotValue, block: Block) -> None:
        self._seen.clear()
        self._exhausted.clear()
        for _ in range(_ALIASES_A_VALUE):
            if self._has_unseen(value.text_in, block):
                words = self._space.join(self._words(value.text_in, block).split())
                canonical = words if (out := _value_of(value)) is None else as_text(out)
                if words and "{" not in words:
                    self._found.background.list_value(label, canonical, *{words} - {canonical})


def _bounds_of(ranges: Sequence[RangeSlotList]) -> Shape:
    ends = [
        round(end * (each.multiplier or 1), 9) for each in ranges for end in (each.start, each.stop)
    ]
    is_whole = not any(each.fraction_type or (each.multiplier or 1) % 1 for each in ranges)
    return {"type": "integer" if is_whole else "number", "minimum": min(ends), "maximum": max(ends)}


def _to_see(node: Expression, block: Block) -> Sequence[Expression]:
    if isinstance(node, ListReference):
        return [value.text_in for value in block.values_of(node.list_name)[:_LIST_VALUES_TO_SEE]]
    return block.below(node)


def _value_of(value: TextSlotValue) -> Value | None:
    """A span has one value, so a list or an object is kept as its JSON."""
    out = value.value_out
    scalar: Value | None = out if is_scalar(out) else json.dumps(out, ensure_ascii=False)
    return scalar


def _spelt(number: float, language: str) -> str:
    """Empty where CLDR has no words for it."""
    try:
        return get_rbnf_engine(language).format_number(number).text.replace("\xad", "")
    except Exception:  # unicode-rbnf has a class for each thing that a language can lack.
        return ""


def _tidied(chunks: Sequence[Chunk], space: str) -> list[Chunk]:
    """With single spaces, and none at either end."""
    tidy: list[Chunk] = []
    for chunk in chunks:
        words = re.sub(r"\s+", " " if chunk.label else space, chunk.words)
        if not tidy or tidy[-1].words.endswith(" "):
            words = words.lstrip()
        if words:
            tidy.append(chunk._replace(words=words))
    *first, last = tidy
    return [*first, last._replace(words=last.words.rstrip())]

"""Slot carryover (Naik et al. 2018): filling a meaning's unspoken slots from the context.

For each slot that a parsed root can take, the candidates are the context's arguments that training
linked to it, and nothing. A log-linear model chooses among them:

    P(candidate) = exp(w . features(candidate)) / (1 + sum over candidates of exp(w . features))

Its features pair the place that a candidate comes from with the words and the parse of the
utterance, so that "yes" takes what was offered and "something else" does not.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hvparse.formats.model_file import Arrays, Fields, require
from hvparse.formats.typed_json import typed
from hvparse.ml.hash_table import index_of, positions_of
from hvparse.ml.hashing import text_key
from hvparse.runtime.kernel import Floats, Ints
from hvparse.runtime.memo import Memo, letters_in
from hvparse.semantic.data.symbols import Path
from hvparse.semantic.dialogue.arguments import (
    TOP_LEVEL,
    Argument,
    arguments_of,
    inserted,
    leaves,
    pruned,
    without_spans,
)
from hvparse.text.tokens import words_of
from hvparse.trees.examples import Alternative, Result
from hvparse.trees.meaning import Concept, Meaning, Outline, outline

_LARGEST_LOGIT = 50.0
# A wording is doubted with no context only if it is about this much likelier in a follow-up.
_FOLLOW_UP_ODDS = 6.0

_Places = tuple[int, ...]
"""Keys for where a candidate comes from and goes to, from coarse to fine."""
_Source = tuple[str, str, Path]
"""A root to be filled, and the root and path of an argument of the context."""


@dataclass(frozen=True)
class Link:
    """A slot that can be filled from the context."""

    root: str
    path: Path
    renamed: list[tuple[str, str]]
    """The root and label of each argument of another name that it can take."""
    accumulates: bool
    """Whether spoken values can be added to carried ones, as to a list. Otherwise they win."""
    parts: list[Path]
    """Its own path, and those that hold one value with it. To say one part is to say them all."""

    def takes(self, source: Argument) -> bool:
        label = source.path[-1]
        return label == self.path[-1] or (source.root, label) in self.renamed


@dataclass(frozen=True)
class Layout:
    """How training's meanings are put together."""

    links: list[Link]
    order: dict[str, list[str]]
    """By root: the labels below it, in their usual order."""
    one_slot_roots: list[str]
    """Those that are repeated for each slot, as dialogue acts are."""


class Decision(NamedTuple):
    link: Link
    parsed: list[Argument]
    """What the parse has in that slot: spoken values, a default, or nothing."""
    candidates: list[Argument]
    places: list[_Places]
    """[candidate]"""
    cues: list[int]
    """Keys for what the utterance shows."""

    @property
    def features(self) -> list[list[tuple[int, ...]]]:
        """[candidate, place]: the keys of that place with each cue."""
        return [[tuple(place ^ cue for cue in self.cues) for place in own] for own in self.places]


class _Route(NamedTuple):
    """A link that takes some argument, with the places if its slot is free, and if it is spoken."""

    link: Link
    if_free: _Places
    if_taken: _Places


class CarryModel:
    def __init__(self, layout: Layout, keys: Ints, weights: Floats) -> None:
        """`keys` and `weights` are [feature]."""
        self.layout = layout
        self._keys = keys
        self._index = index_of(keys)
        self._weights = np.append(weights.astype(np.float64), 0.0)  # An unknown key is at -1.
        self._routes = Memo(self._find_routes, _letters_in)

    def complete(self, result: Result, context: Meaning, ordered: bool) -> None:
        """Carry values to a result and to its alternatives, in place."""
        text = result.spanned_text
        result.meaning, probability = self.carry(text, result.meaning, context)
        result.confidence *= probability
        # Saying a value and carrying it can come to the same meaning.
        others: dict[tuple[Outline, ...], Alternative] = {}
        for meaning, confidence in result.alternatives:
            meaning, probability = self.carry(text, meaning, context)
            other = Alternative(meaning, min(confidence * probability, result.confidence))
            others.setdefault(outline(meaning, ordered=ordered), other)
        if others:
            others.pop(outline(result.meaning, ordered=ordered), None)
            result.alternatives = tuple(sorted(others.values(), key=lambda each: -each.confidence))

    def stands_alone(self, text: str) -> float:
        """A factor on the confidence of a text with no context. It is low for "yes"."""
        logit = float(self._weights_of(np.array(follow_up_features(text), np.int64)).sum())
        return min(1.0, _FOLLOW_UP_ODDS / (1 + math.exp(min(logit, _LARGEST_LOGIT))))

    def carry(self, text: str, meaning: Meaning, context: Meaning) -> tuple[Meaning, float]:
        """The meaning with its carried values, and the probability that they are the right ones."""
        decisions = self.decisions(text, meaning, context)
        logits = self._logits(decisions)
        least_sure: dict[str, float] = {}
        for link, parsed, candidates, _, _ in decisions:
            odds: dict[tuple[Outline, ...] | None, float] = {None: 1.0}
            likeliest: dict[tuple[Outline, ...], Argument] = {}
            for candidate in candidates:
                logit = min(next(logits), _LARGEST_LOGIT)
                values = candidate.values if len(candidates) > 1 else ()
                odds[values] = odds.get(values, 0.0) + math.exp(logit)
                likeliest[values] = candidate
            best = max(odds, key=odds.__getitem__)
            if best is not None:
                meaning = self._with_argument(meaning, link, parsed, likeliest[best])
            # An offer's arguments are taken or left together, so their doubts do not multiply.
            source = candidates[-1].root
            probability = odds[best] / sum(odds.values())
            least_sure[source] = min(least_sure.get(source, 1.0), probability)
        return meaning, math.prod(least_sure.values())

    def decisions(self, text: str, meaning: Meaning, context: Meaning) -> list[Decision]:
        """One for each slot of `meaning` that the context could fill."""
        arguments = arguments_of(meaning)
        spoken = [argument for argument in arguments if _is_spoken(argument)]
        offered = [argument for argument in arguments_of(context) if argument.has_value]
        cues: list[int] = []
        decisions: list[Decision] = []
        for root in target_roots(meaning, self.layout.one_slot_roots):
            slots: dict[Path, Decision] = {}
            taken = {argument.path for argument in spoken if argument.root == root}
            for candidate in offered:
                for link, if_free, if_taken in self._routes[root, candidate.root, candidate.path]:
                    is_taken = not taken.isdisjoint(link.parts)
                    if is_taken and not link.accumulates:
                        continue
                    if link.path not in slots:
                        own = [a for a in arguments if a.root == root and a.path == link.path]
                        cues = cues or list(map(text_key, _cues(text, spoken, context)))
                        own_cues = [text_key(f"root {root}"), *cues]
                        slots[link.path] = Decision(link, own, [], [], own_cues)
                    decision = slots[link.path]
                    decision.candidates.append(candidate)
                    decision.places.append(if_taken if is_taken else if_free)
            decisions += slots.values()
        return decisions

    def _find_routes(self, source: _Source) -> list[_Route]:
        root, source_root, path = source
        argument = Argument(source_root, path, ())
        return [
            _Route(link, _places(link, argument, False), _places(link, argument, True))
            for link in self.layout.links
            if link.root == root and link.takes(argument)
        ]

    def _logits(self, decisions: Sequence[Decision]) -> Iterator[float]:
        """For each candidate in turn. The decisions of one root share their cues."""
        for cues, own in itertools.groupby(decisions, lambda decision: decision.cues):
            places = np.array([places for decision in own for places in decision.places])
            weights = self._weights_of(places[:, :, None] ^ np.array(cues))
            yield from weights.sum(axis=(1, 2)).tolist()

    def _weights_of(self, keys: Ints) -> Floats:
        return self._weights.take(positions_of(self._index, keys))

    def _with_argument(
        self, meaning: Meaning, link: Link, parsed: Sequence[Argument], argument: Argument
    ) -> Meaning:
        defaults = [concept for a in parsed if not _is_spoken(a) for concept in a.concepts]
        said = {value for a in parsed if _is_spoken(a) for value in a.values}
        carried = [
            without_spans(concept)
            for concept in argument.concepts
            if not said or argument._replace(concepts=(concept,)).values[0] not in said
        ]
        order = self.layout.order.get(link.root, [])

        def filled(siblings: Sequence[Concept]) -> tuple[Concept, ...]:
            kept = pruned(siblings, defaults.__contains__) if defaults else siblings
            return inserted(kept, link.path, carried, order)

        if link.root == TOP_LEVEL:
            return Meaning(filled(meaning))
        roots = list(meaning)
        at = max(at for at, root in enumerate(roots) if root.label == link.root)
        if link.root in self.layout.one_slot_roots and roots[at].children:
            roots.insert(at + 1, Concept(link.root, children=filled(())))
        else:
            roots[at] = roots[at]._replace(children=filled(roots[at].children))
        return Meaning(roots)

    def to_stored(self) -> tuple[Fields, Arrays]:
        layout = self.layout
        fields = vars(layout) | {"links": [vars(link) for link in layout.links]}
        return fields, {"keys": self._keys, "weights": self._weights[:-1].astype(np.float16)}

    @classmethod
    def from_stored(cls, fields: Fields, arrays: Arrays) -> "CarryModel":
        layout: Layout = typed(Layout, fields)
        if not all(link.path for link in layout.links):
            raise ValueError("a carried slot has no label")
        keys = require(arrays["keys"], np.int64, (len(arrays["keys"]),))
        weights = require(arrays["weights"], np.float16, keys.shape)
        return cls(layout, keys.copy(), weights)


def target_roots(meaning: Meaning, one_slot_roots: Sequence[str]) -> Iterator[str]:
    """The roots that values can be carried to. Of two like commands, neither is a follow-up."""
    labels = [root.label for root in meaning if root.value is None]
    for label in dict.fromkeys(labels):
        if labels.count(label) == 1 or label in one_slot_roots:
            yield label
    if meaning:
        yield TOP_LEVEL


def follow_up_features(text: str) -> tuple[int, ...]:
    """For a second classifier: whether a turn with these words takes anything from its context."""
    return tuple(map(text_key("follow-up").__xor__, map(text_key, _cues(text, [], Meaning()))))


def _is_spoken(argument: Argument) -> bool:
    """A default value has no span."""
    return any(leaf.start is not None for leaf in leaves(argument.concepts))


def _cues(text: str, spoken: Sequence[Argument], context: Meaning) -> list[str]:
    """What the utterance shows, whichever slot is in question."""
    words = ["0" if word[-1].isdecimal() else word for word in words_of(text)]
    cues = ["bias", f"spoken slots {min(len(spoken), 2)}"]
    cues += [f"word {word}" for word in words]
    cues += [f"opens {' '.join(words[:length])}" for length in (1, 2)]
    cues += [f"spoken {argument.path[-1]}" for argument in spoken]
    cues += [f"context {root.label}" for root in context]
    return list(dict.fromkeys(cues))


def _letters_in(source: _Source) -> int:
    root, source_root, path = source
    return letters_in((root, source_root, *path))


def _places(link: Link, candidate: Argument, is_taken: bool) -> _Places:
    relation = (
        candidate.root == link.root,
        candidate.path[-1] == link.path[-1],
        is_taken,
    )
    coarse = "".join("ny"[holds] for holds in relation)
    by_root = f"{coarse}\t{candidate.root}"
    fine = "\t".join((by_root, *candidate.path, "to", *link.path))
    return text_key(coarse), text_key(by_root), text_key(fine)

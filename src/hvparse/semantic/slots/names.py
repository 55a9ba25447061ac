"""Mends a parse that cut a name up.

A few examples may have only names of one word. The scorers then take "York" for the city of
"New York", or "Mary Jane" for two people.
"""

import itertools
from collections.abc import Collection, Sequence

from hvparse.lattice.parses import BRACKET_STACK, END, FIRST_WORD, LAST_WORD, START
from hvparse.semantic.data.mentions import overlaps
from hvparse.semantic.data.sentences import Sentences
from hvparse.semantic.slots.edges import whole_name
from hvparse.semantic.slots.resolvers import Bracket, Resolver, TextResolver, offsets_of
from hvparse.text.tokens import Span


class NameRepairer:
    def __init__(
        self,
        parents: Sequence[int],
        resolvers: Sequence[Resolver | None],
        carrier_words: Collection[str],
    ) -> None:
        """The first two are [stack]. `carrier_words` are those that training had outside values."""
        self._parents = parents
        self._resolvers = resolvers
        self._carrier_words = frozenset(carrier_words)
        slots = {at: r.slot for at, r in enumerate(resolvers) if isinstance(r, TextResolver)}
        self._single = {stack for stack, slot in slots.items() if not slot.repeats}
        self._open = {s for s, slot in slots.items() if not (slot.closed or slot.listed)}
        self._growing = {stack for stack in self._open if slots[stack].whole_names}

    def repaired(
        self, sentences: Sentences, number: int, brackets: Sequence[Bracket]
    ) -> tuple[Sequence[Bracket], bool]:
        """The brackets with whole names, and whether a slot that never repeats still does."""
        text = sentences.utterances[number].text
        if self._growing and not text[1:].islower():
            brackets = self._grown(brackets, sentences, number)
        if len({bracket[BRACKET_STACK] for bracket in brackets}) == len(brackets):
            return brackets, False
        return self._joined(brackets, text)

    def _grown(
        self, brackets: Sequence[Bracket], sentences: Sentences, number: int
    ) -> list[Bracket]:
        """Each name takes in the capitalised words beside it, unless another has a claim too."""
        text = sentences.utterances[number].text

        def is_free(word: Span) -> bool:
            taken = (b for b in brackets if self._resolvers[b[BRACKET_STACK]])
            sure = (mention for mention in sentences.mentions_of(number) if not mention.latent)
            return not (
                text[word[0] : word[1]].casefold() in self._carrier_words
                or any(b[START] < word[1] and word[0] < b[END] for b in taken)
                or any(offsets_of(b) == word for b in brackets)  # It alone evokes a concept.
                or any(overlaps(mention, word) for mention in sure)
            )

        spans = {
            at: whole_name(text, start, end, is_free)
            for at, (stack, _, _, start, end) in enumerate(brackets)
            if stack in self._growing
        }
        for one, other in itertools.pairwise(list(spans)):
            stack = brackets[one][BRACKET_STACK]
            is_twin = other == one + 1 and brackets[other][BRACKET_STACK] == stack
            will_join = is_twin and stack in self._single
            if spans[one][1] > spans[other][0] and not will_join:
                spans[one] = spans[one][0], brackets[one][END]
                spans[other] = brackets[other][START], spans[other][1]

        grown = list(brackets)
        for at, span in spans.items():
            if span != offsets_of(brackets[at]):
                words = sentences.tokens_of(number).covering(*span)
                grown[at] = brackets[at][BRACKET_STACK], *words, *span
        return grown

    def _joined(self, brackets: Sequence[Bracket], text: str) -> tuple[list[Bracket], bool]:
        """Two neighbouring values of a slot that never repeats are one."""
        joined: list[Bracket] = []
        filled: set[int] = set()  # The stacks that their parents, still open, have had.
        repeats = False
        for bracket in brackets:
            stack = bracket[BRACKET_STACK]
            if stack in filled:
                before = joined[-1]
                is_next = before[BRACKET_STACK] == stack and stack in self._open
                if is_next and text[before[END] : bracket[START]] in ("", " ", "-"):
                    words = before[FIRST_WORD], bracket[LAST_WORD]
                    joined[-1] = stack, *words, before[START], bracket[END]
                    continue
                said = text[bracket[START] : bracket[END]]
                repeats |= not any(text[b[START] : b[END]] == said for b in joined)
            filled = {child for child in filled if self._parents[child] != stack}
            if stack in self._single:
                filled.add(stack)
            joined.append(bracket)
        return joined, repeats

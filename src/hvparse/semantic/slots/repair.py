"""Mends a parse in which a value was said and no slot took it, if only one slot could have.

Above all, a default or a remembered value must not stand in for a different one that was said.
"""

from collections import defaultdict
from collections.abc import Sequence

from hvparse.lattice.stacks import EMPTY
from hvparse.semantic.data.annotation import Defaults
from hvparse.semantic.data.forms import Form
from hvparse.semantic.data.mentions import Mention, overlaps
from hvparse.semantic.data.symbols import Inventory, Kind
from hvparse.semantic.slots.resolvers import Bracket, Resolver
from hvparse.semantic.slots.typed import TypedResolver
from hvparse.text.tokens import Tokens

# How good a claim a slot has to a mention.
_VACANT, _GUESSED, _GUESSED_FROM_IT = range(3)


class Repairer:
    def __init__(
        self, inventory: Inventory, resolvers: Sequence[Resolver | None], defaults: Defaults
    ) -> None:
        self._tops = inventory.tops
        self._parents: list[int] = inventory.stacks.parents.tolist()
        self._has_default = [path in defaults for path in inventory.label_paths]
        self._typed_children: dict[int, list[tuple[int, Form]]] = defaultdict(list)
        for stack, resolver in enumerate(resolvers):
            if isinstance(resolver, TypedResolver) and not resolver.form.unspoken:
                self._typed_children[self._parents[stack]].append((stack, resolver.form))

    def with_mention(
        self, brackets: Sequence[Bracket], mention: Mention, tokens: Tokens
    ) -> list[Bracket] | None:
        """The brackets with one for the mention, or None if no one slot has the best claim."""
        span = mention.start, mention.end
        # Children come first, so this is the innermost concept around it that has typed slots.
        place, parent = next(
            (
                (place, stack)
                for place, (stack, _, _, start, end) in enumerate(brackets)
                if stack in self._typed_children and overlaps(mention, (start, end))
            ),
            (len(brackets), EMPTY),
        )
        first = brackets[place][1] if parent != EMPTY else 0
        siblings = [b for b in brackets[:place] if self._parents[b[0]] == parent and b[1] >= first]
        claims = defaultdict(list)
        for stack, form in self._typed_children.get(parent, ()):
            alike = [b for b in siblings if self._tops[b[0]].label == self._tops[stack].label]
            if not form.type_to_read(mention) or not all(map(self._is_evoked, alike)):
                continue
            if any(overlaps(mention, (b[3], b[4])) for b in alike):
                claims[_GUESSED_FROM_IT].append((stack, alike))
            elif alike or self._has_default[stack]:
                claims[_GUESSED].append((stack, alike))
            elif mention.type == form.type:
                claims[_VACANT].append((stack, alike))
        if not claims or len(best := claims[max(claims)]) > 1:
            return None
        ((stack, replaced),) = best
        kept = [bracket for bracket in brackets[:place] if bracket not in replaced]
        added = (stack, *tokens.covering(*span), *span)
        # Siblings stay in the order of the text.
        at = next((at for at, b in enumerate(kept) if b[3] >= span[0]), len(kept))
        return [*kept[:at], added, *kept[at:], *brackets[place:]]

    def _is_evoked(self, bracket: Bracket) -> bool:
        return self._tops[bracket[0]].kind == Kind.EVOKED

"""Concepts as Rasa's intents and entities, for its files and its server's replies.

A role is a parent of its entity, and a group is a parent of its members:
`group(from(city="Oslo"))`. Numbered groups share the label `group`; others are `group:NAME`.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from hvparse.trees.meaning import NULL, Concept
from hvparse.trees.schema import Schema

FALLBACK = "nlu_fallback"
GROUP = "group"

Entity = dict[str, Any]


def entities_of(text: str, slots: Sequence[Concept], schema: Schema) -> list[Entity]:
    """An entity for each leaf. The labels between it and the intent make its group and role."""
    numbers = itertools.count(1)

    def leaves(concept: Concept, roles: tuple[str, ...], group: str) -> Iterator[Entity]:
        label, value, start, end, children = concept
        if children and not group and label.partition(":")[0] == GROUP:
            group = label.partition(":")[2] or str(next(numbers))
        elif children:
            roles = (*roles, label)
        for child in children:
            yield from leaves(child, roles, group)
        if value is None and start is not None:
            value = text[start:end]
        for name, role in () if children else schema.joint.get(label, [[label, ".".join(roles)]]):
            entity = {"entity": name, "start": start, "end": end}
            optional = {key: said for key, said in (("role", role), ("group", group)) if said}
            yield entity | {"value": None if value is NULL else value} | optional

    found = [entity for concept in slots for entity in leaves(concept, (), "")]
    return sorted(found, key=lambda e: len(text) if e["start"] is None else e["start"])

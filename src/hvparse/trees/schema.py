"""What files say beside their examples, and the part of it that a model keeps."""

from dataclasses import dataclass, field
from typing import Any

from hvparse.trees.meaning import Concept, Meaning, comparable
from hvparse.trees.objects import ObjectBuilder, Shape, merged


@dataclass
class Schema:
    """Plain JSON throughout: `Schema(**schema.as_json())` is a copy."""

    shapes: dict[str, Shape] = field(default_factory=dict)
    """By root label: its arguments' types, lists and enums, and which are required."""
    synonyms: dict[str, dict[str, str]] = field(default_factory=dict)
    """By label: the value that a marked span stands for, under the span's comparable form."""
    joint: dict[str, list[list[str]]] = field(default_factory=dict)
    """Labels that stand for several Rasa entities on one span: each one's name and role."""

    def as_json(self) -> dict[str, Any]:
        return {name: part for name, part in vars(self).items() if part}

    def merged_with(self, other: "Schema") -> "Schema":
        return Schema(
            merged({"properties": self.shapes}, {"properties": other.shapes})["properties"],
            {
                label: self.synonyms.get(label, {}) | other.synonyms.get(label, {})
                for label in self.synonyms | other.synonyms
            },
            self.joint | other.joint,
        )

    def missing(self, meaning: Meaning) -> tuple[str, ...]:
        """The required arguments that a meaning lacks, as dotted paths from their tools."""
        builder = ObjectBuilder()
        for root in meaning:
            if shape := self.shapes.get(root.label):
                builder.build(root.children, shape, root.label + ".")
        return tuple(dict.fromkeys(builder.missing))

    def resolve(self, text: str, meaning: Meaning) -> Meaning:
        """Give each value that only repeats its marked span the value of its synonym."""

        def resolved(concept: Concept) -> Concept:
            label, value, start, end, children = concept
            if children:
                return concept._replace(children=tuple(map(resolved, children)))
            if start is None or value != text[start:end]:
                return concept
            return concept._replace(
                value=self.synonyms.get(label, {}).get(comparable(text[start:end]), value)
            )

        return Meaning(map(resolved, meaning)) if self.synonyms else meaning


@dataclass(eq=False)
class Background:
    """Shared by the examples of one reading, so it survives their being filtered or joined."""

    catalog: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    schema: Schema = field(default_factory=Schema)

    def list_value(self, label: str, value: str, *aliases: str) -> None:
        known = self.catalog.setdefault(label, {}).setdefault(value, [])
        known += [alias for alias in dict.fromkeys(aliases) if alias not in known]

    def add_synonyms(self, label: str, value: str, *aliases: str) -> None:
        self.list_value(label, value, *aliases)
        if aliases:
            names = self.schema.synonyms.setdefault(label, {})
            names.update((comparable(name), value) for name in (value, *aliases))

    def add_shape(self, root: str, shape: Shape) -> None:
        self.schema.shapes[root] = merged(self.schema.shapes.get(root, {}), shape)

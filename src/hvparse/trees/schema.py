"""What files say beside their examples, and the part of it that a model keeps."""

from dataclasses import dataclass, field
from typing import Any, TypedDict

from hvparse.trees.meaning import Concept, Meaning, comparable
from hvparse.trees.objects import ObjectBuilder, Shape, merged, walk_shape


class Duckling(TypedDict, total=False):
    """The settings of a Rasa bot's DucklingEntityExtractor."""

    dimensions: list[str]
    """Always there. Empty stands for all of them."""
    locale: str
    timezone: str


@dataclass
class Schema:
    """Plain JSON throughout: `Schema(**schema.as_json())` is a copy."""

    shapes: dict[str, Shape] = field(default_factory=dict)
    """By root label: its arguments' types, enums, ranges and descriptions, and which are needed."""
    synonyms: dict[str, dict[str, str]] = field(default_factory=dict)
    """By label: the value that a marked span stands for, under the span's comparable form."""
    joint: dict[str, list[list[str]]] = field(default_factory=dict)
    """Labels that stand for several Rasa entities on one span: each one's name and role."""
    language: str = ""
    """The language that the files declare."""
    duckling: Duckling = field(default_factory=lambda: Duckling())
    """Empty unless a Rasa bot's pipeline has Duckling."""
    fallback_threshold: float = 0.0
    """Below this confidence, a Rasa bot's FallbackClassifier would give up."""
    responses: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    """Each retrieval intent of a Rasa bot, such as `faq/ask_name`, with its responses, if any."""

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
            other.language or self.language,
            other.duckling or self.duckling,
            other.fallback_threshold or self.fallback_threshold,
            self.responses | other.responses,
        )

    def missing(self, meaning: Meaning) -> tuple[str, ...]:
        """The required arguments that a meaning lacks, as dotted paths from their tools."""
        return tuple(dict.fromkeys(self._built(meaning).missing))

    def invalid(self, meaning: Meaning) -> tuple[str, ...]:
        """The arguments of the wrong type, outside their enum or range, or given once too often."""
        return tuple(dict.fromkeys(fault["argument"] for fault in self._built(meaning).invalid))

    def _built(self, meaning: Meaning) -> ObjectBuilder:
        builder = ObjectBuilder()
        for root in meaning:
            if shape := self.shapes.get(root.label):
                builder.build(root.children, shape, root.label + ".")
        return builder

    def descriptions(self) -> dict[tuple[str, ...], str]:
        """What the schemas say of each tool and argument, by its labels from the root down."""
        return {
            path: inner["description"]
            for label, shape in self.shapes.items()
            for path, inner in walk_shape((label,), shape)
            if "description" in inner
        }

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
    types: dict[str, set[str]] = field(default_factory=dict)
    """By label: the types that the files declare for it, such as `date`."""
    sampled: set[str] = field(default_factory=set)
    """The texts that were drawn from templates. `{name}` in one stands for an open list."""
    open_lists: dict[str, bool] = field(default_factory=dict)
    """The lists that templates leave open, and whether each is a wildcard."""

    def declare_type(self, label: str, name: str) -> None:
        self.types.setdefault(label, set()).add(name)

    def declare_language(self, code: str) -> None:
        self.schema.language = self.schema.language or str(code).strip()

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

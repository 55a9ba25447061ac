"""Which of an example's values its text says, before any model is trained."""

from collections.abc import Sequence

from hvparse.semantic.data.annotation import Annotation, Annotator
from hvparse.semantic.data.gazetteer import Gazetteer
from hvparse.semantic.data.mentions import Recogniser
from hvparse.semantic.data.slot_types import SlotTypes, infer_slot_types
from hvparse.semantic.data.symbols import Path
from hvparse.semantic.data.typed_examples import TypedExample
from hvparse.semantic.data.value_types import VALUE_TYPES
from hvparse.semantic.dialogue.arguments import leaves
from hvparse.text.numbers import Numbers
from hvparse.text.tokens import tokenize
from hvparse.trees.examples import Example


class SpokenFinder:
    def __init__(self, catalog: Gazetteer, numbers: Numbers, types: SlotTypes) -> None:
        self._annotator = Annotator(catalog, numbers)
        self._recognise = Recogniser(types.language, VALUE_TYPES)
        self._use(types)

    def learn_composites(self, examples: Sequence[Example]) -> None:
        """From the examples that cannot have carried anything."""
        fresh = [self._annotate(example) for example in examples if not _shares_a_value(example)]
        self._use(infer_slot_types(fresh, {}, {}, self._types.language))

    def _use(self, types: SlotTypes) -> None:
        forms = {path: own for path, own in types.forms.items() if own[0].parts}
        self._types = SlotTypes(types.language, forms)
        self.composites: list[list[Path]] = [
            [(*path[:-1], part.label) for part in own[0].parts] for path, own in forms.items()
        ]
        """The slots that hold one value together, as an hour and its minutes do."""

    def __call__(self, example: Example) -> set[int]:
        """The `id` of each concept whose value is in the text. "At 8" says its minutes too."""
        annotation = self._annotate(example)
        self._types.pin([annotation], symbols=())
        typed = TypedExample(example, self._recognise)
        parts = {path for own in self.composites for path in own}
        return {
            id(concept)
            for node in annotation.nodes
            if node.path not in parts
            and (node.copies or node.marked or typed.says(node.concept.value))
            for concept in node.parts or [node.concept]
        }

    def _annotate(self, example: Example) -> Annotation:
        return self._annotator.annotate(example, tokenize(example.text), fuzzy=False)


def _shares_a_value(example: Example) -> bool:
    offered = {leaf.value for leaf in leaves(example.context or ())} - {None}
    return any(leaf.value in offered for leaf in leaves(example.meaning))

"""The typed slots of a corpus: those that are inferred, and those that are declared."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from hvparse.errors import InputError, excerpt
from hvparse.semantic.data.annotation import Annotation
from hvparse.semantic.data.composites import infer_composites
from hvparse.semantic.data.forms import Form
from hvparse.semantic.data.mentions import Recogniser
from hvparse.semantic.data.pinning import TypedExamples, join_parts, pin_values
from hvparse.semantic.data.symbols import Kind, Path, Symbol
from hvparse.semantic.data.type_inference import candidate_paths, infer_forms
from hvparse.semantic.data.typed_examples import TypedExample, verbatim_span, with_declared_values
from hvparse.semantic.data.value_types import VALUE_TYPES
from hvparse.trees.examples import Example
from hvparse.trees.meaning import from_literal

# A declared slot's values are worked out from their words if this share of them are only words.
_VERBATIM = 0.9


@dataclass(frozen=True)
class SlotTypes:
    """With no forms, as before format 3, the grammar is never loaded."""

    language: str = "en"
    forms: Mapping[Path, Sequence[Form]] = field(default_factory=dict)
    """The commonest first. A composite form's path ends with its `label`."""
    worded: Mapping[str, str] = field(default_factory=dict)
    """The declared type of each label whose examples gave its values only as words."""

    @property
    def types(self) -> set[str]:
        return {form.type for own in self.forms.values() for form in own}

    def pin(self, annotations: Sequence[Annotation], symbols: Iterable[Symbol]) -> None:
        """Give each typed value its form and its spans, for a model with these symbols."""
        if self.forms:
            evoked = {from_literal(s.literal) for s in symbols if s.kind == Kind.EVOKED}
            examples = TypedExamples(self.language)
            composites: dict[Path, list[Form]] = {}
            for path, own in self.forms.items():
                composites.setdefault(path[:-1], []).extend(form for form in own if form.parts)
            for annotation in annotations:
                join_parts(annotation, composites, examples)
                pin_values(annotation, self.forms, examples, evoked)
                self._pin_words(annotation, examples.of(annotation))

    def _pin_words(self, annotation: Annotation, typed: TypedExample) -> None:
        """A value that is given as the words of a mention has its slot's form all the same."""
        for number, node in enumerate(annotation.nodes):
            kind = self.worded.get(node.concept.label)
            is_words = kind and typed.worked_out(node.concept, kind) != node.concept
            if is_words and not node.form and node.path in self.forms:
                form = self.forms[node.path][0]
                annotation.nodes[number] = node._replace(template=form.literal, form=form)


def infer_slot_types(
    annotations: Sequence[Annotation],
    declared: Mapping[str, str],
    worded: Mapping[str, str],
    language: str,
) -> SlotTypes:
    """It also pins the annotations' typed values."""
    paths = candidate_paths(annotations, declared)
    if not paths:
        return SlotTypes(language)
    examples = TypedExamples(language)
    composites = infer_composites(annotations, paths, examples.of)
    for annotation in annotations:
        join_parts(annotation, composites, examples)
    forms = infer_forms(annotations, paths, declared, examples.of)
    nodes = (node for annotation in annotations for node in annotation.nodes)
    uncopied = Counter(n.concept.value for n in nodes if n.path in forms and not n.copies)
    recurring = {value for value, count in uncopied.items() if count > 1}
    for annotation in annotations:
        pin_values(annotation, forms, examples, recurring)
    forms |= {(*path, form.label): [form] for path, own in composites.items() for form in own}
    return SlotTypes(language, forms, worded)


def worded_labels(examples: Sequence[Example], declared: Mapping[str, str]) -> dict[str, str]:
    """The labels of `declared` types whose values are only their words, as in a Snips file."""
    for label, kind in declared.items():
        if kind not in VALUE_TYPES:
            raise InputError(
                f"the catalog gives {excerpt(label)} the type {excerpt(kind)}; "
                f"choose one of {', '.join(VALUE_TYPES)}"
            )
    verbatim: dict[str, list[bool]] = {}
    for example in examples if declared else ():
        for _, concept in example.meaning.walk():
            if concept.label in declared and concept.value is not None:
                is_verbatim = verbatim_span(concept, example.text) is not None
                verbatim.setdefault(concept.label, []).append(is_verbatim)
    return {k: declared[k] for k, own in verbatim.items() if sum(own) >= _VERBATIM * len(own)}


def with_worded_values(
    examples: Sequence[Example], labels: Mapping[str, str], language: str
) -> list[Example]:
    """With the values of these `labels` worked out as their types."""
    if not labels:
        return list(examples)
    recognise = Recogniser(language, labels.values())
    return [with_declared_values(example, labels, recognise) for example in examples]

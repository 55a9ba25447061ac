"""The typed slots of a corpus, and pinning them to the mentions that give their values."""

import dataclasses
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from hvparse.errors import InputError, excerpt
from hvparse.semantic.data.annotation import Annotation, Node
from hvparse.semantic.data.forms import Form, Written, forms_that_fit
from hvparse.semantic.data.mentions import Mention, Recogniser, is_within, overlaps, own_span
from hvparse.semantic.data.symbols import Kind, Path, Symbol
from hvparse.semantic.data.type_inference import (
    candidate_paths,
    infer_composites,
    infer_forms,
    siblings_of,
)
from hvparse.semantic.data.typed_examples import TypedExample, verbatim_span, with_declared_values
from hvparse.semantic.data.value_types import BARE, VALUE_TYPES
from hvparse.trees.examples import Example
from hvparse.trees.meaning import Concept, Value, from_literal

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
            examples = _TypedExamples(self.language)
            composites: dict[Path, list[Form]] = {}
            for path, own in self.forms.items():
                composites.setdefault(path[:-1], []).extend(form for form in own if form.parts)
            for annotation in annotations:
                _join_parts(annotation, composites, examples)
                _pin_values(annotation, self.forms, examples, evoked)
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
    examples = _TypedExamples(language)
    composites = infer_composites(annotations, paths, examples.of)
    for annotation in annotations:
        _join_parts(annotation, composites, examples)
    forms = infer_forms(annotations, paths, declared, examples.of)
    nodes = (node for annotation in annotations for node in annotation.nodes)
    uncopied = Counter(n.concept.value for n in nodes if n.path in forms and not n.copies)
    recurring = {value for value, count in uncopied.items() if count > 1}
    for annotation in annotations:
        _pin_values(annotation, forms, examples, recurring)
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


class _TypedExamples:
    def __init__(self, language: str) -> None:
        self._recognise = Recogniser(language, VALUE_TYPES)
        self._made: dict[int, TypedExample] = {}

    def of(self, annotation: Annotation) -> TypedExample:
        if id(annotation) not in self._made:
            self._made[id(annotation)] = TypedExample(annotation.example, self._recognise)
        return self._made[id(annotation)]


def _join_parts(
    annotation: Annotation, composites: Mapping[Path, Sequence[Form]], examples: _TypedExamples
) -> None:
    """Put one node in place of the siblings that one mention gives."""
    nodes = annotation.nodes
    dropped: set[int] = set()
    for parent, children in siblings_of(nodes).items():
        for form in composites.get(nodes[parent].path, ()):
            labels = {part.label for part in form.parts}
            own = [at for at in children if nodes[at].concept.label in labels]
            if not own:
                continue
            parts = tuple(nodes[at].concept for at in own)
            whole = Concept(form.label, ", ".join(map(str, parts)))
            node = Node(parent, (*nodes[parent].path, form.label), whole, None, (), parts=parts)
            typed = examples.of(annotation)
            mentions = typed.giving(form, wanted_of(node))
            if not mentions and form.type == "date":  # A date is never memorised.
                mentions = [m for m in typed.mentions if m.type == "date" and not m.latent]
            if mentions:
                nodes[own[0]] = _pinned(annotation, node, form, mentions, typed)
                dropped.update(own[1:])
    if dropped:
        kept = [at for at in range(len(nodes)) if at not in dropped]
        renumbered = {old: new for new, old in enumerate(kept)}
        nodes[:] = [nodes[at]._replace(parent=renumbered[nodes[at].parent]) for at in kept]


def _pin_values(
    annotation: Annotation,
    forms: Mapping[Path, Sequence[Form]],
    examples: _TypedExamples,
    recurring: Container[Value | None],
) -> None:
    """A number among the `recurring` values may be one that other words evoke, as "dim" does."""
    nodes = annotation.nodes
    unexplained = []
    for number, node in enumerate(nodes):
        if node.path not in forms or node.concept.value is None or node.form:
            continue
        typed = examples.of(annotation)
        for form in forms[node.path]:
            if form.unspoken:
                if typed.is_now(form, node.concept.value):
                    nodes[number] = _pinned(annotation, node, form, [], typed)
                    break
            elif mentions := _as_marked(node, typed.giving(form, node.concept.value)):
                nodes[number] = _pinned(annotation, node, form, mentions, typed)
                break
        else:
            unexplained.append(number)

    # The 1 of "May 1" is no copy of a count, which then is a default or evoked.
    wholes = [
        n.copies[0] for n in nodes if len(n.copies) == 1 and n.form and n.form.type not in BARE
    ]
    for number, node in enumerate(nodes if wholes else ()):
        is_inside = (any(w[0] <= c[0] and c[1] <= w[1] for w in wholes) for c in node.copies)
        if node.form and node.form.type in BARE and node.copies and all(is_inside):
            nodes[number] = node._replace(copies=(), template="", form=None)

    # The grammar and the example disagree, or the example has no `now`. To memorise such a value
    # would give it for other words, and a date on other days.
    for number in unexplained:
        node = nodes[number]
        assert node.concept.value is not None
        form = forms[node.path][0]
        if node.copies or (form.type in BARE and node.concept.value in recurring):
            continue
        if Form(form.type, form.style) in forms_that_fit(node.concept.value):
            typed = examples.of(annotation)
            taken = annotation.copied_offsets()
            spare = [
                mention
                for mention in _as_marked(node, typed.mentions)
                if mention.type == form.type and not any(overlaps(mention, t) for t in taken)
            ]
            if any(not mention.latent for mention in spare) or form.type in ("date", "datetime"):
                nodes[number] = _pinned(annotation, node, form, spare, typed)


def wanted_of(node: Node) -> Written:
    """What a typed node's form should write."""
    if node.parts:
        return tuple((part.label, part.value) for part in node.parts if part.value is not None)
    assert node.concept.value is not None
    return node.concept.value


def _as_marked(node: Node, mentions: Sequence[Mention]) -> Sequence[Mention]:
    start, end = node.concept.start, node.concept.end
    if start is None or end is None:
        return mentions
    return [mention for mention in mentions if overlaps(mention, (start, end))]


def _pinned(
    annotation: Annotation, node: Node, form: Form, mentions: Sequence[Mention], typed: TypedExample
) -> Node:
    """The node, as a copy of any of the mentions that is no part of another."""
    # Words that are some other slot's only copy, as "euros" may be, are left to that slot.
    texts = (n for n in annotation.nodes if isinstance(n.concept.value, str) and not n.form)
    taken = [annotation.offsets(n.copies[0]) for n in texts if len(n.copies) == 1 and n != node]
    free = [m for m in mentions if not any(overlaps(m, span) for span in taken)] or mentions
    spans = set()
    for mention in free:
        longer = (m for m in free if m.end - m.start > mention.end - mention.start)
        if not any(is_within(mention, (other.start, other.end)) for other in longer):
            kind = form.type_to_read(mention) or form.type
            spans.add(own_span(mention, typed.mentions, kind) or (mention.start, mention.end))
    words = {annotation.tokens.covering(*span) for span in spans}
    copies = (node.marked,) if node.marked else tuple(sorted(w for w in words if w[0] < w[1]))
    if annotation.example.now is None and form.type in ("date", "datetime"):
        # Held-out parsing must be able to get it right.
        annotation.example = dataclasses.replace(annotation.example, now=typed.now)
        annotation.has_guessed_now = True
    return node._replace(copies=copies, template=form.literal, form=form)

"""Pins each typed value of an annotation to the mentions that give it."""

import dataclasses
from collections.abc import Container, Mapping, Sequence

from hvparse.semantic.data.annotation import Annotation, Node
from hvparse.semantic.data.composites import siblings_of
from hvparse.semantic.data.forms import Form, Written, forms_that_fit
from hvparse.semantic.data.mentions import Mention, Recogniser, is_within, overlaps, own_span
from hvparse.semantic.data.symbols import Path
from hvparse.semantic.data.typed_examples import TypedExample
from hvparse.semantic.data.value_types import VALUE_TYPES
from hvparse.trees.meaning import Concept, Value
from hvparse.values import BARE


class TypedExamples:
    """One for each annotation, so that its readings are worked out once."""

    def __init__(self, language: str) -> None:
        self._recognise = Recogniser(language, VALUE_TYPES)
        self._made: dict[int, TypedExample] = {}

    def of(self, annotation: Annotation) -> TypedExample:
        if id(annotation) not in self._made:
            self._made[id(annotation)] = TypedExample(annotation.example, self._recognise)
        return self._made[id(annotation)]


def join_parts(
    annotation: Annotation, composites: Mapping[Path, Sequence[Form]], examples: TypedExamples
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


def pin_values(
    annotation: Annotation,
    forms: Mapping[Path, Sequence[Form]],
    examples: TypedExamples,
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
    _unpin_parts_of_others(nodes)
    for number in unexplained:
        node = nodes[number]
        form = forms[node.path][0]
        if not node.copies and not (form.type in BARE and node.concept.value in recurring):
            nodes[number] = _unexplained(annotation, node, form, examples.of(annotation))


def _unpin_parts_of_others(nodes: list[Node]) -> None:
    """The 1 of "May 1" is no copy of a count, which then is a default or evoked."""
    wholes = [
        n.copies[0] for n in nodes if len(n.copies) == 1 and n.form and n.form.type not in BARE
    ]
    for number, node in enumerate(nodes if wholes else ()):
        is_inside = (any(w[0] <= c[0] and c[1] <= w[1] for w in wholes) for c in node.copies)
        if node.form and node.form.type in BARE and node.copies and all(is_inside):
            nodes[number] = node._replace(copies=(), template="", form=None)


def _unexplained(annotation: Annotation, node: Node, form: Form, typed: TypedExample) -> Node:
    """Where the grammar and the example disagree, the node takes a mention that is spare.

    To memorise its value would give that for other words, and a date on other days.
    """
    assert node.concept.value is not None
    if Form(form.type, form.style) not in forms_that_fit(node.concept.value):
        return node
    taken = annotation.copied_offsets()
    spare = [
        mention
        for mention in _as_marked(node, typed.mentions)
        if mention.type == form.type and not any(overlaps(mention, span) for span in taken)
    ]
    is_typed = any(not mention.latent for mention in spare) or form.type in ("date", "datetime")
    return _pinned(annotation, node, form, spare, typed) if is_typed else node


def wanted_of(node: Node) -> Written:
    """What a typed node's form should write."""
    if node.parts:
        return tuple((part.label, part.value) for part in node.parts if part.value is not None)
    assert node.concept.value is not None
    return node.concept.value


def _as_marked(node: Node, mentions: Sequence[Mention]) -> Sequence[Mention]:
    start = node.concept.start
    end = node.concept.end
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

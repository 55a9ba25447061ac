"""Corpora with gold spans, as their owners wrote them, and their abstract versions."""

import hvparse
from hvparse import Concept, Example, Meaning


def read_spans(path):
    """Spans with no values. The intent's span, the whole sentence, is scored too."""
    examples = []
    for example in hvparse.read(path):
        (root,) = map(_without_values, example.meaning)
        examples.append(
            Example(example.text, Meaning([root._replace(start=0, end=len(example.text))]))
        )
    return examples


read_snips = read_top = read_spans


def _without_values(concept):
    return concept._replace(value=None, children=tuple(map(_without_values, concept.children)))


def abstract(example):
    """The same tree, in the same order, with no spans."""

    def bare(concept):
        return Concept(concept.label, children=tuple(map(bare, concept.children)))

    return Example(example.text, Meaning(map(bare, example.meaning)))

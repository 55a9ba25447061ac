"""Corpora with gold spans, as their owners wrote them, and their abstract versions."""

import itertools

from hvparse.trees.examples import Example
from hvparse.trees.meaning import Concept, Meaning


def read_snips(folder):
    """`seq.in`, `seq.out` and `label`: the intent is the root, over the whole sentence."""
    files = [
        (folder / name).read_text("utf-8").splitlines() for name in ("seq.in", "seq.out", "label")
    ]
    examples = []
    for line, tags, intent in zip(*files, strict=True):
        words, slots = line.split(), []
        starts = itertools.accumulate((len(word) + 1 for word in words), initial=0)
        for word, tag, start in zip(words, tags.split(), starts, strict=False):
            if tag.startswith("I-") and slots and slots[-1][::3] == (tag[2:], start - 1):
                slots[-1] = slots[-1]._replace(end=start + len(word))
            elif tag != "O":
                slots.append(Concept(tag[2:], None, start, start + len(word)))
        text = " ".join(words)
        examples.append(Example(text, Meaning([Concept(intent, None, 0, len(text), tuple(slots))])))
    return examples


def read_top(path):
    """TOPv2: the text is the tree's leaves, which are tokenised unlike the raw utterance."""
    examples = []
    for line in path.read_text("utf-8").splitlines()[1:]:
        text, open_concepts = "", [("", 0, [])]
        for token in line.split("\t")[-1].split():
            if token.startswith(("[IN:", "[SL:")):
                open_concepts.append((token[1:], len(text), []))
            elif token == "]":
                label, start, children = open_concepts.pop()
                open_concepts[-1][2].append(
                    Concept(label, None, start, len(text) - 1, tuple(children))
                )
            else:
                text += token + " "
        examples.append(Example(text.rstrip(), Meaning(open_concepts[0][2])))
    return examples


def abstract(example):
    """The same tree, in the same order, with no spans."""

    def bare(concept):
        return Concept(concept.label, children=tuple(map(bare, concept.children)))

    return Example(example.text, Meaning(map(bare, example.meaning)))

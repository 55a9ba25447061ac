"""Treebanks in the convention of CorpusSearch: the Penn Historical corpora, IcePaHC, Keyaki.

They are Penn brackets, but not every leaf is a word. This module rewrites them as the Penn
Treebank would have them.
"""

import functools
import re
from collections.abc import Iterable, Iterator, Sequence

from hvparse.formats.files import NumberedLine
from hvparse.trees.tree import TRACE, Tree, category

EXTENSION = "psd"

# Nodes that describe the text or the file, and are no part of a sentence.
_ANNOTATIONS = frozenset({"ID", "CODE", "META", "METADATA", "COMMENT", "VERSION", "LB"})
# Such as *, *pro* and *T*-1. In a null complementiser or relative pronoun, it is 0.
_EMPTY_ELEMENT = re.compile(r"\*.*|0([-=]\d+)*")
# The tags under which such a leaf is a real asterisk, and a real zero.
_SYMBOL_TAG = re.compile(r"\W+|PU|PUNC|SYM|LS|FW")
_NUMBER_TAG = re.compile(r"NUM.*|CARD|CD|N|NPR")
_COMMENT_START = re.compile(r"(/\*|/~\*|//)")  # Within a tree, lines are indented.
_COMMENT_ENDS = {"/*": "*/", "/~*": "*~/", "//": ""}
_LEAST_SHARE_WITH_LEMMAS = 0.9


def blank_comments(lines: Iterable[NumberedLine]) -> Iterator[NumberedLine]:
    """Turn each line of a comment between trees into a remark, which the reader skips."""
    numbered = iter(lines)
    for number, line in numbered:
        if start := _COMMENT_START.match(line):
            end = _COMMENT_ENDS[start[1]]
            comment = [(number, line)]
            while end not in line:
                if (following := next(numbered, None)) is None:
                    yield from comment  # It is never closed, so the reader will object to it.
                    return
                comment.append(following)
                number, line = following
            yield from ((earlier, "#") for earlier, _ in comment[:-1])
            line = (line.partition(end)[2].strip() if end else "") or "#"
        yield number, line


def has_id(tree: Tree) -> bool:
    """Whether it ends as CorpusSearch's do: ( (IP ...) (ID name))."""
    if tree.label or len(tree.children) < 2:
        return False
    last = tree.children[-1]
    return last.label == "ID" and last.word is not None


def has_lemmas(trees: Sequence[Tree]) -> bool:
    """Whether the words are written `form-lemma`, as in IcePaHC."""
    words = [word for tree in trees for word in as_penn(tree, lemmas=False).words]
    joined = sum("-" in word[1:-1] for word in words)
    return len(words) > 1 and joined >= _LEAST_SHARE_WITH_LEMMAS * len(words)


def as_penn(tree: Tree, *, lemmas: bool) -> Tree:
    """Drop the annotations, and make traces of the empty elements. This may leave `Tree("")`."""
    built: list[Tree | None] = []
    for node in tree.nodes():
        label, plain = _label_and_category(node.label)
        first = len(built) - len(node.children)
        if plain in _ANNOTATIONS:
            built[first:] = [None]
        elif node.word is None:
            children = tuple([child for child in built[first:] if child is not None])
            built[first:] = [Tree(label, children) if children else None]
        elif label != TRACE and _is_empty(plain, node.word):
            built.append(Tree(label, (Tree(TRACE, word=node.word),)))
        elif lemmas or label != node.label:
            built.append(Tree(label, word=_form(node.word) if lemmas else node.word))
        else:
            built.append(node)
    return built[0] or Tree("")


@functools.lru_cache(maxsize=1 << 12)
def _label_and_category(written: str) -> tuple[str, str]:
    label = written.partition(";")[0] or written  # Keyaki adds notes, as in NP;*SBJ*.
    return label, category(label)


def _is_empty(tag: str, word: str) -> bool:
    if not _EMPTY_ELEMENT.fullmatch(word) or _SYMBOL_TAG.fullmatch(tag):
        return False
    return not (word.startswith("0") and _NUMBER_TAG.fullmatch(tag))


def _form(word: str) -> str:
    """A form and its lemma have as many hyphens, or else the lemma has fewer."""
    hyphens = [at for at, letter in enumerate(word) if letter == "-" and 0 < at < len(word) - 1]
    return word[: hyphens[len(hyphens) // 2]] if hyphens else word

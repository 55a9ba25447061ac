"""What training examples show about tokenisation: the marks, case and compounds that matter."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

import regex

from hvparse.semantic.data.annotation import Annotation, Node
from hvparse.semantic.data.gazetteer import Gazetteer
from hvparse.semantic.data.new_names import learn_trusted_names
from hvparse.semantic.data.tokenisation import SHORTEST_REST, SHORTEST_STEM, Tokenisation
from hvparse.text.spelling import LONGEST_AFFIX
from hvparse.text.tokens import words_of
from hvparse.trees.meaning import comparable

# A mark matters if the meaning differs in this share of the minimal pairs that it sets apart.
_CONSISTENT = 0.8
_SEVERAL_PAIRS = 3
_IN_PAIRS = 0.1  # With fewer, the share of its uses that must be in those pairs.
# A label is not worth remembering if this share of its values have a word that was seen once.
_UNREPEATED = 0.8
_SECRET = regex.compile(r"(?=.*(\d|\p{Ll}\p{Lu}|@))\S{4,}")
_MARK = regex.compile(r"[?!？！¿¡]|[^\s?!？！¿¡]+")


class _Compound(NamedTuple):
    label: str
    word: str
    stem: str
    """The part of the word that belongs to the label's value."""


def learn_tokenisation(
    annotations: Sequence[Annotation], catalog: Gazetteer, more_words: Iterable[str]
) -> Tokenisation:
    """From annotations with the shared tokenisation. `more_words` join the vocabulary."""
    counts = Counter(itertools.chain.from_iterable(a.tokens.words for a in annotations))
    for word in unrepeated_words(annotations):
        del counts[word]
    prefixes: dict[str, list[str]] = {}
    suffixes: dict[str, list[str]] = {}
    for (label, at_start), compounds in _compounds(annotations, catalog).items():
        # Short affixes are inflection, which is learnt apart; but that gets no catalog features.
        long = {c.word for c in compounds if len(c.word) - len(c.stem) > LONGEST_AFFIX}
        if len(long) > 1 or (label in catalog.labels and (long or at_start)):
            stems = {*(c.stem for c in compounds), *_edge_words(annotations, label, at_start)}
            (prefixes if at_start else suffixes)[label] = sorted(stems)
            for _, word, stem in compounds:
                rest = word.removeprefix(stem) if at_start else word.removesuffix(stem)
                counts.update(dict.fromkeys([stem, rest], counts.pop(word, 0)))
    cues = _distinctive_cues(annotations)
    wordless = (each for each in annotations if each.example.meaning and not each.tokens.words)
    return Tokenisation(
        vocabulary=list(dict.fromkeys([*(word for word, _ in counts.most_common()), *more_words])),
        marks=[cue for cue in cues if not words_of(cue)],
        lone_marks=sorted({mark for each in wordless for mark in _cues(each)}),
        cased=[cue for cue in cues if words_of(cue)],
        trusted_names=learn_trusted_names(annotations, catalog),
        prefixes=prefixes,
        suffixes=suffixes,
    )


def unrepeated_words(annotations: Sequence[Annotation]) -> set[str]:
    """The words, seen once, of slots whose values do not recur, such as passwords and addresses.

    By the Good-Turing estimate the next value will be new too, so a model has no use for them.
    Nor has it for a value of any slot that is seen once and looks like a code.
    """
    counts = Counter(itertools.chain.from_iterable(a.tokens.words for a in annotations))
    once: dict[str, list[list[str]]] = defaultdict(list)
    secrets: set[str] = set()
    for annotation in annotations:
        for node in annotation.nodes:
            if node.copies and isinstance(node.concept.value, str) and not node.form:
                words = annotation.tokens.words[slice(*node.copies[0])]
                once[node.concept.label].append([word for word in words if counts[word] == 1])
                if _SECRET.fullmatch(node.concept.value):
                    secrets.update(once[node.concept.label][-1])
    unrepeated = (own for own in once.values() if sum(map(bool, own)) >= _UNREPEATED * len(own))
    return secrets | {word for own in unrepeated for words in own for word in words}


def _compounds(
    annotations: Sequence[Annotation], catalog: Gazetteer
) -> dict[tuple[str, bool], list[_Compound]]:
    """By label, and by whether the value starts the word or ends it."""
    found = defaultdict(list)
    for annotation in annotations:
        words = annotation.tokens.words
        for node in annotation.nodes:
            value = node.concept.value
            if not isinstance(value, str) or _is_said_whole(node, words, catalog):
                continue
            spelling = words_of(value) or [""]
            for word in filter(str.isalpha, words):
                for size in range(SHORTEST_STEM, len(word) - SHORTEST_REST + 1):
                    for at_start, stem in ((True, word[:size]), (False, word[-size:])):
                        edge_word = spelling[-1] if at_start else spelling[0]
                        if stem == edge_word or _is_listed([stem], value, catalog):
                            compound = _Compound(node.concept.label, word, stem)
                            found[node.concept.label, at_start].append(compound)
    return found


def _is_said_whole(node: Node, words: list[str], catalog: Gazetteer) -> bool:
    if not node.copies:
        return False
    value = str(node.concept.value)
    said = words[slice(*node.copies[0])]
    if " ".join(said) == value.lower() or "".join(said) == "".join(words_of(value)):
        return True
    return bool(node.template) or _is_listed(said, value, catalog)


def _is_listed(words: list[str], value: str, catalog: Gazetteer) -> bool:
    if not catalog.labels:
        return False
    meant = itertools.chain.from_iterable(catalog.meanings[tuple(words)].values())
    return comparable(value) in map(comparable, meant)


def _edge_words(annotations: Sequence[Annotation], label: str, last: bool) -> Iterator[str]:
    """The last or first word of each value of a label."""
    for annotation in annotations:
        for node in annotation.nodes:
            if node.concept.label == label and isinstance(node.concept.value, str):
                words = words_of(node.concept.value)
                yield from words[-1:] if last else words[:1]


def _distinctive_cues(annotations: Sequence[Annotation]) -> list[str]:
    """The marks and cased words that alone tell apart examples with the same words.

    Copied values are left out of the comparison, so "fan on?" and "lamp on" are a minimal pair.
    """
    alike: dict[Hashable, list[Annotation]] = defaultdict(list)
    for annotation in annotations:
        if annotation.tokens.words:
            example = annotation.example
            alike[_carrier_words(annotation), example.prompt, example.context].append(annotation)
    varied: Counter[str] = Counter()
    distinctive: dict[str, list[list[Annotation]]] = defaultdict(list)
    for group in alike.values():
        described = {(_cues(each), _signature(each)) for each in group} if group[1:] else set()
        for cue in frozenset().union(*(own for own, _ in described)):
            having = {meaning for own, meaning in described if cue in own}
            if lacking := {meaning for own, meaning in described if cue not in own}:
                varied[cue] += 1
                if having.isdisjoint(lacking):
                    distinctive[cue].append(group)

    def has_support(cue: str, groups: list[list[Annotation]]) -> bool:
        """A large corpus has a stray pair for any common cue, so that takes several."""
        uses = sum(cue in each.example.text for each in annotations)
        in_pairs = sum(cue in each.example.text for group in groups for each in group)
        is_supported = len(groups) >= _SEVERAL_PAIRS or in_pairs >= _IN_PAIRS * uses
        return is_supported and len(groups) >= _CONSISTENT * varied[cue]

    return sorted(cue for cue, groups in distinctive.items() if has_support(cue, groups))


def _carrier_words(annotation: Annotation) -> tuple[str, ...]:
    words = list(annotation.tokens.words)
    for node in annotation.nodes:
        for first, last in node.copies:
            words[first:last] = [""] * (last - first)
    return tuple(filter(None, words))


def _signature(annotation: Annotation) -> Hashable:
    """Its meaning, without the copied values' concepts."""
    uncopied = (node for node in annotation.nodes if not node.copies)
    return frozenset((node.path, node.concept.value) for node in uncopied)


def _cues(annotation: Annotation) -> frozenset[str]:
    """Outside its copied values: its marks, and its words that have a capital letter."""
    text = annotation.example.text
    _, starts, ends = annotation.tokens
    copies = [span for node in annotation.nodes for span in node.copies]
    copied = {word for span in copies for word in range(*span)}
    inner = {word for first, last in copies for word in range(first + 1, last)}
    gaps = enumerate(zip([0, *ends], [*starts, len(text)], strict=True))
    marks = _MARK.findall(" ".join(text[start:end] for at, (start, end) in gaps if at not in inner))
    words = (text[starts[at] : ends[at]] for at in range(len(starts)) if at not in copied)
    cased = {word for word in words if word != word.lower()}
    opening = text[starts[0] : ends[0]] if starts else ""  # Any first word may have a capital.
    return frozenset([*marks, *cased - ({opening} if opening.istitle() and opening[1:] else set())])

"""The features and the hidden-value domains. `contexts.py` says what the attributes mean."""

from hvparse.rerank.hidden import Domain
from hvparse.rerank.templates import Family
from hvparse.rerank.words import SENSES


def _templates(text: str) -> list[str]:
    return [" ".join(template.split()) for template in text.split(",")]


def _family(kind: str, text: str) -> Family:
    return Family(kind, _templates(text))


def _domain(classes: tuple[str, ...], values: int, tag_values: int) -> Domain:
    """Every feature also sees the class and the hidden value of each word in its scope."""
    modifier = """word, word label, label, spine, label parent.label side, rule, suffix,
        tag label parent.label head.label side, before.word, after.word, first.word, last.word,
        object.word, label length, object.tag, shape, stem"""
    governor = """head.word, head.word label side, parent.label label side, parent.rule, word side,
        head.suffix, head.after.word, head.before.word, head.last.word side, head.rule,
        parent.label parent.after.word, inner.label inner.word"""
    pair = """side, parent.rule side, parent.label head.label label side, side distance,
        parent.label label inner.label side"""
    return Domain(classes, values, tag_values, *map(_templates, (modifier, governor, pair)))


DOMAINS = {
    "lexical": _domain(("word",), 3, 3),
    "pos": _domain(("tag",), 5, 5),
    "supersense": _domain(SENSES, 3, 5),
}

# After Collins (2000).
_RULES = """rule, rule parent.label, rule parent.rule, tagged_rule, tagged_rule parent.label,
    rule tag, rule tag parent.label"""
_LEXICAL_RULES = """rule word, label word, label parent.label word, spine word, spine parent.label,
    spine parent.label word"""
_BIGRAMS = """parent.label left.label label, parent.label label right.label,
    parent.label left.label label right.label, parent.label left2.label left.label label,
    parent.label head.label label side, parent.label head.label label inner.label side,
    parent.label head.label label side siblings outer.label, parent.label left.label rule,
    parent.label rule right.label, parent.label head.label rule side"""
_LEXICAL_BIGRAMS = """parent.label left.label label word, parent.label left.label left.word label,
    parent.label left.word word left.label label, parent.label left.label label left.tag tag"""
_HEAD_MODIFIERS = """head.word word side, head.word word parent.label head.label label side,
    head.word tag parent.label label side, head.tag word parent.label label side,
    head.tag tag parent.label head.label label side, head.tag tag side distance,
    head.tag word side distance, head.word tag side distance, head.tag tag side marks label,
    parent.label head.label label side distance, head.word label side,
    head.word label inner.label side"""
_ATTACHMENTS = """parent.label head.word word object.word, parent.label head.word word object.tag,
    parent.label head.tag word object.word, parent.label head.tag word object.tag"""

COLLINS_FEATURES = [
    _family("phrases", _RULES),
    _family("phrases", _LEXICAL_RULES),
    _family("children", _BIGRAMS),
    _family("children", _LEXICAL_BIGRAMS),
    _family("modifiers", _HEAD_MODIFIERS),
    _family("modifiers", _ATTACHMENTS),
]

# Words at the edges of phrases, heaviness and parallel conjuncts follow Charniak and Johnson.
_EDGES = """label first.word, label last.word, label before.word, label after.word,
    label before.word first.word, label last.word after.word, label first.word last.word,
    label before.word after.word, label before.tag first.tag, label last.tag after.tag,
    label first.tag last.tag, label before.tag after.tag,
    label before.tag first.tag last.tag after.tag, label before.word first.tag,
    label before.tag first.word, label last.word after.tag, label last.tag after.word,
    label length, label length after.mark rest, label length before.mark after.mark,
    label before2.tag before.tag first.tag, label last.tag after.tag after2.tag,
    label before.shape first.shape, label last.shape after.shape, label first.suffix,
    label last.suffix, label before.suffix, label after.suffix, label before2.word before.word,
    label before.word first.word last.tag, label first.word last.word length,
    label before.stem first.word, label before.sense1 first.word,
    label last.word after.word after2.word, label before2.word before.word first.word"""
_SPLITS = """parent.label left.label label left.last.word, parent.label left.label label first.word,
    parent.label left.label label left.last.tag first.tag, parent.label left.last.word first.word,
    parent.label left.label label left.length length,
    parent.label left.label left.first.word label first.word,
    parent.label left.first.word first.word label, parent.label left.last.shape label first.word,
    parent.label left.last.tag label first.word last.tag,
    parent.label left.label label first.word rest, parent.label left.label left.length first.word,
    parent.label left.label first.word length"""
_CONJUNCTS = """parent.label left.label parallel, parent.label left.label balance,
    parent.label left.word left2.label label parallel, left.label left2.tag tag,
    left.label left2.word word, left.label left2.suffix suffix, left.label left2.shape shape,
    left.label left2.sense1 sense1, left.label left2.rule rule,
    left.label left2.first.tag first.tag"""
_TAGGING = """tag word, tag suffix, tag shape, tag word parent.label, tag before.word,
    tag after.word, tag word before.tag, tag word after.tag, tag suffix parent.label,
    tag shape parent.label, tag before.tag after.tag"""
_WORD_CLASSES = """head.stem stem side, head.stem label side parent.label, head.stem word side,
    head.sense1 word side parent.label, head.word sense1 side, head.sense1 sense1 side label,
    head.suffix word side parent.label, head.shape shape side parent.label label,
    head.suffix suffix side, parent.label head.sense1 word object.sense1,
    parent.label word object.sense1, parent.label word object.shape, parent.label word object.word,
    head.object.word word side parent.label, parent.label head.stem word object.sense1"""

TREE_FEATURES = [
    *COLLINS_FEATURES,
    _family("phrases", _EDGES),
    _family("children", _SPLITS),
    _family("children", _CONJUNCTS),
    _family("words", _TAGGING),
    _family("modifiers", _WORD_CLASSES),
]

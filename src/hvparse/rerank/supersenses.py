"""WordNet's supersenses of English common nouns and verbs.

scripts/make_supersenses.py makes the table; WORDNET-LICENSE, beside it, is its notice.
"""

import functools
import gzip
from pathlib import Path

TABLE = Path(__file__).with_name("supersenses.txt.gz")
MOST_SENSES = 3  # The table keeps each word's commonest.

_NOUNS = (
    "Tops act animal artifact attribute body cognition communication event feeling food group "
    "location motive object person phenomenon plant possession process quantity relation shape "
    "state substance time"
)
_VERBS = (
    "body change cognition communication competition consumption contact creation emotion motion "
    "perception possession social stative weather"
)
# By the number of WordNet's lexicographer file.
SUPERSENSES = dict(enumerate((f"noun.{name}" for name in _NOUNS.split()), start=3)) | dict(
    enumerate((f"verb.{name}" for name in _VERBS.split()), start=29)
)

# Penn and Universal Dependencies tags: the part of speech, and whether the word may be inflected.
_TAGS = {"NN": ("noun", False), "VB": ("verb", False), "VBP": ("verb", False)}
_TAGS |= dict.fromkeys(("NNS", "NOUN"), ("noun", True))
_TAGS |= dict.fromkeys(("VBD", "VBG", "VBN", "VBZ", "VERB"), ("verb", True))
_ENDINGS = {
    "noun": [("s", ""), ("es", ""), ("ies", "y"), ("men", "man")],
    "verb": [
        ("s", ""),
        ("es", ""),
        ("ies", "y"),
        ("ed", "e"),
        ("ed", ""),
        ("ing", "e"),
        ("ing", ""),
    ],
}


def supersenses(word: str, tag: str) -> tuple[str, ...]:
    """The supersenses of a lower-case word's lemma; none unless it is a common noun or a verb."""
    if tag not in _TAGS:
        return ()
    part, inflected = _TAGS[tag]
    table = _table()[part]
    # The table holds irregular forms under a plus sign, with their lemmas' supersenses.
    lemmas = [f"+{word}"]
    lemmas += (word.removesuffix(end) + stem for end, stem in _ENDINGS[part] if word.endswith(end))
    lemmas.insert(len(lemmas) if inflected else 0, word)
    return next((table[lemma] for lemma in lemmas if lemma in table), ())


@functools.cache
def _table() -> dict[str, dict[str, tuple[str, ...]]]:
    table: dict[str, dict[str, tuple[str, ...]]] = {"noun": {}, "verb": {}}
    for line in gzip.decompress(TABLE.read_bytes()).decode().splitlines():
        names, words = line.split("\t")
        table[names.partition(".")[0]].update(dict.fromkeys(words.split(), tuple(names.split())))
    return table

"""MASSIVE and SLURP records: `wake me at [time : six]`."""

import re
from typing import Any

from hvparse.errors import InputError, excerpt
from hvparse.formats.collector import Collector
from hvparse.formats.examples import ANNOTATIONS, split_of
from hvparse.formats.marked import slot, spans_in, under
from hvparse.trees.meaning import require_short

_SLOT = re.compile(r"\[([^\[\]:]+):([^\[\]]*)\]")
_BROKEN_SLOT = re.compile(r"\[[^\[\]:]+ : ")


def is_annotated(record: dict[str, Any]) -> bool:
    return not record.keys().isdisjoint(ANNOTATIONS)


def read_annotated(record: dict[str, Any], found: Collector) -> None:
    annotation = record.get("annot_utt", record.get("sentence_annotation"))
    # SLURP's own `intent` often lacks its scenario; its scorer joins the two parts.
    parts = ("scenario", "action") if "action" in record else ("intent",)
    names: list[Any] = [record.get(part) for part in parts]
    if not isinstance(annotation, str):
        raise InputError(f'there is no "{ANNOTATIONS[0]}" or "{ANNOTATIONS[1]}" string; add one')
    if not all(isinstance(name, str) for name in names):
        raise InputError(f'give "{parts[0]}" as a name; some exports turn names into numbers')
    pieces = _SLOT.split(require_short(annotation))
    if any(map(_BROKEN_SLOT.search, pieces[::3])):
        raise InputError(f"a slot in {excerpt(annotation)} is never closed; add ']'")
    text = pieces[0]
    slots = []
    for label, words, after in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        start = len(text)
        text += words.strip()
        slots.append((label, start, len(text)))
        text += after
    raw = record.get("utt", record.get("sentence"))
    # Annotating puts spaces around slots in scripts that have none.
    letters = [at for at, char in enumerate(text) if not char.isspace()]
    if (
        isinstance(raw, str)
        and raw != text
        and (spans := spans_in(raw, [text[at] for at in letters]))
    ):
        moved = dict(zip(letters, spans, strict=True))
        slots = [(k, moved[a][0], moved[b - 1][1]) if a < b else (k, 0, 0) for k, a, b in slots]
        text = raw
    concepts = (slot(label, text, start, end) for label, start, end in slots)
    found.add(text, under("_".join(names), concepts), split_of(record))

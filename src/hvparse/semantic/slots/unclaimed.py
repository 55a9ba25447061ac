"""Values that were said, and that no slot took."""

from collections import Counter
from collections.abc import Iterable, Sequence, Set

from hvparse.semantic.data.mentions import JOINED, Mention, overlaps
from hvparse.semantic.data.preprocessing import Preprocessor
from hvparse.text.tokens import Span, words_of
from hvparse.values import BARE

# A wording is harmless if training left this share of its mentions to no slot, as it may "now"; and
# so is a whole type.
_IGNORED_WORDING = 0.1
_IGNORED_TYPE = 0.3


def unclaimed(mentions: Sequence[Mention], taken: Sequence[Span], types: Set[str]) -> list[Mention]:
    """The longest mentions that touch no taken span.

    A bare number counts only if a slot of these types could take it. "Tomorrow" always does.
    """
    joined = [mention for mention in mentions if mention.role == JOINED]
    if joined and any(overlaps(mention, span) for mention in joined for span in taken):
        taken = [*taken, *((mention.start, mention.end) for mention in joined)]
    left: list[Mention] = []
    reach = 0
    for mention in mentions:
        if mention.latent or mention.start < reach:
            continue
        for start, end in taken:
            if mention.start < end and start < mention.end:
                break
        else:
            if mention.type not in BARE or not types.isdisjoint(mention.types):
                left.append(mention)
                reach = mention.end
    return left


def wording(mention: Mention, text: str, preprocessor: Preprocessor) -> str:
    """Its words as scorers see them, so that all numbers have one wording."""
    words = words_of(text[mention.start : mention.end])
    return " ".join(map(preprocessor.delexicalised.__getitem__, words))


def type_key(mention: Mention) -> str:
    return f"<{mention.type}>"


def learn_ignored(
    texts: Iterable[tuple[str, Sequence[Mention], Sequence[Span]]], preprocessor: Preprocessor
) -> list[str]:
    """The wordings and types that training often leaves to no slot, from texts and their values."""
    types = preprocessor.slot_types.types
    lexical = set(preprocessor.tokenisation.lexical_numerals)
    said: Counter[str] = Counter()
    ignored: Counter[str] = Counter()
    for text, mentions, taken in texts:
        sure = [mention for mention in mentions if not mention.latent]
        for counts, counted in ((said, sure), (ignored, unclaimed(mentions, taken, types))):
            keys = {(wording(m, text, preprocessor), type_key(m)) for m in counted}
            counts.update({words for words, _ in keys})
            # A numeral that is a word of its own says nothing of other numbers.
            counts.update({kind for words, kind in keys if words not in lexical})
    return sorted(
        key
        for key, count in ignored.items()
        if count >= (_IGNORED_TYPE if key[:1] == "<" else _IGNORED_WORDING) * said[key]
    )

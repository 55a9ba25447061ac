"""Settling what templates tell apart only by a name's kind, which a catalog does not give.

"Stop {name}" may switch off a light, a fan or a television, and dock a lawn mower. Such a sample
is left to the block that accepts the most kinds, as a name is likeliest to be of one of those.
"""

import re
from collections.abc import Iterable, Sequence

from hassil import Intents, Sentence, TextSlotList, recognize_all
from hassil.errors import HassilError
from hassil.intents import Intent, IntentData, IntentsSettings

from hvparse.formats.templates.sampling import Block, Sample, Template

_ANY_NAME = "zzname"
_LONGEST = 40
"""Characters. Only short sentences are ambiguous in this way, and matching is slow."""


def unshadowed(
    samples: Sequence[Sample],
    templates: dict[str, list[Template]],
    open_lists: Iterable[str],
    ignores_whitespace: bool,
) -> list[Sample]:
    wide = {intent: Intent(intent, _wide_blocks(own)) for intent, own in templates.items()}
    matcher = Intents("", wide, settings=IntentsSettings(ignore_whitespace=ignores_whitespace))
    lists = {name: TextSlotList.from_strings([_ANY_NAME]) for name in open_lists}
    placeholder = re.compile("|".join(re.escape(f"{{{name}}}") for name in lists) or "(?!)")
    verdicts: dict[tuple[str, Block], bool] = {}

    def is_shadowed(sample: Sample) -> bool:
        kinds = _kinds(sample.template.block)
        text, names = placeholder.subn(_ANY_NAME, sample.text)
        if not kinds or not names or len(text) > _LONGEST:
            return False
        try:
            return any(
                match.intent.name != sample.intent
                and (match.intent_metadata or {})["kinds"] > kinds
                for match in recognize_all(text, matcher, dict(lists))
            )
        except HassilError:  # A list that no sample reached.
            return False

    for sample in samples:
        if (sample.text, sample.template.block) not in verdicts:
            verdicts[sample.text, sample.template.block] = is_shadowed(sample)
    return [sample for sample in samples if not verdicts[sample.text, sample.template.block]]


def _wide_blocks(templates: Sequence[Template]) -> list[IntentData]:
    texts: dict[Block, list[str]] = {}
    for template in templates:
        if _kinds(template.block) > 1:
            texts.setdefault(template.block, []).append(template.text)
    return [
        IntentData(
            own,
            slot_lists=block.lists,
            expansion_rules={name: Sentence(body) for name, body in block.rules.items()},
            metadata={"kinds": _kinds(block)},
        )
        for block, own in texts.items()
    ]


def _kinds(block: Block) -> int:
    """How many values the block accepts in a name's context; 0 if it asks for none."""
    wanted = (v.get("value") if isinstance(v, dict) else v for v in block.required.values())
    return sum(len(kinds) if isinstance(kinds, list) else kinds is not None for kinds in wanted)

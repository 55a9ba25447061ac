"""An input to the parser: a text, and what else is known of it."""

import datetime
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

from hvparse.errors import InputError, excerpt
from hvparse.trees.meaning import Meaning, require_small
from hvparse.trees.notation import parse_meaning

MAX_LETTERS = 20_000
"""Of a text to parse, and of a prompt. Words are counted too, but one word can be of any length."""
MAX_HYPOTHESES = 100

Now = datetime.datetime | datetime.date


class Hypothesis(NamedTuple):
    """One entry of a speech recogniser's n-best list."""

    text: str
    score: float | None = None
    """A log score, if the recogniser gave one."""


Hypotheses = Sequence[str | Hypothesis | Mapping[str, Any]]


class _Fields(NamedTuple):
    text: str
    now: Now | None
    context: Meaning | None
    prompt: str | None
    hypotheses: tuple[Hypothesis, ...]


class Utterance(_Fields):
    """A text and its circumstances. It serves wherever a text does.

    Args:
        text: What was said or typed. It may be left out if there are `hypotheses`.
        now: When, as an ISO 8601 date or time, with or without an offset.
        context: The state of the dialogue as a meaning, such as the previous call.
        prompt: The words that the system just said.
        hypotheses: A speech recogniser's n-best list, best first: strings, or `{"text", "score"}`
            with log scores. `text` is the first.
    """

    __slots__ = ()

    def __new__(
        cls,
        text: str | None = None,
        now: Now | str | None = None,
        context: Meaning | str | None = None,
        prompt: str | None = None,
        hypotheses: Hypotheses | None = None,
    ) -> Self:
        heard = _checked_hypotheses(hypotheses)
        if text is None and heard:
            text = heard[0].text
        if not isinstance(text, str):
            raise InputError(f"cannot parse a {type(text).__name__}; give texts as strings")
        if heard and heard[0].text != text:
            raise InputError(
                f"the text is {excerpt(text)}, but the first hypothesis is "
                f"{excerpt(heard[0].text)}; make them the same, or leave out the text"
            )
        fields = text, _checked_now(now), _checked_context(context), _checked_prompt(prompt), heard
        return tuple.__new__(cls, fields)


UTTERANCE_FIELDS = Utterance._fields[1:]
"""The optional fields, as files and requests name them."""


def as_utterance(item: str | Utterance) -> Utterance:
    if type(item) is str:  # Bulk parsing would notice the cost of the checks.
        return tuple.__new__(Utterance, (item, None, None, None, ()))
    return item if isinstance(item, Utterance) else Utterance(item)


def with_fields(
    item: str | Utterance | None,
    now: Now | str | None = None,
    context: Meaning | str | None = None,
    prompt: str | None = None,
    hypotheses: Hypotheses | None = None,
) -> Utterance:
    """A text or an utterance, with whichever of these fields are given."""
    if item is not None and now is context is prompt is hypotheses is None:
        return as_utterance(item)
    if not isinstance(item, Utterance):
        return Utterance(item, now, context, prompt, hypotheses)
    return Utterance(
        item.text,
        item.now if now is None else now,
        item.context if context is None else context,
        item.prompt if prompt is None else prompt,
        item.hypotheses if hypotheses is None else hypotheses,
    )


def _checked_now(now: object) -> Now | None:
    if now is None or isinstance(now, datetime.date):
        return now
    if isinstance(now, str):
        written = now.strip().upper()
        for kind in (datetime.date, datetime.datetime):
            try:
                return kind.fromisoformat(written)
            except ValueError:
                continue
    raise InputError(
        f"now is {excerpt(str(now))}; give an ISO 8601 date or time, "
        'such as "2026-03-14" or "2026-03-14T09:30:00+01:00"'
    )


def _checked_context(context: object) -> Meaning | None:
    if context is None:
        return None
    if not isinstance(context, Meaning | str):
        raise InputError(
            f"the context is a {type(context).__name__}; "
            "give a meaning, such as an earlier result's, or its notation"
        )
    try:
        meaning = context if isinstance(context, Meaning) else parse_meaning(context)
        require_small(meaning)
    except InputError as error:
        raise InputError(f"in the context, {error}") from None
    return meaning


def _checked_prompt(prompt: object) -> str | None:
    if prompt is not None and not isinstance(prompt, str):
        raise InputError(f"the prompt is a {type(prompt).__name__}; give the system's words")
    if prompt and len(prompt) > MAX_LETTERS:
        raise InputError(f"the prompt has over {MAX_LETTERS:,} characters; give only its end")
    return prompt


def _checked_hypotheses(items: object) -> tuple[Hypothesis, ...]:
    if items is None:
        return ()
    if not isinstance(items, list | tuple):
        raise InputError(
            f"the hypotheses are a {type(items).__name__}; "
            'give a list of strings, or of {"text": ..., "score": ...}'
        )
    if len(items) > MAX_HYPOTHESES:
        raise InputError(f"there are {len(items):,} hypotheses; give the best {MAX_HYPOTHESES}")
    heard = tuple(map(_checked_hypothesis, items))
    if len({hypothesis.score is None for hypothesis in heard}) > 1:
        raise InputError("only some hypotheses have a score; give one for each, or for none")
    return heard


def _checked_hypothesis(item: object) -> Hypothesis:
    fields = item._asdict() if isinstance(item, Hypothesis) else item
    if isinstance(fields, str):
        return Hypothesis(fields)
    if isinstance(fields, Mapping) and isinstance(fields.get("text"), str):
        score = fields.get("score")
        if unknown := sorted(map(str, fields.keys() - {"text", "score"})):
            raise InputError(
                f'a hypothesis has {excerpt(unknown[0])}; give only "text" and a log "score"'
            )
        if score is None:
            return Hypothesis(fields["text"])
        if isinstance(score, int | float) and not isinstance(score, bool) and abs(score) < 1e300:
            return Hypothesis(fields["text"], float(score))
    raise InputError(
        f"a hypothesis is {excerpt(str(item))}; "
        'give a string, or {"text": "...", "score": a finite number}'
    )

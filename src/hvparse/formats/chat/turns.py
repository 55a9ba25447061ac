"""The turns of a conversation as examples, each with its context, its prompt and its time."""

import dataclasses
import datetime
import hashlib
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from hvparse.errors import InputError
from hvparse.formats.chat.messages import ASSISTANT, SYSTEM, USER, Message, exchange_of
from hvparse.formats.collector import Collector
from hvparse.formats.json_meanings import arguments_of, call
from hvparse.formats.json_text import require_unicode
from hvparse.formats.marked import is_said
from hvparse.formats.tool_calls import declare_tools
from hvparse.trees.examples import Example
from hvparse.trees.meaning import Concept, Meaning, outline
from hvparse.trees.schema import Background
from hvparse.trees.utterance import MAX_LETTERS, Now, Utterance

_QUESTION_MARK = re.compile("[?？؟\u037e]")
_STATED_DATE = re.compile(
    r"\b(?:today|now|current (?:date|time))\b[^\d\n.]{0,40}"
    r"(\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?(?:Z|[+-]\d\d:\d\d)?)?)",
    re.IGNORECASE,
)


@dataclasses.dataclass
class _Turn:
    """What the user said, and everything that followed until they spoke again."""

    said: list[Message]
    replies: list[Message]
    calls: list[Concept] = dataclasses.field(default_factory=list)
    """Those to learn or, if all have `"weight": 0`, those that were made."""

    @property
    def text(self) -> str:
        return " ".join(message.text for message in self.said if message.text)

    @property
    def last_words(self) -> str:
        spoken = [m.text for m in self.replies if m.role == ASSISTANT and m.text]
        return spoken[-1][-MAX_LETTERS:] if spoken else ""

    @property
    def asks_back(self) -> bool:
        return not self.calls and bool(_QUESTION_MARK.search(self.last_words))


class _Logged(NamedTuple):
    messages: list[Message]
    examples: list[Example]


class _Log:
    """A log of requests repeats a conversation's history on each line. Its last line counts."""

    def __init__(self) -> None:
        self.by_content: dict[bytes, _Logged] = {}
        self.by_id: dict[str, list[Message]] = {}
        self._outdated: list[Example] = []

    def take_over(self, messages: Sequence[Message]) -> bytes:
        """Outdate the earlier line that these messages continue, and return their digest."""
        digest = hashlib.blake2b()
        spoken = [message for message in messages if message.role != SYSTEM]
        for message in spoken:
            # Only a longer conversation looks an earlier one up, so a plain repeat stays.
            if earlier := self.by_content.pop(digest.digest(), None):
                self._outdated += earlier.examples
                for old, new in zip(earlier.messages, spoken, strict=False):
                    new.timestamp = old.timestamp or new.timestamp
            calls = [(name, arguments_of(arguments)) for name, arguments in message.calls]
            if message.text or calls or message.has_result:
                digest.update(ascii((message.role, message.text, calls)).encode())
        return digest.digest()

    def finish(self, found: Collector) -> None:
        outdated = set(map(id, self._outdated))
        found.examples[:] = [example for example in found.examples if id(example) not in outdated]


def read_chat(record: dict[str, Any], found: Collector) -> None:
    """Each turn of the user's is an example, and means the calls made before the next turn."""
    exchange = exchange_of(record)
    for tools in exchange.tools:
        declare_tools(tools, found)
    log = found.state(_Log)
    messages = log.by_id.get(exchange.previous_id, []) + exchange.messages
    digest = log.take_over(messages)
    count = len(found.examples)
    _add_turns(messages, found)
    spoken = [message for message in messages if message.role != SYSTEM]
    log.by_content[digest] = _Logged(spoken, found.examples[count:])
    if exchange.id:
        log.by_id[exchange.id] = messages


def _add_turns(messages: Sequence[Message], found: Collector) -> None:
    turns = list(_turns(messages))
    for turn in turns:
        learnt = [message for message in turn.replies if message.is_learnt]
        turn.calls = _calls(learnt, found.background) or _calls(turn.replies, Background())
    is_pending = [False] * len(turns)  # Whether questions lead from a turn to a later call.
    for at in reversed(range(len(turns) - 1)):
        is_pending[at] = turns[at].asks_back and bool(turns[at + 1].calls or is_pending[at + 1])
    stated = _stated_date(messages)
    now = _first_time(messages, found)
    previous: list[Concept] = []
    prompt = ""
    agreed = ""  # The words of the pending turns, and of the questions that they got.
    for turn, pending in zip(turns, is_pending, strict=True):
        now = _first_time(turn.said, found) or now
        if reason := _reason_to_pass_over(turn, pending):
            found.remark(f"passed over {reason}")
        elif turn.said:
            context = _under_way(turn.calls, turn.text, agreed, previous) or previous
            require_unicode(prompt)
            said = Utterance(turn.text, stated or now, Meaning(context) or None, prompt or None)
            found.add(said, turn.calls)
        previous = turn.calls or previous
        prompt = turn.last_words
        agreed = f"{agreed}\n{turn.text}\n{prompt}"[-MAX_LETTERS:] if pending else prompt


def _turns(messages: Sequence[Message]) -> Iterator[_Turn]:
    turn = _Turn([], [])
    for message in messages:
        if message.has_result:
            turn.replies.append(message)
        if message.role == USER and (message.text or not message.has_result):
            if turn.replies:
                yield turn
                turn = _Turn([], [])
            turn.said.append(message)
        elif message.role == ASSISTANT and not message.has_result:
            turn.replies.append(message)
    yield turn


def _calls(replies: Sequence[Message], background: Background) -> list[Concept]:
    """A call that failed gives way to the next call of the same tool."""
    roots: list[Concept] = []
    latest: list[Concept] = []
    failed: list[Concept] = []
    for message in replies:
        if message.calls and message.role == ASSISTANT:
            latest = [
                root
                for name, arguments in message.calls
                for root in call(name, arguments_of(arguments), background)
            ]
            retried = [root for root in failed if root.label in {new.label for new in latest}]
            roots = [root for root in roots if root not in retried] + latest
            failed = []
        if message.has_error and len(latest) == 1:
            failed = latest
    return roots


def _reason_to_pass_over(turn: _Turn, is_pending: bool) -> str:
    """Only a reply in plain words shows that a text is out of scope."""
    answers = [message for message in turn.replies if message.role == ASSISTANT]
    if not turn.text:
        return "calls that follow no text of the user's" if turn.calls or turn.said else ""
    if not turn.replies:
        return "a user's last message, which has no reply"
    if any(message.calls and message.is_learnt for message in answers):
        return ""
    if turn.calls or (answers and not any(message.is_learnt for message in answers)):
        return 'a turn whose reply has "weight": 0'
    if is_pending:
        return "a request that got a question back; the answer to that is learnt with the call"
    if not turn.last_words or any(m.has_result or not m.is_understood for m in turn.replies):
        return "a turn whose reply is cut short, or holds a kind of call that is not read"
    return ""


def _under_way(
    calls: Sequence[Concept], text: str, agreed: str, previous: Sequence[Concept]
) -> list[Concept]:
    """The part of the calls that was settled before this text, as by "Shall I ring at 7?".

    It is what a parser's earlier answers would have been, so "yes" carries its values from there.
    """
    known = set(outline(tuple(c for _, c in Meaning(previous).walk() if c.value is not None)))

    def settled(concepts: Sequence[Concept]) -> list[Concept]:
        kept = []
        for concept in concepts:
            if concept.value is None:
                if children := settled(concept.children):
                    kept.append(concept._replace(children=tuple(children)))
            elif outline((concept,))[0] in known or (
                is_said(concept.value, agreed) and not is_said(concept.value, text)
            ):
                kept.append(concept)
        return kept

    parts = settled(calls) if agreed else []
    leaves = tuple(concept for _, concept in Meaning(parts).walk() if concept.value is not None)
    return [] if known.issuperset(outline(leaves)) else parts


def _first_time(messages: Sequence[Message], found: Collector) -> Now | None:
    """A timestamp is an ISO 8601 time, or counts seconds or milliseconds since 1970."""
    stamp = next((str(message.timestamp) for message in messages if message.timestamp), None)
    if stamp and (match := re.fullmatch(r"(\d{10})(\d{3}|\.\d+)?", stamp)):
        return datetime.datetime.fromtimestamp(int(match[1]), datetime.UTC)
    try:
        return Utterance("", stamp and re.sub(r" ?UTC$", "Z", stamp)).now
    except InputError:
        found.remark("passed over a timestamp; give an ISO 8601 time, or seconds since 1970")
        return None


def _stated_date(messages: Sequence[Message]) -> Now | None:
    """The model worked from the date that it was told, whenever the log was written."""
    for message in messages:
        if message.role == SYSTEM and (match := _STATED_DATE.search(message.text)):
            try:
                return Utterance("", match[1]).now
            except InputError:
                continue
    return None

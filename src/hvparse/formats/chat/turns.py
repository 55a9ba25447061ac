"""The turns of a conversation as examples, each with its context, its prompt and its time."""

import dataclasses
import datetime
import functools
import hashlib
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from hvparse.errors import InputError
from hvparse.formats.chat.messages import ASSISTANT, SYSTEM, USER, Message, exchange_of
from hvparse.formats.chat.wording import Wording
from hvparse.formats.collector import Collector
from hvparse.formats.json_meanings import arguments_of, call
from hvparse.formats.json_text import require_unicode
from hvparse.formats.tool_calls import declare_tools
from hvparse.text.tokens import words_of
from hvparse.trees.examples import Example
from hvparse.trees.meaning import Concept, Meaning, Value, outline
from hvparse.trees.schema import Background
from hvparse.trees.utterance import MAX_LETTERS, Now, Utterance

_QUESTION_MARK = re.compile("[?？؟\u037e]")
_MOST_QUESTIONS = 20  # Before one call. Each turn is compared with all of them.
_NAME_WORD = re.compile(r"[A-Z]?[a-z]{4,}")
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
    now: Now | None = None
    language: str = ""

    @functools.cached_property
    def request(self) -> Wording:
        return Wording(self.text, self.now, self.language)

    @functools.cached_property
    def response(self) -> Wording:
        return Wording(self.last_words, self.now, self.language)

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
    stated = _stated_date(messages)
    now = _first_time(messages, found)
    for turn in turns:
        learnt = [message for message in turn.replies if message.is_learnt]
        turn.calls = _calls(learnt, found.background) or _calls(turn.replies, Background())
        now = _first_time(turn.said, found) or now
        turn.now = stated or now
        turn.language = found.background.schema.language
    ends = list(range(len(turns)))  # For each turn, the one whose call its questions lead to.
    for at in reversed(range(len(turns) - 1)):
        if turns[at].asks_back and turns[ends[at + 1]].calls:
            ends[at] = ends[at + 1]
    previous: list[Concept] = []
    prompt = ""
    agreed: list[Wording] = []  # The pending turns, and the questions that they got.
    for at, turn in enumerate(turns):
        is_pending = ends[at] > at
        calls = turn.calls
        if is_pending and ends[at] - at <= _MOST_QUESTIONS:
            calls = _said_so_far(turn, turns[at + 1 : ends[at] + 1], agreed, previous)
        if reason := _reason_to_pass_over(turn, is_pending, calls, found.background):
            found.remark(f"passed over {reason}")
        elif turn.said:
            context = _under_way(calls, turn.request, agreed, previous) or previous
            require_unicode(prompt)
            said = Utterance(turn.text, turn.now, Meaning(context) or None, prompt or None)
            found.add(said, calls)
        previous = turn.calls or previous
        prompt = turn.last_words
        if is_pending:
            agreed = [*agreed[-2 * _MOST_QUESTIONS :], turn.request, turn.response]
        else:
            agreed = [turn.response] if prompt else []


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


def _reason_to_pass_over(
    turn: _Turn, is_pending: bool, calls: Sequence[Concept], background: Background
) -> str:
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
    if is_pending and calls:
        return ""
    if is_pending:
        return "a request that got a question back; the answer to that is learnt with the call"
    if turn.asks_back and _seems_a_request(turn, background):
        return "a request that got a question back, and never a call"
    if not turn.last_words or any(m.has_result or not m.is_understood for m in turn.replies):
        return "a turn whose reply is cut short, or holds a kind of call that is not read"
    return ""


def _seems_a_request(turn: _Turn, background: Background) -> bool:
    """A request that was dropped or declined is in scope, unlike a greeting that got a question."""
    names = " ".join(background.schema.shapes)
    name_words = {word.lower() for word in _NAME_WORD.findall(names)}
    has_name_word = not name_words.isdisjoint(words_of(turn.text))
    return has_name_word or bool(turn.request.mentions)


def _said_so_far(
    turn: _Turn, later: Sequence[_Turn], agreed: Sequence[Wording], previous: Sequence[Concept]
) -> list[Concept]:
    """What a turn that got a question back means: the call, less what the `later` turns add.

    It is empty unless every argument can be traced to its turn, and none was corrected.
    """
    calls = later[-1].calls
    if len(calls) > 1 or not all(m.is_learnt for m in later[-1].replies if m.calls):
        return []
    values = [leaf.value for leaf in _leaves(calls) if leaf.value is not None]
    added = [value for value in values if any(each.request.says(value) for each in later)]
    own = [value for value in values if value not in added and turn.request.says(value)]
    if not own:
        return []
    earlier = [leaf.value for leaf in _leaves(previous)]
    is_traced = all(
        value in (*added, *own, *earlier) or any(each.says(value) for each in agreed)
        for value in values
    )
    is_all_used = all(
        any(turn.request.gives(mention, value) for value in own)
        for mention in turn.request.mentions
    )
    # After "Shall I send 5 to Ann?", an answer that names a value replaces one.
    is_corrected = any(
        any(map(asked.response.says, own)) and any(map(answer.request.says, added))
        for asked, answer in itertools.pairwise([turn, *later])
    )
    if not is_traced or not is_all_used or is_corrected:
        return []
    return _part(calls, lambda concept, value: value not in added)


def _under_way(
    calls: Sequence[Concept], text: Wording, agreed: Sequence[Wording], previous: Sequence[Concept]
) -> list[Concept]:
    """The part of the calls that was settled before this text, as by "Shall I ring at 7?".

    It is what a parser's earlier answers would have been, so "yes" carries its values from there.
    """
    known = set(outline(_leaves(previous)))

    def is_settled(concept: Concept, value: Value) -> bool:
        return outline((concept,))[0] in known or (
            any(each.says(value) for each in agreed) and not text.says(value)
        )

    parts = _part(calls, is_settled) if agreed else []
    return [] if known.issuperset(outline(_leaves(parts))) else parts


def _leaves(calls: Sequence[Concept]) -> tuple[Concept, ...]:
    return tuple(concept for _, concept in Meaning(calls).walk() if concept.value is not None)


def _part(concepts: Sequence[Concept], keeps: Callable[[Concept, Value], bool]) -> list[Concept]:
    """The concepts with only some of their values. One that has none left goes too."""
    kept = []
    for concept in concepts:
        if concept.value is None:
            if children := _part(concept.children, keeps):
                kept.append(concept._replace(children=tuple(children)))
        elif keeps(concept, concept.value):
            kept.append(concept)
    return kept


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

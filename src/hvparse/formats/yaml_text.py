"""Reading YAML as dictionaries, lists and strings that know their lines.

Scalars stay strings, as `no`, `on`, `7:30` and `010` are words of a user's.
"""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import yaml

from hvparse.errors import InputError, PathLike, place
from hvparse.formats.files import NumberedLine

MAX_REPEATED = 1_000_000
_PARSER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # libyaml's is ten times as fast.
_NOT_A_WORD = re.compile(r"true|false|null|-?(0|[1-9]\d{0,17})(\.\d{1,17})?", re.I | re.ASCII)


class Scalar(str):
    __slots__ = ("_event", "_path", "_text")

    def __new__(cls, event: Any, path: PathLike, text: str) -> "Scalar":
        return super().__new__(cls, event.value)

    def __init__(self, event: Any, path: PathLike, text: str) -> None:
        self._event = event
        self._path = path
        self._text = text

    @property
    def source(self) -> str:
        return place(self._path, self._event.start_mark.line + 1)

    @property
    def is_plain(self) -> bool:
        """Whether it has neither quotes nor a block's indicator."""
        return not self._event.style

    def comment(self) -> str:
        """What follows a plain scalar on its line, which YAML takes for a comment."""
        rest = re.compile(r"[ \t]+#.*").match(self._text, self._event.end_mark.index)
        return rest[0].rstrip() if rest and self.is_plain else ""

    def lines(self) -> list[tuple[str, str]]:
        """Each line with its place. Those of a folded block (`>`) come as they were typed."""
        style = self._event.style
        if style not in ("|", ">"):
            return [(self.source, line) for line in self.split("\n")]
        start = self._event.start_mark
        typed = self._text[start.index : self._event.end_mark.index].split("\n")[1:]
        return [(place(self._path, n), line) for n, line in enumerate(typed, start.line + 2)]


class _Mapping(dict[str, Any]):
    source: str


class _Builder:
    """Makes content of a parser's events. Going by way of PyYAML's nodes takes twice as long."""

    def __init__(self, text: str, path: PathLike) -> None:
        self._text = text
        self._path = path
        self._events: Iterator[Any] = yaml.parse(text, _PARSER)
        self._anchored: dict[str, tuple[Any, int]] = {}
        """By anchor: its content, and the characters that it stands for."""
        self._repeated = 0
        self._position = 0
        """Where the latest item of a collection, or its end, stopped."""

    def documents(self) -> Iterator[Any]:
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                yield self._content(next(self._events))

    def _content(self, event: Any) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        repeated_before = self._repeated
        content: Any
        if isinstance(event, yaml.ScalarEvent):
            content = Scalar(event, self._path, self._text)
        elif isinstance(event, yaml.SequenceStartEvent):
            content = [self._content(item) for item in self._until_end()]
        else:
            content = self._mapping(event)
        if event.anchor:
            written = max(self._position, event.end_mark.index) - event.start_mark.index
            size = written + self._repeated - repeated_before
            self._anchored[event.anchor] = content, size
        return content

    def _until_end(self) -> Iterator[Any]:
        for event in self._events:
            self._position = event.end_mark.index
            if isinstance(event, yaml.CollectionEndEvent):
                return
            yield event

    def _mapping(self, start: Any) -> _Mapping:
        mapping = _Mapping()
        mapping.source = self._place(start)
        for event in self._until_end():
            key = self._content(event)
            if not isinstance(key, Scalar):
                raise InputError(
                    f"{self._place(event)}: a key is not a name; "
                    'put "quotes" around a text that starts with {'
                )
            if key in mapping:
                raise InputError(f"{self._place(event)}: `{key}` occurs twice; is a '- ' missing?")
            mapping[str(key)] = self._content(next(self._events))
        return mapping

    def _alias(self, event: Any) -> Any:
        """Their text is counted, as a few aliases can repeat it without end."""
        if event.anchor not in self._anchored:
            raise yaml.MarkedYAMLError(problem="an undefined alias", problem_mark=event.start_mark)
        content, size = self._anchored[event.anchor]
        self._repeated += size
        if self._repeated > MAX_REPEATED:
            fault = f"its aliases repeat over {MAX_REPEATED:,} characters; use fewer"
            raise InputError(f"{place(self._path)}: {fault}")
        return content

    def _place(self, event: Any) -> str:
        return place(self._path, event.start_mark.line + 1)


def parse_yaml(lines: Sequence[NumberedLine], path: PathLike) -> list[Any]:
    """The documents of a file, but for empty ones."""
    text = "".join(line + "\n" for _, line in lines)
    line = None
    try:
        yaml.reader.Reader(text)  # It finds a control character by its place in the text.
        return list(filter(None, _Builder(text, path).documents()))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        fault = error.problem
        if error.problem_mark and text.startswith("\t", error.problem_mark.index):
            fault = "a tab, where only spaces may stand"
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        fault = "a control character"
    except InputError:
        raise
    except (ValueError, OverflowError):
        fault = "an escape or a number is out of range"
    except RecursionError:
        fault = "nested too deeply"
    raise InputError(
        f"{place(path, line)}: not valid YAML ({fault}); "
        'check its indentation, and put "quotes" around a text that starts with a bracket'
    )


def as_json(content: Any) -> Any:
    """Plain JSON, in which an unquoted number, `true`, `false` or `null` has its type."""
    if isinstance(content, dict):
        return {key: as_json(item) for key, item in content.items()}
    if isinstance(content, list):
        return list(map(as_json, content))
    if not isinstance(content, Scalar):
        return content
    if content.is_plain and (not content or _NOT_A_WORD.fullmatch(content)):
        return json.loads(content.lower() or "null")
    return str(content)

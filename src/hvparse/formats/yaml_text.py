"""Reading YAML as dictionaries, lists and strings that know their lines.

Scalars stay strings, as `no`, `on`, `7:30` and `010` are words of a user's.
"""

import json
import re
from collections.abc import Sequence
from typing import Any

import yaml

from hvparse.errors import InputError, PathLike, place
from hvparse.formats.files import NumberedLine

MAX_REPEATED = 1_000_000
_NOT_A_WORD = re.compile(r"true|false|null|-?(0|[1-9]\d{0,17})(\.\d{1,17})?", re.I | re.ASCII)


class Scalar(str):
    __slots__ = ("_node", "_path", "_text")

    def __new__(cls, node: yaml.Node, path: PathLike, text: str) -> "Scalar":
        return super().__new__(cls, node.value)

    def __init__(self, node: yaml.Node, path: PathLike, text: str) -> None:
        self._node = node
        self._path = path
        self._text = text

    @property
    def source(self) -> str:
        return place(self._path, self._node.start_mark.line + 1)

    @property
    def is_plain(self) -> bool:
        """Whether it has neither quotes nor a block's indicator."""
        return not getattr(self._node, "style", None)

    def comment(self) -> str:
        """What follows a plain scalar on its line, which YAML takes for a comment."""
        rest = re.compile(r"[ \t]+#.*").match(self._text, self._node.end_mark.index)
        return rest[0].rstrip() if rest and self.is_plain else ""

    def lines(self) -> list[tuple[str, str]]:
        """Each line with its place. Those of a folded block (`>`) come as they were typed."""
        style = getattr(self._node, "style", None)
        if style not in ("|", ">"):
            return [(self.source, line) for line in self.split("\n")]
        start = self._node.start_mark
        typed = self._text[start.index : self._node.end_mark.index].split("\n")[1:]
        return [(place(self._path, n), line) for n, line in enumerate(typed, start.line + 2)]


class _Mapping(dict[str, Any]):
    source: str


class _AliasError(Exception):
    """Aliases repeat too much."""


class _Loader(yaml.BaseLoader):
    """Counts the text that aliases stand for, as a few of them can repeat it without end."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._repeated = 0
        self._sizes: dict[Any, int] = {}

    def compose_node(self, parent: Any, index: Any) -> Any:
        before: int = self._repeated
        node: Any = super().compose_node(parent, index)
        self._repeated += self._sizes.get(node, 0)
        if self._repeated > MAX_REPEATED:
            raise _AliasError
        written = node.end_mark.index - node.start_mark.index if node.end_mark else MAX_REPEATED
        self._sizes.setdefault(node, written + self._repeated - before)
        return node


def parse_yaml(lines: Sequence[NumberedLine], path: PathLike) -> list[Any]:
    """The documents of a file, but for empty ones."""
    text = "".join(line + "\n" for _, line in lines)
    line = None
    try:
        nodes = yaml.compose_all(text, _Loader)
        return [_content(node, path, text) for node in nodes if node.value]
    except InputError:
        raise
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        fault = error.problem
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        fault = "a control character"
    except _AliasError:
        fault = f"its aliases repeat over {MAX_REPEATED:,} characters; use fewer"
        raise InputError(f"{place(path)}: {fault}") from None
    except (ValueError, OverflowError):
        fault = "an escape or a number is out of range"
    except RecursionError:
        fault = "nested too deeply"
    raise InputError(
        f"{place(path, line)}: not valid YAML ({fault}); "
        'check its indentation, and put "quotes" around a text that starts with a bracket'
    )


def _content(node: yaml.Node, path: PathLike, text: str) -> Any:
    if isinstance(node, yaml.ScalarNode):
        return Scalar(node, path, text)
    if isinstance(node, yaml.SequenceNode):
        return [_content(item, path, text) for item in node.value]
    mapping = _Mapping()
    mapping.source = place(path, node.start_mark.line + 1)
    for key, value in node.value:
        source = place(path, key.start_mark.line + 1)
        if not isinstance(key, yaml.ScalarNode):
            raise InputError(
                f'{source}: a key is not a name; put "quotes" around a text that starts with {{'
            )
        if key.value in mapping:
            raise InputError(f"{source}: `{key.value}` occurs twice; is a '- ' missing?")
        mapping[key.value] = _content(value, path, text)
    return mapping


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

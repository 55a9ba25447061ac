"""What every reader fills in."""

import contextlib
from collections.abc import Iterable, Iterator
from typing import Any, Protocol, TypeVar

from hvparse.errors import InputError, OnFault, PathLike, place, stop
from hvparse.formats.files import NOT_TEXT, NumberedLine, encoding_of, is_unicode, numbered_lines
from hvparse.trees.examples import Example
from hvparse.trees.meaning import Concept, Meaning, require_short, require_small
from hvparse.trees.schema import Background
from hvparse.trees.utterance import Utterance, as_utterance


class _Finishing(Protocol):
    def finish(self, found: "Collector") -> None: ...


State = TypeVar("State", bound=_Finishing)


class _PlacedError(InputError):
    """Its message already starts with a place."""


class Collector:
    """The examples of some files, what stood beside them, and what was passed over."""

    def __init__(self, on_fault: OnFault = stop) -> None:
        self._on_fault = on_fault
        self.examples: list[Example] = []
        self.background = Background()
        self.path: PathLike = ""
        self.source = ""
        """The file that is being read, and the place in it."""
        self._remarks: dict[str, tuple[str, int]] = {}
        self._states: dict[type, Any] = {}

    def lines(self, path: PathLike) -> list[NumberedLine]:
        """Unless a fault stops the reading, bytes that are not text spoil only their example."""
        if encoding_of(path) == "cp1252":
            with self.at(place(path)):
                self.remark("read as Windows-1252; if letters come out wrong, save it as UTF-8")
        return numbered_lines(path, lenient=self._on_fault is not stop)

    @contextlib.contextmanager
    def one_example(self) -> Iterator[None]:
        """After a fault that does not stop the reading, a blank example keeps this one's place."""
        count = len(self.examples)
        try:
            yield
        except InputError as fault:
            self._on_fault(fault)
            self.examples[count:] = [Example("", Meaning())]

    @contextlib.contextmanager
    def at(self, source: str) -> Iterator[None]:
        """Say where the examples, remarks and faults that follow come from."""
        outer = self.source
        self.source = source
        try:
            yield
        except _PlacedError:
            raise
        except InputError as error:
            raise _PlacedError(f"{source}: {error}") from None
        finally:
            self.source = outer

    def at_item(self, item: object) -> contextlib.AbstractContextManager[None]:
        """`at` the line of something read from YAML. What JSON holds has no line of its own."""
        return self.at(getattr(item, "source", self.source))

    def add(self, said: str | Utterance, roots: Iterable[Concept], split: str = "") -> None:
        text, now, context, prompt, hypotheses = as_utterance(said)
        if not (require_short(text).isascii() or is_unicode(text)):
            raise InputError(NOT_TEXT)
        require_small(meaning := Meaning(roots))
        fields = now, context, prompt, hypotheses
        self.examples.append(Example(text, meaning, self.source, self.background, split, *fields))

    def state(self, kind: type[State]) -> State:
        """The one object of this class, in which a reader keeps what spans records or files."""
        if kind not in self._states:
            self._states[kind] = kind()
        state: State = self._states[kind]
        return state

    def finish(self) -> None:
        """Let each reader's state add what had to wait for the last file."""
        for state in self._states.values():
            state.finish(self)

    def remark(self, what: str) -> None:
        first, count = self._remarks.get(what, (self.source, 0))
        self._remarks[what] = first, count + 1

    def remarks(self) -> Iterator[str]:
        for what, (first, count) in self._remarks.items():
            yield f"{first}{f' and {count - 1:,} more' if count > 1 else ''}: {what}"

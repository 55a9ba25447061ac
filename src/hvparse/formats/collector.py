"""What every reader fills in."""

import contextlib
from collections.abc import Iterable, Iterator

from hvparse.errors import InputError, OnFault, PathLike, stop
from hvparse.formats.files import NOT_TEXT, NumberedLine, is_unicode, numbered_lines
from hvparse.trees.examples import Example
from hvparse.trees.meaning import Concept, Meaning, require_short, require_small
from hvparse.trees.schema import Background
from hvparse.trees.utterance import Utterance, as_utterance


class Collector:
    """The examples of some files, what stood beside them, and what was passed over."""

    def __init__(self, on_fault: OnFault = stop) -> None:
        self._on_fault = on_fault
        self.examples: list[Example] = []
        self.background = Background()
        self.synonyms: dict[str, list[str]] = {}
        """Rasa's, which name no label and may stand in another file than their examples."""
        self.latest_tools = ""
        """The JSON of the tools that a chat log declared last."""
        self._remarks: dict[str, tuple[str, int]] = {}
        self._source = ""

    def lines(self, path: PathLike) -> list[NumberedLine]:
        """Unless a fault stops the reading, bytes that are not text spoil only their example."""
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
        self._source = source
        try:
            yield
        except InputError as error:
            raise InputError(f"{source}: {error}") from None

    def add(self, said: str | Utterance, roots: Iterable[Concept], split: str = "") -> None:
        text, *fields = as_utterance(said)
        if not (require_short(text).isascii() or is_unicode(text)):
            raise InputError(NOT_TEXT)
        require_small(meaning := Meaning(roots))
        self.examples.append(Example(text, meaning, self._source, self.background, split, *fields))

    def remark(self, what: str) -> None:
        first, count = self._remarks.get(what, (self._source, 0))
        self._remarks[what] = first, count + 1

    def remarks(self) -> Iterator[str]:
        for what, (first, count) in self._remarks.items():
            yield f"{first}{f' and {count - 1:,} more' if count > 1 else ''}: {what}"

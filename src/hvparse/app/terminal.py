"""What commands draw: progress on standard error, tables on standard output.

Rich is imported only to draw, as a command in a pipeline should not wait for it.
"""

import functools
import sys
import time
import unicodedata
from collections.abc import Iterable, Iterator, Sequence, Sized
from typing import TYPE_CHECKING, TypeVar

from hvparse.runtime.progress import Progress
from hvparse.trees.drawing import draw
from hvparse.trees.examples import Example, Result

if TYPE_CHECKING:
    from rich.console import Console

_SECONDS_A_FRAME = 0.1

Item = TypeVar("Item")


def console(*, stderr: bool = False) -> "Console":
    """A console on which users' text is never read as markup."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def printable(text: str) -> str:
    """Escape control characters, so that users' text cannot steer the terminal."""
    if text.isprintable():
        return text
    return "".join(
        repr(char)[1:-1] if char != "\n" and unicodedata.category(char) in ("Cc", "Cs") else char
        for char in text
    )


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[str | float]]) -> None:
    """Numbers are set right; floats get two decimals."""
    from rich import box
    from rich.table import Table

    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for position, name in enumerate(columns):
        textual = all(isinstance(row[position], str) for row in rows)
        table.add_column(printable(name), justify="left" if textual else "right", overflow="fold")
    for row in rows:
        table.add_row(*(f"{c:.2f}" if isinstance(c, float) else printable(str(c)) for c in row))
    output = console()
    output.print(printable(title), style="bold")
    output.print(table, soft_wrap=False)
    output.print()


def print_tree(item: Result | Example) -> None:
    """A text, then each of its meanings in the notation and as a tree beside its words."""
    from rich.cells import cell_len, set_cell_size
    from rich.text import Text

    output = console()
    output.print(printable(item.text), style="bold")
    for reading in (item, *getattr(item, "alternatives", ())):
        line = Text(printable(str(reading.meaning)) or "(nothing in scope)", style="cyan")
        if hasattr(reading, "confidence"):
            line.append(f"  {reading.confidence:.2f}", style="dim")
        output.print(line)
        if missing := getattr(reading, "missing", ()):
            output.print(f"missing: {printable(', '.join(missing))}", style="yellow")
        rows = [tuple(map(printable, row)) for row in draw(reading.meaning, item.text)]
        width = max((cell_len(branch) for branch, _ in rows), default=0)
        for branch, words in rows:
            output.print(Text.assemble(set_cell_size(branch, width + 2), (words, "green")))
    output.print()


class TerminalProgress(Progress):
    """Bars when standard error is a terminal, and plain messages always."""

    @functools.cached_property
    def _console(self) -> "Console":
        return console(stderr=True)

    def track(self, items: Iterable[Item], task: str, total: int | None = None) -> Iterator[Item]:
        if not sys.stderr.isatty():
            yield from items
            return
        from rich import progress

        columns = (
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(),
        )
        if total is None and isinstance(items, Sized):
            total = len(items)
        # Rich's automatic refresh starts a thread, and a process with threads cannot fork safely.
        with progress.Progress(
            *columns,
            console=self._console,
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
        ) as bars:
            bar = bars.add_task(task, total=total)
            due = 0.0
            for done, item in enumerate(items, start=1):
                yield item
                if time.monotonic() > due:
                    bars.update(bar, completed=done, refresh=True)
                    due = time.monotonic() + _SECONDS_A_FRAME

    def note(self, message: str) -> None:
        self._console.print(printable(message))

    def warn(self, message: str) -> None:
        self._console.print(f"warning: {printable(message)}", style="yellow")

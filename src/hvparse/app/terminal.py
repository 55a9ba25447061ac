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
from hvparse.trees.examples import Example, Result, Stretch, remarks_on

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

_SECONDS_A_FRAME = 0.1
_REFUSALS = {"unsure": "(refused as unsure)", "too_long": "(refused as too long)"}

Item = TypeVar("Item")
Cell = str | float | None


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


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """Numbers are set right; floats get two decimals; None is a figure that is undefined."""
    from rich import box
    from rich.table import Table

    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for position, name in enumerate(columns):
        textual = all(isinstance(row[position], str) for row in rows)
        table.add_column(printable(name), justify="left" if textual else "right", overflow="fold")
    for row in rows:
        table.add_row(*map(_cell_text, row))
    output = console()
    output.print(printable(title), style="bold")
    output.print(table, soft_wrap=False)
    output.print()


def _cell_text(cell: Cell) -> str:
    if cell is None:
        return "n/a"
    return f"{cell:.2f}" if isinstance(cell, float) else printable(str(cell))


def print_tree(item: Result | Example) -> None:
    """A text, then each of its meanings in the notation and as a tree beside its words."""
    from rich.cells import cell_len, set_cell_size
    from rich.text import Text

    output = console()
    result = item if isinstance(item, Result) else None
    text = result.spanned_text if result else item.text
    output.print(_marked(text, result.unexplained if result else ()))
    parses = [
        (item.meaning, result and result.confidence),
        *(result.alternatives if result else ()),
    ]
    for rank, (meaning, confidence) in enumerate(parses):
        refusal = _REFUSALS.get(str(result.refused)) if result and not rank else None
        line = Text(printable(str(meaning)) or refusal or "(nothing in scope)", style="cyan")
        if meaning and confidence is not None:
            line.append(f"  {confidence:.2f}", style="dim")
        output.print(line)
        for remark in remarks_on(result) if result and not rank else ():
            output.print(printable(remark), style="yellow")
        rows = [tuple(map(printable, row)) for row in draw(meaning, text)]
        width = max((cell_len(branch) for branch, _ in rows), default=0)
        for branch, words in rows:
            output.print(Text.assemble(set_cell_size(branch, width + 2), (words, "green")))
    output.print()


def _marked(text: str, unexplained: Iterable[Stretch]) -> "Text":
    """In bold, with the unexplained words underlined."""
    from rich.text import Text

    marked = Text(printable(text), style="bold")
    for start, end, _ in unexplained:
        marked.stylize("underline yellow", len(printable(text[:start])), len(printable(text[:end])))
    return marked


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

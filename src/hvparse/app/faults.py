"""Answering the rest of a batch after a bad item, and failing only at the end."""

import contextlib
from collections.abc import Iterator

import click

from hvparse.errors import InputError, OnFault

_MOST_NAMED = 20


@contextlib.contextmanager
def carrying_on() -> Iterator[OnFault]:
    count = 0

    def on_fault(fault: InputError) -> None:
        nonlocal count
        count += 1
        if count <= _MOST_NAMED:
            click.echo(f"warning: {fault}", err=True)

    yield on_fault
    if count:
        named = f" The first {_MOST_NAMED} are named above." if count > _MOST_NAMED else ""
        raise InputError(
            f"could not read {count:,} of the inputs; an empty result keeps the place of each."
            + named
        )

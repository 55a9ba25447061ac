"""Gathering what training and evaluation need from examples, their files and a catalog."""

import dataclasses
import functools
import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from hvparse.errors import InputError, PathLike, place
from hvparse.formats.files import whole_text
from hvparse.formats.json_text import parse_json
from hvparse.formats.templates.filling import filled
from hvparse.runtime.progress import QUIET, Progress
from hvparse.text.catalog import TYPE, Catalog
from hvparse.trees.examples import Example, Examples, as_examples
from hvparse.trees.schema import Background, Schema


class Material(NamedTuple):
    examples: list[Example]
    dev: list[Example] | None
    catalog: Catalog
    schema: Schema


def gather(
    examples: Examples,
    dev: Examples | None = None,
    catalog: Catalog | Mapping[str, Any] | PathLike | None = None,
    schema: Schema | None = None,
    progress: Progress = QUIET,
) -> Material:
    """What to train on. A given catalog or schema adds to what the files hold, and wins."""
    given = as_examples(examples)
    training = of_split(given, "train", progress)
    held_out: list[Example] | None = None
    if dev is not None:
        held_out = of_split(as_examples(dev), "dev", progress)
    elif len(training) < len(given):
        held_out = [example for example in given if example.split == "dev"] or None
    found_catalog, found_schema = background_of(training)
    catalog = as_catalog(catalog)
    schema = found_schema.merged_with(schema or Schema())
    return Material(
        resolved(filled(training, catalog, progress), schema),
        None if held_out is None else resolved(filled(held_out, catalog, progress), schema),
        found_catalog.merged_with(catalog) if found_catalog.as_json() else catalog,
        schema,
    )


def as_catalog(source: Catalog | Mapping[str, Any] | PathLike | None) -> Catalog:
    """Accept a path or a plain dictionary wherever a catalog is wanted."""
    if isinstance(source, str | os.PathLike):
        return read_catalog(source)
    return source if isinstance(source, Catalog) else Catalog(source or {})


def read_catalog(path: PathLike) -> Catalog:
    entries = parse_json(whole_text(path), path, 1, 'write {"LABEL": {"value": ["alias", ...]}}')
    try:
        return Catalog(entries)
    except InputError as error:
        raise InputError(f"{place(path)}: {error}") from None


def background_of(examples: Sequence[Example]) -> tuple[Catalog, Schema]:
    found = list(dict.fromkeys(e.background for e in examples if e.background is not None))
    return (
        functools.reduce(Catalog.merged_with, map(_catalog_of, found), Catalog()),
        functools.reduce(Schema.merged_with, (b.schema for b in found), Schema()),
    )


def _catalog_of(background: Background) -> Catalog:
    """A label that is declared with two types is left to the examples."""
    entries: dict[str, dict[str, Any]] = dict(background.catalog)
    for label, names in background.types.items():
        if len(names) == 1:
            entries[label] = entries.get(label, {}) | {TYPE: min(names)}
    return Catalog(entries)


def of_split(examples: list[Example], split: str, progress: Progress = QUIET) -> list[Example]:
    """Where examples say that they belong to `split` and to others, leave the others out."""
    splits = {example.split for example in examples} - {""}
    if split not in splits or len(splits) == 1:
        return examples
    kept = [example for example in examples if example.split in (split, "")]
    progress.note(f"Took the {split} partition: {len(kept):,} of {len(examples):,} examples.")
    return kept


def resolved(examples: list[Example], schema: Schema) -> list[Example]:
    """The examples with the schema's synonyms applied, as a parser will apply them."""
    if not schema.synonyms:
        return examples
    return [dataclasses.replace(e, meaning=schema.resolve(e.text, e.meaning)) for e in examples]

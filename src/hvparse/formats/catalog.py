"""Catalog files: `{"LABEL": {"value": ["alias", ...]}}` as JSON."""

import os
from collections.abc import Mapping
from typing import Any

from hvparse.errors import InputError, PathLike, place
from hvparse.formats.files import whole_text
from hvparse.formats.json_text import parse_json
from hvparse.text.catalog import Catalog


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

"""An utterance's fields in a JSON record or a table's row."""

from collections.abc import Mapping
from typing import Any

from hvparse.errors import InputError
from hvparse.formats.collector import Collector
from hvparse.formats.json_meanings import read_meaning
from hvparse.formats.json_text import decode_json, require_unicode
from hvparse.trees.meaning import Meaning
from hvparse.trees.schema import Schema
from hvparse.trees.utterance import UTTERANCE_FIELDS, Utterance


def utterance_of(record: Mapping[str, Any], schema: Schema | None = None) -> Utterance:
    """The utterance that a record's `text`, `now`, `context`, `prompt` and `hypotheses` make.

    The context may take any form that a meaning or a result does; `schema` types its values.
    """
    fields = {name: record.get(name) for name in Utterance._fields}
    if fields["text"] is None and not fields["hypotheses"]:
        raise InputError('there is no "text" string; add one')
    if fields["context"] is not None:
        fields["context"] = context_of(fields["context"], schema)
    utterance = Utterance(**fields)
    heard = [hypothesis.text for hypothesis in utterance.hypotheses]
    require_unicode("".join([utterance.text, utterance.prompt or "", *heard]))
    return utterance


def context_of(written: Any, schema: Schema | None = None) -> Meaning:
    """A meaning in the notation, in JSON or in TOP's brackets; tool calls; or a whole result."""
    if not isinstance(written, str | dict | list):
        raise InputError(
            f"the context is a {type(written).__name__}; "
            "give a meaning, in the notation or as JSON, or a list of calls"
        )
    if isinstance(written, dict) and {"meaning", "confidence"} <= written.keys():
        written = written["meaning"]
    elif isinstance(written, dict) and "intent_ranking" in written:
        raise InputError(
            "the context is a reply in Rasa's form, which may lack part of the meaning; "
            "give a result in the form jsonl, tools or json"
        )
    scratch = Collector()  # Reading notes shapes, which must not reach a model's own schema.
    scratch.background.schema.shapes = dict(schema.shapes) if schema else {}
    try:
        context = Meaning(read_meaning(written, (), scratch))
        require_unicode(str(context))
    except InputError as error:
        raise InputError(f"in the context, {error}") from None
    return context


def has_utterance_fields(record: Mapping[str, Any]) -> bool:
    return not record.keys().isdisjoint(UTTERANCE_FIELDS)


def fields_of_row(row: Mapping[str, str]) -> dict[str, Any]:
    """A row's filled utterance cells. Hypotheses are a JSON list, or stand one a line."""
    fields: dict[str, Any] = {name: row[name] for name in UTTERANCE_FIELDS if row.get(name)}
    if cell := fields.get("hypotheses"):
        is_json = cell.startswith("[") and cell[1:].lstrip().startswith(('"', "{", "]"))
        fields["hypotheses"] = decode_json(cell, "the hypotheses") if is_json else cell.splitlines()
    return fields

"""A result in each of the forms that `parse --format` and the server offer."""

from typing import Any

from hvparse.formats.json_meanings import to_object
from hvparse.formats.rasa_reply import to_rasa
from hvparse.formats.results import optional_fields, to_json, write_json
from hvparse.formats.tool_calls import to_tool_calls
from hvparse.formats.top import to_top
from hvparse.trees.examples import Example, Result
from hvparse.trees.schema import Schema
from hvparse.trees.utterance import Now

PLAIN_FORMS = ("meaning", "top")  # The others are JSON.


def in_form(
    item: Result | Example, form: str, schema: Schema, alternatives: bool, now: Now | None = None
) -> str:
    """One line, with no line end. `alternatives` writes that field even when there are none."""
    if form == "jsonl":
        return to_json(item, alternatives=alternatives)
    result = item if isinstance(item, Result) else Result(item.text, item.meaning, 1.0)
    if form == "rasa":
        return write_json(to_rasa(result, schema, now))
    parses = [
        Result(result.spanned_text, meaning, confidence)
        for meaning, confidence in ((result.meaning, result.confidence), *result.alternatives)
    ]
    if form in PLAIN_FORMS:
        return "\t".join(to_top(parse) if form == "top" else str(parse.meaning) for parse in parses)

    def written(parse: Result) -> dict[str, Any]:
        if form == "tools":
            return {"tool_calls": to_tool_calls(parse, schema), "confidence": parse.confidence}
        return {"meaning": to_object(parse, schema), "confidence": parse.confidence}

    best, *others = map(written, parses)
    optional = optional_fields(result)
    if form == "tools":
        optional.pop("missing", None)  # Each call lists its own.
    asked = {"alternatives": others} if alternatives else {}
    return write_json({"text": result.text, **best, **optional, **asked})

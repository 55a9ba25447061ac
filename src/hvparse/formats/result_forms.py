"""A result in each of the forms that `parse --format` and the server offer."""

from hvparse.formats.json_meanings import to_object
from hvparse.formats.rasa_entities import to_rasa
from hvparse.formats.results import to_json, write_json
from hvparse.formats.tool_calls import to_tool_calls
from hvparse.formats.top import to_top
from hvparse.trees.examples import Example, Result
from hvparse.trees.schema import Schema

PLAIN_FORMS = ("meaning", "top")  # The others are JSON.
_RANKED_READINGS = 3


def usual_nbest(form: str) -> int:
    """Rasa's reply ranks intents, so it needs alternatives."""
    return _RANKED_READINGS if form == "rasa" else 1


def in_form(item: Result | Example, form: str, schema: Schema, alternatives: bool) -> str:
    if form == "jsonl":
        return to_json(item, alternatives=alternatives)
    result = item if isinstance(item, Result) else Result(item.text, item.meaning, 1.0)
    if form == "rasa":
        return write_json(to_rasa(result, schema))
    readings = [result, *(Result(item.text, *reading) for reading in result.alternatives)]
    if form in PLAIN_FORMS:
        return "\t".join(to_top(r) if form == "top" else str(r.meaning) for r in readings)
    key, write = ("tool_calls", to_tool_calls) if form == "tools" else ("meaning", to_object)
    best, *others = ({key: write(r, schema), "confidence": r.confidence} for r in readings)
    asked = {"alternatives": others} if alternatives else {}
    return write_json({"text": item.text, **best, **asked})

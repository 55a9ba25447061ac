"""Results in JSON Lines. A line of results is also a line of examples.

They are written straight to text: going through dictionaries took a quarter of bulk parsing.
"""

import json
from json.encoder import encode_basestring as quoted
from typing import Any

from hvparse.trees.examples import Alternative, Example, Result
from hvparse.trees.meaning import Concept, literal

write_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def to_json(item: Result | Example, *, alternatives: bool = False) -> str:
    """One line of JSON. `alternatives` writes that field even when there are none."""
    if isinstance(item, Example):
        fields = f'"meaning": {quoted(str(item.meaning))}, "concepts": [{_concepts(item.meaning)}]'
        fields += f', "partition": {quoted(item.split)}' if item.split else ""
        fields += _utterance_fields(item)
    else:
        fields = _parse_fields(item)
        if optional := optional_fields(item):
            fields += f", {write_json(optional)[1:-1]}"
        if alternatives or item.alternatives:
            others = ", ".join(f"{{{_parse_fields(parse)}}}" for parse in item.alternatives)
            fields += f', "alternatives": [{others}]'
    return f'{{"text": {quoted(item.text)}, {fields}}}'


def optional_fields(result: Result) -> dict[str, Any]:
    """The fields that a result has only when they have something to say."""
    optional: dict[str, Any] = {}
    if result.missing:
        optional["missing"] = list(result.missing)
    if result.invalid:
        optional["invalid"] = list(result.invalid)
    if result.unexplained:
        optional["unexplained"] = [stretch._asdict() for stretch in result.unexplained]
    if result.refused:
        optional["refused"] = result.refused
    if result.hypothesis:
        optional["hypothesis"] = result.hypothesis
    return optional


def _parse_fields(parse: Alternative | Result) -> str:
    return (
        f'"meaning": {quoted(str(parse.meaning))}, "confidence": {parse.confidence}, '
        f'"concepts": [{_concepts(parse.meaning)}]'
    )


def _utterance_fields(example: Example) -> str:
    heard = [h.text if h.score is None else h._asdict() for h in example.hypotheses]
    fields = {
        "now": None if example.now is None else example.now.isoformat(),
        "context": None if example.context is None else str(example.context),
        "prompt": example.prompt,
        "hypotheses": heard or None,
    }
    return "".join(f', "{k}": {write_json(v)}' for k, v in fields.items() if v is not None)


def _concepts(concepts: tuple[Concept, ...]) -> str:
    written = [
        f'{{"label": {quoted(label)}, "value": {"null" if value is None else literal(value)}, '
        f'"start": {"null" if start is None else start}, "end": {"null" if end is None else end}, '
        f'"children": [{_concepts(children) if children else ""}]}}'
        for label, value, start, end, children in concepts
    ]
    return ", ".join(written)

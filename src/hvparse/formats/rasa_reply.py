"""A result as the reply of Rasa's `POST /model/parse`, which Rasa's dialogue manager can act on."""

import json
import re
from collections import defaultdict
from typing import Any

from hvparse.formats.rasa_entities import FALLBACK, GROUP, Entity, entities_of
from hvparse.formats.results import optional_fields
from hvparse.trees.examples import Alternative, Result
from hvparse.trees.meaning import Concept, Meaning
from hvparse.trees.schema import Schema
from hvparse.trees.utterance import Now

# What a button sends: /intent, perhaps @confidence, and perhaps {"entity": "value"}.
_PAYLOAD = re.compile(
    r"\s*/(?P<intent>\w[^\s{@]*)(?:@(?P<confidence>\d*\.?\d+))?(?:\s*(?P<entities>\{.*\}))?\s*",
    re.DOTALL,
)


def to_rasa(result: Result, schema: Schema | None = None, now: Now | None = None) -> dict[str, Any]:
    """The reply of Rasa's `POST /model/parse`. Alternatives make the `intent_ranking`.

    Args:
        result: What the parser found. A button's payload, such as `/affirm`, is read here instead.
        schema: The parser's, with the bot's retrieval intents, Duckling and fallback threshold.
        now: What Duckling's entities take for the present. By default, the clock.
    """
    schema = schema or Schema()
    text = result.spanned_text
    if payload := _PAYLOAD.fullmatch(text):
        confidences = {payload["intent"]: min(float(payload["confidence"] or 1), 1.0)}
        return _reply(text, confidences, _payload_entities(payload), schema)
    confidences = _confidences(result)
    entities = _entities(result, schema)
    optional = optional_fields(result)
    best = _ranking(confidences)[0]
    if best["name"] != FALLBACK and best["confidence"] < schema.fallback_threshold:
        # As Rasa's FallbackClassifier does. The entities stay, since a form may be waiting for one.
        confidences.pop(FALLBACK, None)
        confidences = {FALLBACK: schema.fallback_threshold} | confidences
        entities = [entity for entity in entities if entity["start"] < entity["end"]]
        optional["refused"] = "unsure"
    if schema.duckling and result.refused != "too_long":
        from hvparse.formats.duckling import duckling_entities  # It loads the value grammar.

        entities = _with_duckling(entities, duckling_entities(text, schema, now))
    return _reply(text, confidences, entities, schema) | optional


def _reply(
    text: str, confidences: dict[str, float], entities: list[Entity], schema: Schema
) -> dict[str, Any]:
    ranking = _ranking(confidences)
    return {
        "text": text,
        "intent": dict(ranking[0]),
        "intent_ranking": ranking,
        "entities": entities,
        **_response_selector(confidences, schema),
    }


def _ranking(confidences: dict[str, float]) -> list[dict[str, Any]]:
    """The first label's intent, and then the others from the surest. `faq/...` is `faq`."""
    intents: dict[str, float] = defaultdict(float)
    for label, confidence in confidences.items():
        intents[label.partition("/")[0]] += confidence
    best, *others = intents
    return [
        {"name": name, "confidence": min(intents[name], 1.0)}
        for name in (best, *sorted(others, key=lambda name: -intents[name]))
    ]


def _intents_of(meaning: Meaning) -> list[str]:
    return list(dict.fromkeys(root.label for root in meaning if root.value is None)) or [FALLBACK]


def _confidences(result: Result) -> dict[str, float]:
    """By label, the answer's own first. Rasa acts on one intent, so several share a confidence."""
    confidences: dict[str, float] = defaultdict(float)
    best = Alternative(result.meaning, result.confidence)
    for meaning, confidence in (best, *result.alternatives):
        intents = _intents_of(meaning)
        for intent in intents:
            confidences[intent] += confidence / len(intents)
    return confidences


def _entities(result: Result, schema: Schema) -> list[Entity]:
    """Those of the first intent. If it was said several times, each time makes a group."""
    text = result.spanned_text
    intent = _intents_of(result.meaning)[0]
    commands = [root.children for root in result.meaning if root.label == intent]
    slots = [root for root in result.meaning if root.value is not None]
    if len(commands) > 1:
        slots += [Concept(GROUP, children=children) for children in commands if children]
    elif commands:
        slots += commands[0]
    unspoken = {"start": len(text), "end": len(text)}  # Rasa's offsets are always integers.
    return [
        entity | unspoken if entity["start"] is None else entity
        for entity in entities_of(text, slots, schema)
    ]


def _with_duckling(learnt: list[Entity], found: list[Entity]) -> list[Entity]:
    """Where both give one name to the same words, Duckling's stays, with the role and group."""
    entities = []
    for entity in learnt:
        for other in found:
            overlaps = other["start"] < entity["end"] and entity["start"] < other["end"]
            if overlaps and other["entity"] == entity["entity"]:
                other.update({key: entity[key] for key in ("role", "group") if key in entity})
                break
        else:
            entities.append(entity)
    return entities + found


def _payload_entities(payload: re.Match[str]) -> list[Entity]:
    """As in Rasa, a list gives an entity for each item, and broken JSON gives none."""
    try:
        given = json.loads(payload["entities"] or "{}")
        json.dumps(given, allow_nan=False, ensure_ascii=False).encode()  # It must be writable too.
    except (ValueError, RecursionError):
        return []
    start, end = payload.span("entities")
    return [
        {"entity": name, "start": start, "end": end, "value": value}
        for name, values in given.items()
        for value in (values if isinstance(values, list) else [values])
    ]


def _response_selector(confidences: dict[str, float], schema: Schema) -> dict[str, Any]:
    """For a bot with retrieval intents: which of `faq/...` was asked, for each such `faq`."""
    keys = [label for label in confidences if "/" in label]
    intents = sorted({key.partition("/")[0] for key in (*schema.responses, *keys)})
    if not intents:
        return {}

    def selection(ranked: list[str]) -> dict[str, Any]:
        ranking = [
            {"intent_response_key": key, "confidence": min(confidences[key], 1.0)} for key in ranked
        ]
        best = ranking[0] if ranking else {"intent_response_key": None, "confidence": 0.0}
        key = ranked[0] if ranked else None
        responses = key and (schema.responses.get(key) or [{"text": key}])
        response = best | {"responses": responses, "utter_action": f"utter_{key}"}
        return {"response": response, "ranking": ranking}

    selector = {
        intent: selection([key for key in keys if key.partition("/")[0] == intent])
        for intent in intents
    }
    named = {"all_retrieval_intents": intents, "default": selection(keys)}
    return {"response_selector": named | selector}

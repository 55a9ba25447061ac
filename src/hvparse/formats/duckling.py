"""Typed values as the entities of Rasa's DucklingEntityExtractor."""


from hvparse.formats.rasa_entities import Entity
from hvparse.trees.schema import Schema
from hvparse.trees.utterance import Now


def duckling_entities(text: str, schema: Schema, now: Now | None) -> list[Entity]:
    return []

"""Learn a nested semantic parser from sentences and their meanings, and rerank n-best lists."""

import importlib
from typing import TYPE_CHECKING, Any

from hvparse.runtime.garbage import starting_up

if TYPE_CHECKING:
    from hvparse import rerank as rerank
    from hvparse import syntax as syntax
    from hvparse.api import cross_validate, evaluate, load, read, train
    from hvparse.errors import InputError
    from hvparse.formats.json_meanings import to_object
    from hvparse.formats.rasa_reply import to_rasa
    from hvparse.formats.results import to_json
    from hvparse.formats.tool_calls import to_tool_calls
    from hvparse.formats.top import to_top
    from hvparse.formats.writing import convert, write_bio_folder
    from hvparse.runtime.progress import Progress
    from hvparse.scoring.data_check import check
    from hvparse.scoring.evalb import evalb_report
    from hvparse.scoring.evaluation import Evaluation
    from hvparse.scoring.scores import compare, score
    from hvparse.semantic.parser import Parser
    from hvparse.trees.examples import Example, Result
    from hvparse.trees.meaning import NULL, Concept, Meaning
    from hvparse.trees.notation import parse_meaning
    from hvparse.trees.schema import Schema
    from hvparse.trees.utterance import Utterance
    from hvparse.values import find_values

_HOMES = {
    "api": ("cross_validate", "evaluate", "load", "read", "train"),
    "errors": ("InputError",),
    "formats.json_meanings": ("to_object",),
    "formats.rasa_reply": ("to_rasa",),
    "formats.results": ("to_json",),
    "formats.tool_calls": ("to_tool_calls",),
    "formats.top": ("to_top",),
    "formats.writing": ("convert", "write_bio_folder"),
    "scoring.data_check": ("check",),
    "scoring.evalb": ("evalb_report",),
    "scoring.evaluation": ("Evaluation",),
    "scoring.scores": ("compare", "score"),
    "semantic.parser": ("Parser",),
    "trees.examples": ("Example", "Result"),
    "trees.meaning": ("NULL", "Concept", "Meaning"),
    "trees.notation": ("parse_meaning",),
    "trees.schema": ("Schema",),
    "trees.utterance": ("Utterance",),
    "values": ("find_values",),
    "runtime.progress": ("Progress",),
}
__all__ = [
    "NULL",
    "Concept",
    "Evaluation",
    "Example",
    "InputError",
    "Meaning",
    "Parser",
    "Progress",
    "Result",
    "Schema",
    "Utterance",
    "check",
    "compare",
    "convert",
    "cross_validate",
    "evalb_report",
    "evaluate",
    "find_values",
    "load",
    "parse_meaning",
    "read",
    "score",
    "to_json",
    "to_object",
    "to_rasa",
    "to_tool_calls",
    "to_top",
    "train",
    "write_bio_folder",
]


def __getattr__(name: str) -> Any:
    """Names load on first use, so that no job waits for the libraries of another."""
    with starting_up():
        if name in ("rerank", "syntax"):
            return importlib.import_module(f"hvparse.{name}")
        for module, names in _HOMES.items():
            if name in names:
                globals()[name] = getattr(importlib.import_module(f"hvparse.{module}"), name)
                return globals()[name]
    raise AttributeError(f"module 'hvparse' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "rerank", "syntax"]

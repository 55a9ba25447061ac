"""Learn a nested semantic parser from sentences and their meanings, and rerank n-best lists."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hvparse import rerank as rerank
    from hvparse.api import cross_validate, evaluate, load, read, train
    from hvparse.errors import InputError
    from hvparse.formats.results import to_json
    from hvparse.scoring.evalb import evalb_report
    from hvparse.scoring.scores import compare, score
    from hvparse.semantic.parser import Parser
    from hvparse.trees.examples import Example, Result
    from hvparse.trees.meaning import NULL, Concept, Meaning
    from hvparse.trees.notation import parse_meaning
    from hvparse.work.progress import Progress

_HOMES = {
    "api": ("cross_validate", "evaluate", "load", "read", "train"),
    "errors": ("InputError",),
    "formats.results": ("to_json",),
    "scoring.evalb": ("evalb_report",),
    "scoring.scores": ("compare", "score"),
    "semantic.parser": ("Parser",),
    "trees.examples": ("Example", "Result"),
    "trees.meaning": ("NULL", "Concept", "Meaning"),
    "trees.notation": ("parse_meaning",),
    "work.progress": ("Progress",),
}
__all__ = [
    "NULL",
    "Concept",
    "Example",
    "InputError",
    "Meaning",
    "Parser",
    "Progress",
    "Result",
    "compare",
    "cross_validate",
    "evalb_report",
    "evaluate",
    "load",
    "parse_meaning",
    "read",
    "score",
    "to_json",
    "train",
]


def __getattr__(name: str) -> Any:
    """Names load on first use, so that `hvparse --help` does not wait for Numba."""
    if name == "rerank":
        return importlib.import_module("hvparse.rerank")
    for module, names in _HOMES.items():
        if name in names:
            globals()[name] = getattr(importlib.import_module(f"hvparse.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module 'hvparse' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "rerank"]

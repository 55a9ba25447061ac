"""The try-it page: what it says of a model, and of each answer."""

from pathlib import Path
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup

from hvparse.scoring.behaviour import DOUBTED, SURE
from hvparse.semantic.data.settings import excess
from hvparse.semantic.data.summary import as_words
from hvparse.semantic.parser import Parser
from hvparse.trees.drawing import STYLE, direction_of, draw_html
from hvparse.trees.examples import Example, Result, remarks_on
from hvparse.trees.meaning import Meaning

NBEST = 4
_WORTH_SEEING = 0.05  # The least confidence of an alternative that is shown.
_MOST_SUGGESTIONS = 8
_FOLDER = Path(__file__).with_name("page")
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_FOLDER),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["drawn"] = lambda *parts, **marks: Markup(draw_html(*parts, **marks))


class _Verdict(NamedTuple):
    kind: str
    """`understood`, `unsure` or `refused`. A refused answer's meaning is folded away."""
    headline: str
    reason: str = ""


def page(parser: Parser, name: str) -> str:
    return _TEMPLATES.get_template("index.html").render(
        name=name,
        labels=parser.labels,
        descriptions=parser.schema.descriptions(),
        suggestions=_suggestions(parser),
    )


def script() -> str:
    return (_FOLDER / "page.js").read_text("utf-8")


def style() -> str:
    return (_FOLDER / "page.css").read_text("utf-8") + STYLE


def answer(result: Result, min_confidence: float) -> dict[str, Any]:
    """Escaped HTML to show, and the context for the next turn if the answer can be acted on."""
    verdict = _verdict(result, min_confidence)
    shown = _TEMPLATES.get_template("answer.html").render(
        result=result,
        verdict=verdict,
        remarks=remarks_on(result),
        alternatives=[
            alternative
            for alternative in result.alternatives
            if alternative.meaning and alternative.confidence >= _WORTH_SEEING
        ],
    )
    return {
        "html": shown,
        "context": None if verdict.kind == "refused" else str(result.meaning),
        "direction": direction_of(result.text),
    }


def _verdict(result: Result, min_confidence: float) -> _Verdict:
    if result.refused == "too_long":
        return _Verdict("refused", "Too long", f"The text was not parsed: {excess(result.text)}.")
    if not result.meaning:
        reason = "No meaning that this model knows fits the text with any confidence."
        return _Verdict("refused", "Not understood", reason)
    if result.confidence < min_confidence:
        reason = f"This server refuses answers with a confidence under {min_confidence:g}."
        return _Verdict("refused", "Refused as unsure", reason)
    if result.confidence < DOUBTED:
        reason = "Its best guess is more likely wrong or incomplete than right."
        return _Verdict("refused", "Not understood", reason)
    if result.confidence < SURE:
        return _Verdict("unsure", "Unsure", "Ask before acting on it.")
    return _Verdict("understood", "Understood")


def _suggestions(parser: Parser) -> list[str]:
    """Common openings; for an intent with none, its own name, if that is understood."""
    openings = parser.training_summary.openings
    names = {root: as_words(root) for root in parser.labels if root not in openings}
    results = parser.parse_many(names.values(), jobs=1)
    understood = [
        result.text
        for root, result in zip(names, results, strict=True)
        if result.confidence >= SURE and [concept.label for concept in result.meaning] == [root]
    ]
    unseen = [
        text
        for text in understood
        if not parser.training_summary.count_trained_on([Example(text, Meaning())])
    ]
    return list(dict.fromkeys([*openings.values(), *unseen]))[:_MOST_SUGGESTIONS]

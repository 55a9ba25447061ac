"""An analysis as one page of HTML, with no scripts and no outside files.

A link to a concept's errors works by CSS alone: each error has a class for each of its concepts,
and a rule for the link's `:target` hides the errors that lack that class.
"""

import html
import itertools
import math
import re
from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple

import jinja2
from markupsafe import Markup

from hvparse.formats.marked import with_found_spans
from hvparse.scoring.analysis import USUAL_PRECISIONS, Analysis
from hvparse.scoring.mistakes import confusions_of, intent_of, unmatched
from hvparse.scoring.scores import spelt
from hvparse.trees.drawing import STYLE, direction_of, draw_html
from hvparse.trees.examples import Example, Result
from hvparse.trees.meaning import Concept, Meaning

MOST_DRAWN = 500  # Later errors have no trees, so that the page stays quick.
_MOST_CONFUSIONS = 20
_MOST_INTENTS = 25
_MOST_POINTS = 400
_OTHER = "(others)"


def _breakable(name: str) -> Markup:
    """A label that may wrap between its words, as in `set_timer` and `SetTimer`."""
    return Markup("<wbr>").join(re.split(r"(?<=[_/.:+])|(?<=[a-z])(?=[A-Z])", name))


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("hvparse.scoring", "."),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["breakable"] = _breakable
_TEMPLATES.filters["direction"] = direction_of


class _Matrix(NamedTuple):
    labels: list[str]
    rows: list[list[int]]


class _Error(NamedTuple):
    example: Example
    result: Result
    gold: Markup
    predicted: Markup
    """The two meanings in the notation, with their differences marked."""
    labels: set[str]
    """Of the concepts that differ."""
    confusions: list[tuple[str, str]]
    trees: tuple[Markup, Markup] | None


def page(analysis: Analysis, title: str, precisions: Iterable[float], framed: bool = False) -> str:
    errors = [
        _error(example, result, analysis.ordered, is_drawn=number < MOST_DRAWN)
        for number, (example, result) in enumerate(analysis.errors)
    ]
    confusions = analysis.confusions[:_MOST_CONFUSIONS]
    error_counts = Counter(label for error in errors for label in error.labels)
    curve = analysis.coverage
    step = math.ceil(len(curve) / _MOST_POINTS) or 1
    lowest = min((cutoff.accuracy for cutoff in curve), default=0)
    return _TEMPLATES.get_template("report.html").render(
        title=title,
        framed=framed,
        analysis=analysis,
        spelt=spelt,
        tree_style=Markup(STYLE),
        matrix=_matrix(analysis),
        curve=curve[::-step][::-1],
        curve_floor=min(80, 20 * int(lowest // 20)),
        thresholds={precision: analysis.threshold(precision) for precision in precisions},
        errors=errors,
        error_counts=error_counts,
        concept_ids={label: f"concept-{n}" for n, label in enumerate(sorted(error_counts))},
        confusions=confusions,
        confusion_ids={(c.gold, c.predicted): f"confusion-{n}" for n, c in enumerate(confusions)},
    )


def frame(analysis: Analysis) -> str:
    """A page inside a notebook, whose styles must not meet the notebook's."""
    content = page(analysis, "", USUAL_PRECISIONS, framed=True)
    attributes = 'sandbox title="Evaluation" style="width:100%;height:40em;border:0"'
    return f'<iframe {attributes} srcdoc="{html.escape(content)}"></iframe>'


def _error(example: Example, result: Result, ordered: bool, is_drawn: bool) -> _Error:
    gold = with_found_spans(example) if is_drawn else example.meaning
    predicted = result.meaning
    if not ordered:
        gold = Meaning(_by_label(gold))
        predicted = Meaning(_by_label(predicted))
    missed = unmatched(gold, predicted)
    extra = unmatched(predicted, gold)
    trees = None
    if is_drawn:
        text = result.spanned_text
        trees = (
            Markup(draw_html(gold, example.text, wrong=missed)),
            Markup(draw_html(predicted, text, wrong=extra, unexplained=result.unexplained)),
        )
    return _Error(
        example,
        result,
        _marked_notation(gold, missed),
        _marked_notation(predicted, extra),
        {item.label for item in (*missed.values(), *extra.values())},
        list(dict.fromkeys(confusions_of(example.meaning, result.meaning))),
        trees,
    )


def _by_label(concepts: tuple[Concept, ...]) -> tuple[Concept, ...]:
    """Siblings in one order, so that two meanings can be compared by eye."""
    inner = (concept._replace(children=_by_label(concept.children)) for concept in concepts)
    return tuple(sorted(inner, key=lambda concept: (concept.label, str(concept))))


def _marked_notation(meaning: Meaning, wrong: Collection[int]) -> Markup:
    """`wrong` holds positions in `meaning.walk()`."""
    positions = itertools.count()

    def written(concept: Concept) -> str:
        own = html.escape(str(concept._replace(children=())))
        own = f"<mark>{own}</mark>" if next(positions) in wrong else own
        inner = ", ".join(map(written, concept.children))
        return f"{own}(<wbr>{inner})" if inner else own

    return Markup(", ".join(map(written, meaning)))


def _matrix(analysis: Analysis) -> _Matrix:
    """Intents against intents. Where there are many, the most confused keep their own rows."""
    pairs = Counter((intent_of(g.meaning), intent_of(r.meaning)) for g, r in analysis.pairs)
    confused: Counter[str] = Counter()
    for (gold, test), times in pairs.items():
        confused.update(dict.fromkeys((gold, test), times * (gold != test)))
    labels = sorted(label for label, _ in confused.most_common(_MOST_INTENTS))
    cells: Counter[tuple[str, ...]] = Counter()
    for pair, times in pairs.items():
        cells[tuple(label if label in labels else _OTHER for label in pair)] += times
    labels += [_OTHER] * (len(confused) > len(labels))
    return _Matrix(labels, [[cells[gold, test] for test in labels] for gold in labels])

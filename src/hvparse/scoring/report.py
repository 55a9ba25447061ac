"""An evaluation as one page of HTML, with no scripts and no outside files."""

import html
import math
from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

import jinja2
from markupsafe import Markup

from hvparse.formats.marked import with_found_spans
from hvparse.scoring.mistakes import intent_of, unmatched
from hvparse.scoring.scores import spelt
from hvparse.trees.drawing import STYLE, draw_html
from hvparse.trees.examples import Example, Result

if TYPE_CHECKING:
    from hvparse.scoring.evaluation import Evaluation

MOST_DRAWN = 500  # Beyond this, errors are listed in the notation, so that the page stays quick.
_MOST_INTENTS = 25
_MOST_POINTS = 400
_OTHER = "(others)"
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("hvparse.scoring", "."),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


class _Matrix(NamedTuple):
    labels: list[str]
    rows: list[list[int]]


def page(evaluation: "Evaluation", title: str, linked: bool = True) -> str:
    cutoffs = evaluation.coverage
    step = math.ceil(len(cutoffs) / _MOST_POINTS) or 1
    lowest = min((cutoff.accuracy for cutoff in cutoffs), default=0)
    return _TEMPLATES.get_template("report.html").render(
        title=title,
        linked=linked,
        evaluation=evaluation,
        spelt=spelt,
        tree_style=Markup(STYLE),
        matrix=_matrix(evaluation),
        curve=cutoffs[::-step][::-1],
        curve_floor=min(80, 20 * int(lowest // 20)),
        cutoffs=[
            (least, [cutoff for cutoff in cutoffs if cutoff.min_confidence >= least][-1:])
            for least in (0, 0.5, 0.7, 0.9)
        ],
        drawn=[(*pair, *_drawings(*pair)) for pair in evaluation.errors[:MOST_DRAWN]],
        listed=evaluation.errors[MOST_DRAWN:],
    )


def frame(evaluation: "Evaluation") -> str:
    """A page inside a notebook, whose styles must not meet the notebook's."""
    content = page(evaluation, "", linked=False)  # In a frame, `#errors` would load the notebook.
    attributes = 'sandbox title="Evaluation" style="width:100%;height:40em;border:0"'
    return f'<iframe {attributes} srcdoc="{html.escape(content)}"></iframe>'


def _drawings(example: Example, result: Result) -> tuple[Markup, Markup]:
    gold, test = with_found_spans(example), result.meaning
    return (
        Markup(draw_html(gold, example.text, wrong=unmatched(gold, test))),
        Markup(draw_html(test, result.text, wrong=unmatched(test, gold))),
    )


def _matrix(evaluation: "Evaluation") -> _Matrix:
    """Roots against roots. Where there are many, the most confused keep their own rows."""
    pairs = Counter((intent_of(g.meaning), intent_of(r.meaning)) for g, r in evaluation.pairs)
    confused: Counter[str] = Counter()
    for (gold, test), times in pairs.items():
        confused.update(dict.fromkeys((gold, test), times * (gold != test)))
    labels = sorted(label for label, _ in confused.most_common(_MOST_INTENTS))
    cells: Counter[tuple[str, ...]] = Counter()
    for pair, times in pairs.items():
        cells[tuple(label if label in labels else _OTHER for label in pair)] += times
    labels += [_OTHER] * (len(confused) > len(labels))
    return _Matrix(labels, [[cells[gold, test] for test in labels] for gold in labels])

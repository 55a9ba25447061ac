import logging
import random

import pytest
from corpora import lamps

import hvparse
from hvparse import Evaluation, Example, Result, Utterance, parse_meaning
from hvparse.runtime.progress import Warnings

ROWS = [
    ('go(to="Oslo")', 'go(to="oslo")', 0.95),
    ('go(to="Oslo")', 'go(from="Oslo")', 0.91),
    ('go(to="Bern", at=5)', 'stay(to="Riga")', 0.4),
    ("stay", "stay", 0.4),
    ("stay", "", 0.0),
]


@pytest.fixture
def evaluation():
    return evaluation_of(ROWS)


def test_exact_match_and_its_interval(evaluation):
    assert evaluation["exact_match"] == 40
    assert evaluation.interval == pytest.approx((11.76, 76.93), abs=0.01)
    assert [result.confidence for _, result in evaluation.errors] == [0.91, 0.4, 0.0]


def test_figures_for_each_concept(evaluation):
    assert evaluation.concepts == {
        "go": (3, 2, 100, pytest.approx(200 / 3), 80),
        "to": (3, 2, 50, pytest.approx(100 / 3), 40),
        "stay": (2, 2, 50, 50, 50),
        "at": (1, 0, None, 0, 0),
        "from": (0, 1, 0, None, 0),
    }


def test_confusions(evaluation):
    assert set(evaluation.confusions) == {
        ("to", "from", 1),
        ("to", "(another value)", 1),
        ("go", "stay", 1),
        ("at", "(nothing)", 1),
        ("stay", "(nothing)", 1),
    }


def test_calibration_and_coverage_count_a_refusal_as_no_answer(evaluation):
    assert evaluation.calibration == [(2, 40, 50), (2, pytest.approx(93), 50)]
    assert evaluation.calibration_error == pytest.approx((10 + 43) / 2)
    assert evaluation.coverage == [(0.95, 20, 100), (0.91, 40, 50), (0.4, 80, 50)]


@pytest.mark.parametrize("predicted", ["", "a"])
def test_a_report_needs_neither_errors_nor_answers(predicted):
    result = Result("t", parse_meaning(predicted), float(bool(predicted)))
    page = Evaluation([Example("t", parse_meaning("a"))], [result]).to_html()
    assert f"<b>{100.0 * bool(predicted)}%</b>" in page


def test_folds_warn_once(caplog):
    with caplog.at_level(logging.WARNING):
        hvparse.cross_validate([*lamps(), *[("", "on")] * 4], 3)
    assert caplog.text.count("cannot be aligned") == 1


def test_the_data_check():
    training = [*lamps(), ("Open the blinds!", "raise"), ("a", "raise(x, y)"), ("a", "raise(y, x)")]
    found = hvparse.check(training, [("turn off the lamp.", "off"), ("sing", "sing")])
    assert (found.examples, found.roots["raise"], found.rare) == (37, 3, {"x": 2, "y": 2})
    assert [(str(a.meaning), str(b.meaning)) for a, b in found.conflicts] == [("open", "raise")]
    assert ([e.text for e in found.overlap], found.untrained) == (["turn off the lamp."], ["sing"])
    assert len(hvparse.check(training, ordered=True).conflicts) == 2
    found.report(warnings := Warnings())
    assert len(warnings.messages) == 4 and "example 35" in warnings.messages[2]
    hvparse.check(lamps()).report(warnings := Warnings())
    assert warnings.messages == []


def evaluation_of(rows):
    gold = [Example("t", parse_meaning(row[0])) for row in rows]
    return Evaluation(gold, [Result("t", parse_meaning(m), sure) for _, m, sure in rows])


def test_intent_scores(evaluation):
    f = {"go": 80, "stay": 50}
    assert evaluation["intent_accuracy"] == 60
    assert evaluation.summary["intent_f_macro"] == (f["go"] + f["stay"]) / 2
    assert evaluation.summary["intent_f_weighted"] == (3 * f["go"] + 2 * f["stay"]) / 5
    assert "intent_accuracy" not in evaluation_of([('city="Oslo"', "", 0)]).summary


def test_thresholds_and_auroc_against_their_definitions():
    rng = random.Random(0)
    rows = []
    for _ in range(300):
        sure = round(rng.random(), 2)
        gold = "a" if rng.random() < 0.8 else ""
        rows.append((gold, "a" if rng.random() < sure else rng.choice(["b", ""]), sure))
    found = evaluation_of(rows)
    good = [sure for gold, given, sure in rows if gold and given == gold]
    bad = [sure * bool(given) for gold, given, sure in rows if not (gold and given == gold)]
    wins = [(right > wrong) + (right == wrong) / 2 for right in good for wrong in bad]
    assert found.confidence_auroc == pytest.approx(100 * sum(wins) / len(wins))

    def kept(threshold):
        return [gold == given for gold, given, sure in rows if given and sure >= threshold]

    enough = [t / 100 for t in range(100) if sum(kept(t / 100)) >= 0.7 * len(kept(t / 100)) > 0]
    cutoff = found.threshold(70)
    assert 0 < cutoff.min_confidence == min(enough)
    assert cutoff.coverage == pytest.approx(len(kept(min(enough))) / 3)
    in_scope = sum(bool(gold) for gold, _, _ in rows)
    assert found.recall_at(cutoff) == pytest.approx(100 * sum(kept(min(enough))) / in_scope)
    assert evaluation_of([("a", "b", 1.0)]).threshold(50) is None


@pytest.mark.parametrize(
    ("gold", "given", "confusion"),
    [
        ('a(x="tea")', 'a(x(b(y="tea")))', "(nested, where the gold is flat)"),
        ('a(x(b(y="tea")))', 'a(x="tea")', "(flat, where the gold is nested)"),
        ('a(x="tea")', "a(x)", "(no value)"),
        ("a(x)", 'a(x="tea")', "(a value, where the gold has none)"),
    ],
)
def test_a_mistake_is_called_what_it_is(gold, given, confusion):
    assert evaluation_of([(gold, given, 1.0)]).confusions == [("x", confusion, 1)]


def test_the_data_check_allows_for_context_and_time():
    examples = [
        (Utterance("yes", context="offer(tea)"), "brew"),
        (Utterance("yes", context="offer(cab)"), "ride"),
        (Utterance("go today", "2026-01-01"), 'go(day="2026-01-01")'),
        (Utterance("go today", "2026-01-02"), 'go(day="2026-01-02")'),
    ]
    found = hvparse.check(examples, [(Utterance("yes", context="offer(map)"), "show")])
    assert found.conflicts == found.overlap == []
    assert (
        len(hvparse.check([*examples, (Utterance("go today", "2026-01-03"), "stay")]).conflicts)
        == 1
    )

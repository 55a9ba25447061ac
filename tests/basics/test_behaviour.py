"""The behavioural tests, on parsers whose behaviour is known by construction."""

import string

import pytest

from hvparse import Example, Meaning, Result, parse_meaning
from hvparse.scoring import behaviour
from hvparse.scoring.behaviour import measure_behaviour

COMMANDS = {f"Ring room {n} now": parse_meaning(f"ring(room={n})") for n in range(10, 40)}
EXAMPLES = [Example(text + ".", meaning) for text, meaning in COMMANDS.items()]


def spotting(utterances):
    """Finds each room number, and ignores every other word."""
    results = []
    for utterance in utterances:
        numbers = [word for word in utterance.text.split() if word.strip(".,").isdigit()]
        meaning = parse_meaning(", ".join(f"ring(room={n.strip('.,')})" for n in numbers))
        results.append(Result(utterance.text, meaning, 0.9))
    return results


def literal(utterances):
    """Is sure only of the very texts that it knows."""
    known = {example.text for example in EXAMPLES}
    return [
        Result(r.text, Meaning(r.meaning[:1]), 0.9 if r.text in known else 0.4)
        for r in spotting(utterances)
    ]


def figures(found):
    return {(check.change, check.wanted): check.percent for check in found.checks}


def test_a_parser_that_ignores_words_notices_nothing():
    found = measure_behaviour(spotting, EXAMPLES)
    for change in ("negation", "exception", "condition"):
        assert found.percent(change, "noticed") == 0
    assert found.percent("joined", "both right") == 100
    assert found.percent("politeness", "unchanged") == 100
    assert {check.trials for check in found.checks} == {len(EXAMPLES)}


def test_a_parser_that_doubts_everything_new_fails_the_harmless_changes():
    assert figures(measure_behaviour(literal, EXAMPLES)) == {
        ("negation", "noticed"): 100,
        ("exception", "noticed"): 100,
        ("condition", "noticed"): 100,
        ("joined", "both right"): 0,
        ("joined", "right or noticed"): 100,
        ("politeness", "unchanged"): 0,
        ("hesitation", "unchanged"): 0,
    }


def test_half_of_two_commands_is_not_noticed_if_it_is_sure():
    def first_only(utterances):
        return [Result(r.text, Meaning(r.meaning[:1]), 0.9) for r in spotting(utterances)]

    assert measure_behaviour(first_only, EXAMPLES).percent("joined", "right or noticed") == 0


def test_the_work_is_bounded_and_repeatable():
    parsed = []

    def counting(utterances):
        parsed.extend(utterances)
        return spotting(utterances)

    first = measure_behaviour(counting, EXAMPLES * 100, samples=20)
    assert len(parsed) == 20 * 7
    assert first == measure_behaviour(spotting, EXAMPLES * 100, samples=20)


def test_it_says_why_it_has_nothing_to_show():
    assert "no wordings for the language fi" in measure_behaviour(spotting, EXAMPLES, "fi").note
    wrong = [Example(example.text, parse_meaning("other")) for example in EXAMPLES]
    assert "right and sure" in measure_behaviour(spotting, wrong).note


@pytest.mark.parametrize("language", behaviour._wordings())
def test_each_language_has_every_change(language):
    assert len(measure_behaviour(spotting, EXAMPLES, f"{language}-XX").checks) == 7
    for change, wordings in behaviour._wordings()[language].items():
        fields = [{f for _, f, _, _ in string.Formatter().parse(w) if f} for w in wordings]
        if change == "joined":
            assert all(found == {"first", "second"} for found in fields)
        else:
            assert {"text"} in fields
            assert all(found in ({"text"}, {"head", "tail"}) for found in fields)

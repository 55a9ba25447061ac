"""What a result found, in each form that has room for it."""

import json

import pytest

from hvparse import Concept, Meaning, Result, Schema
from hvparse.app.terminal import print_tree
from hvparse.formats.result_forms import in_form
from hvparse.trees.examples import Stretch

DOUBTED = Result(
    "ever dim it to 250",
    Meaning([Concept("dim", None, 0, 19, (Concept("level", 250, 16, 19),))]),
    0.2,
    invalid=("dim.level",),
    unexplained=(Stretch(0, 5, "never"),),
    hypothesis=2,
    heard="never dim it to 250",
)


@pytest.mark.parametrize("form", ["jsonl", "json", "tools", "rasa"])
def test_each_json_form_has_the_findings_only_when_there_are_any(form):
    def written(result):
        return json.loads(in_form(result, form, Schema(), alternatives=False))

    findings = {
        "invalid": ["dim.level"],
        "unexplained": [{"start": 0, "end": 5, "text": "never"}],
        "hypothesis": 2,
    }
    assert findings.items() <= written(DOUBTED).items()
    assert written(Result("a", Meaning(), 0.0, refused="too_long"))["refused"] == "too_long"
    assert written(Result("a", DOUBTED.meaning, 0.9)).keys().isdisjoint([*findings, "refused"])


def test_words_come_from_the_hypothesis_that_was_parsed():
    assert "never dim it to [SL:level 250 ]" in in_form(DOUBTED, "top", Schema(), False)
    assert json.loads(in_form(DOUBTED, "rasa", Schema(), False))["text"] == DOUBTED.heard


def test_the_drawn_tree_gives_the_findings(capsys):
    print_tree(DOUBTED)
    print_tree(Result("hm", Meaning(), 0.0, refused="unsure"))
    lines = [line.strip() for line in capsys.readouterr().out.splitlines()]
    assert lines[:4] == [
        "never dim it to 250",
        "dim(level=250)  0.20",
        'not explained: "never"',
        "invalid: dim.level",
    ]
    assert "(refused as unsure)" in lines

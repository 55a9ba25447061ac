import json

import pytest

import hvparse
from hvparse import InputError, Utterance
from hvparse.formats.texts import read_texts
from hvparse.formats.utterances import utterance_of
from hvparse.trees.schema import Schema

FIELDS = {
    "text": "no, at eight",
    "now": "2031-05-06T09:30:00+02:00",
    "context": 'book(time="19:00")',
    "prompt": "Is seven all right?",
    "hypotheses": [{"text": "no, at eight", "score": -1.5}, {"text": "know it", "score": -4.0}],
}


def test_the_fields_are_read_and_written_back(saved):
    path = saved("a.jsonl", json.dumps(FIELDS | {"meaning": "book"}))
    (example,) = hvparse.read(path)
    assert [example.utterance] == list(read_texts(path)) == [Utterance(**FIELDS)]
    assert json.loads(hvparse.to_json(example)).items() >= FIELDS.items()
    with pytest.raises(InputError, match="cannot hold now, context"):
        hvparse.convert([example], to="top")


def test_the_fields_are_columns(saved):
    path = saved(
        "a.csv",
        "Text,Meaning,Now,Context,Prompt,Hypotheses\n"
        'yes,affirm,2031-05-06,offer(n=2),For two?,"yes\nyet"\n'
        'no,deny,,,,"[""no"", ""know""]"\nhi,greet,,,,\n',
    )
    first = Utterance("yes", "2031-05-06", "offer(n=2)", "For two?", ["yes", "yet"])
    second = Utterance(hypotheses=["no", "know"])
    assert [e.utterance for e in hvparse.read(path)] == [first, second, Utterance("hi")]
    assert list(read_texts(path)) == [first, second, "hi"]


CALL = {"name": "go", "arguments": {"n": 2}}


@pytest.mark.parametrize(
    "context",
    [
        "go(n=2)",
        {"go": {"n": 2}},
        CALL,
        json.dumps([CALL]),
        [{"id": "1", "type": "function", "function": {"name": "go", "arguments": '{"n": 2}'}}],
        [{"type": "tool_use", "id": "1", "name": "go", "input": {"n": 2}}],
        {"text": "t", "tool_calls": [CALL | {"missing": []}], "confidence": 0.9},
        {"text": "t", "meaning": "go(n=2)", "confidence": 0.9, "concepts": []},
    ],
)
def test_a_context_takes_any_form_of_a_meaning(context):
    schema = Schema()
    assert str(utterance_of({"text": "a", "context": context}, schema).context) == "go(n=2)"
    assert schema == Schema()


@pytest.mark.parametrize(
    ("field", "message"),
    [
        ({"now": "3/4/2031"}, "give an ISO 8601"),
        ({"context": "go("}, "in the context, .*add '\\)'"),
        ({"context": {"intent": {"name": "go"}, "intent_ranking": []}}, "in Rasa's form"),
        ({"context": 3}, "give a meaning"),
        ({"hypotheses": "a"}, "give a list"),
        ({"prompt": ["a"]}, "give the system's words"),
    ],
)
def test_a_malformed_field_gets_its_line_and_cure(saved, field, message):
    path = saved("a.jsonl", "\n" + json.dumps({"text": "a", "meaning": "b"} | field))
    for read in (hvparse.read, read_texts):
        with pytest.raises(InputError, match=f"a.jsonl:2: .*{message}"):
            list(read(path))


def test_a_result_is_still_an_example(meanings, caplog):
    concept = {"label": "n", "value": 8, "start": 7, "end": 12}
    result = {"text": "ate", "meaning": "n=8", "concepts": [concept], "hypothesis": 1}
    result |= {"invalid": ["n"], "unexplained": [], "refused": None}
    assert meanings("a.jsonl", json.dumps(result)) == [("ate", "n=8")]
    assert not caplog.text

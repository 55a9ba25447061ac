import json

import pytest
from corpora import ROOMS
from hypothesis import given
from hypothesis import strategies as st

import hvparse
from hvparse import InputError
from hvparse.trees.objects import ObjectBuilder, concepts_of, shape_of

PARAMETERS = {
    "type": "object",
    "properties": {
        "rooms": {"type": "array", "items": {"$ref": "#/$defs/Room"}},
        "light": {
            "type": "object",
            "properties": {"level": {"type": "integer"}, "warm": {"type": "boolean"}},
            "required": ["level"],
        },
        "note": {"anyOf": [{"type": "string"}, {"type": "null"}]},
    },
    "required": ["rooms"],
    "$defs": {"Room": {"enum": [*(room.replace(" ", "_") for room in ROOMS), "boot_room"]}},
}
TOOLS = [{"type": "function", "function": {"name": "dim", "parameters": PARAMETERS}}]


def user(text):
    return {"role": "user", "content": text}


def calling(name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"role": "assistant", "content": None, "tool_calls": [{"function": function}]}


def log(*chats, tools=TOOLS):
    return "".join(json.dumps({"messages": chat, "tools": tools}) + "\n" for chat in chats)


def test_turns_calls_and_replies(meanings, caplog):
    chat = [
        {"role": "system", "content": "Be brief."},
        user("dim the hall to 5 and lock up"),
        calling("dim", rooms=["hall"], light={"level": "5"}),
        {"role": "tool", "content": "done"},
        calling("lock"),
        user([{"type": "text", "text": "thanks"}]),
        {"role": "assistant", "content": "Any time."},
        user("unanswered"),
    ]
    assert meanings("log.jsonl", log(chat)) == [
        ("dim the hall to 5 and lock up", 'dim(rooms="hall", light(level=5)), lock'),
        ("thanks", ""),
    ]
    assert "log.jsonl:1: passed over a user's last message" in caplog.text


def test_other_dialects(meanings):
    use = {"type": "tool_use", "name": "dim", "input": {"note": 7}}
    blocks = [user("a"), {"role": "assistant", "content": [use]}, user([{"type": "tool_result"}])]
    older = [user("b"), {"role": "assistant", "function_call": {"name": "dim", "arguments": ""}}]
    content = log(blocks, older, tools=[{"name": "dim", "input_schema": PARAMETERS}])
    assert meanings("log.jsonl", content) == [("a", 'dim(note="7")'), ("b", "dim")]


@pytest.mark.parametrize(
    ("arguments", "message"), [('{"a": ', "cannot read the arguments"), ("[1]", "not an object")]
)
def test_broken_arguments_are_named(meanings, arguments, message):
    reply = {
        "role": "assistant",
        "tool_calls": [{"function": {"name": "a", "arguments": arguments}}],
    }
    with pytest.raises(InputError, match=f"log.jsonl:1: .*{message}"):
        meanings("log.jsonl", log([user("a"), reply]))


def test_a_log_trains_a_parser_that_makes_typed_calls(saved, tmp_path, run):
    chats = []
    for level, (room, other) in enumerate(
        zip(ROOMS * 2, ROOMS[1:] + ROOMS[::-1], strict=False), 10
    ):
        one = room.replace(" ", "_")
        two = other.replace(" ", "_")
        light = {"level": level}
        chats += [
            [user(f"dim the {room} to {level}"), calling("dim", rooms=[one], light=light)],
            [user(f"dim the {room} and the {other}"), calling("dim", rooms=[one, two])],
            [user(f"dim to {level}"), calling("dim", light=light)],
        ]
    assert run("train", saved("log.jsonl", log(*chats)), "-o", tmp_path / "model").exit_code == 0
    texts = ("dim the boot room to 70", "dim to 12")
    output = run("parse", tmp_path / "model", *texts, "--format", "tools").stdout
    full, partial = (json.loads(line)["tool_calls"] for line in output.splitlines())
    arguments = {"rooms": ["boot_room"], "light": {"level": 70}}
    assert full == [{"name": "dim", "arguments": arguments, "missing": []}]
    assert partial == [{"name": "dim", "arguments": {"light": {"level": 12}}, "missing": ["rooms"]}]
    parser = hvparse.load(tmp_path / "model").with_catalog({"rooms": {"hall": ["lobby"]}})
    assert parser.parse(texts[1]).missing == ("dim.rooms",)
    assert json.loads(hvparse.to_json(parser.parse_many(texts)[1]))["missing"] == ["dim.rooms"]


def test_a_call_keeps_to_its_schema(saved):
    schema = hvparse.read(saved("log.jsonl", log([user("a"), calling("dim")])))[0].background.schema
    meaning = hvparse.parse_meaning('dim(rooms="Moon", light(level="lots", warm="True"), note=1)')
    assert hvparse.to_tool_calls(hvparse.Example("", meaning), schema) == [
        {
            "name": "dim",
            "arguments": {"light": {"warm": True}, "note": "1"},
            "missing": ["light.level", "rooms"],
            "invalid": [
                {"argument": "rooms", "value": "Moon"},
                {"argument": "light.level", "value": "lots"},
            ],
        }
    ]


@pytest.mark.parametrize(
    ("written", "meaning"),
    [
        ({"name": "go", "arguments": {"to": "Oslo"}}, 'go(to="Oslo")'),
        ({"intent": "go", "slots": {"to": None}}, "go(to=null)"),
        ({"intent": "go", "n": 2}, "go(n=2)"),
        ({"go": {"via": ["a", "b"], "by": {"car": True}}}, 'go(via="a", via="b", by(car=true))'),
        ([{"stop": {}}, {"name": "go", "arguments": "{}"}], "stop, go"),
        ({"name": "Ada", "age": 3}, 'name="Ada", age=3'),
        ({}, ""),
    ],
)
def test_a_meaning_may_be_json(meanings, written, meaning):
    for form in (written, json.dumps(written)):
        assert meanings("a.jsonl", json.dumps({"text": "t", "meaning": form})) == [("t", meaning)]


def test_a_list_of_one_comes_back_as_a_list(saved):
    record = {"order": {"items": [{"drink": "tea"}]}, "tags": ["hot"]}
    (example,) = hvparse.read(saved("a.jsonl", json.dumps({"text": "t", "meaning": record})))
    assert hvparse.to_object(example, example.background.schema) == record


_SCALARS = st.integers() | st.booleans() | st.text("ab", max_size=2)
_LISTS = st.lists(_SCALARS, max_size=3)
_OBJECTS = st.recursive(
    _SCALARS | st.none() | _LISTS | st.lists(_LISTS, max_size=2),
    lambda inner: st.dictionaries(st.sampled_from("xyz"), inner),
    max_leaves=8,
)


@given(st.dictionaries(st.sampled_from("xyz"), _OBJECTS))
def test_json_survives_becoming_a_meaning(record):
    rebuilt = ObjectBuilder().build(concepts_of(record, {}), shape_of(record))
    assert json.dumps(rebuilt) == json.dumps(record)

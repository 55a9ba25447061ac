"""hvparse in place of Rasa's NLU. scripts/rasa_conversation.py recorded the exchanges."""

import datetime
import json
from pathlib import Path

import pytest

import hvparse
from hvparse import Meaning, Result, Schema, parse_meaning, to_rasa
from hvparse.formats.duckling import duckling_warnings
from hvparse.trees.examples import Alternative, Stretch

HERE = Path(__file__).parent
NOW = datetime.datetime(2026, 3, 14, 9, 30)  # A Saturday, before Oslo's clocks go forward.


@pytest.fixture(scope="module")
def bot(run, tmp_path_factory):
    model = tmp_path_factory.mktemp("rasa") / "bot.hvp"
    assert run("train", HERE / "rasa_bot", "-o", model).exit_code == 0
    return model


def what_rasa_acts_on(reply):
    intent = reply["intent"]["name"]
    selected = reply["response_selector"][intent]["response"] if intent == "faq" else {}
    entities = [
        {key: entity.get(key) for key in ("entity", "value", "start", "end", "additional_info")}
        for entity in reply["entities"]
    ]
    # A form takes its entities whatever the intent.
    intent = "inform" if intent == "nlu_fallback" and entities else intent
    return reply["text"], intent, selected.get("utter_action"), selected.get("responses"), entities


def test_the_recorded_conversation(bot, run, call_app):
    lines = (HERE / "rasa_exchanges.jsonl").read_text("utf-8").splitlines()
    recorded = list(map(json.loads, lines))
    requests = [{"token": None, "text": reply["text"], "message_id": "user"} for reply in recorded]
    served = [reply for _, reply in call_app(hvparse.load(bot), "/model/parse", requests)]
    assert list(map(what_rasa_acts_on, served)) == list(map(what_rasa_acts_on, recorded))
    printed = run("parse", bot, *(reply["text"] for reply in recorded), "--format", "rasa").stdout
    assert list(map(json.loads, printed.splitlines())) == served


def test_the_bots_threshold_holds_unless_another_is_given(bot, call_app):
    parser = hvparse.load(bot)
    assert parser.schema.fallback_threshold == 0.3
    parser.schema.fallback_threshold = 1.0
    request = [{"text": "I want a kayak"}]
    ((_, reply),) = call_app(parser, "/model/parse", request)
    assert [intent["name"] for intent in reply["intent_ranking"][:2]] == ["nlu_fallback", "hire"]
    assert (reply["refused"], reply["entities"][0]["value"]) == ("unsure", "kayak")
    ((_, reply),) = call_app(parser, "/model/parse", request, min_confidence=0)
    assert reply["intent"]["name"] == "hire"


def test_the_command_passes_now_to_duckling(bot, run):
    output = run("parse", bot, "tomorrow at noon", "--format", "rasa", "--now", "2026-07-01").stdout
    assert json.loads(output)["entities"][-1]["value"] == "2026-07-02T12:00:00.000+02:00"


@pytest.mark.parametrize(
    ("text", "intent", "confidence", "entities"),
    [
        ("/affirm", "affirm", 1, []),
        (" /restart\n", "restart", 1, []),
        ("/deny@0.25", "deny", 0.25, []),
        (
            '/inform{"city": "Oslo", "n": [1, 2]}',
            "inform",
            1,
            [("city", "Oslo"), ("n", 1), ("n", 2)],
        ),
        ('/inform {"city": "Oslo"}', "inform", 1, [("city", "Oslo")]),
        ("/inform{city: Oslo}", "inform", 1, []),
        ('/inform{"n": NaN}', "inform", 1, []),
        ("//", "parsed", 0.5, []),
        ("/etc/hosts is broken", "parsed", 0.5, []),
    ],
)
def test_a_buttons_payload_is_not_parsed(text, intent, confidence, entities):
    reply = to_rasa(Result(text, parse_meaning("parsed"), 0.5))
    assert reply["intent"] == {"name": intent, "confidence": confidence}
    assert [(entity["entity"], entity["value"]) for entity in reply["entities"]] == entities


def test_retrieval_intents():
    schema = Schema(responses={"faq/price": [{"text": "Ten."}], "faq/hours": [], "chat/joke": []})
    others = (Alternative(parse_meaning("faq/hours"), 0.25),)
    reply = to_rasa(Result("how much", parse_meaning("faq/price"), 0.5, others), schema)
    assert reply["intent_ranking"] == [{"name": "faq", "confidence": 0.75}]
    selector = reply["response_selector"]
    assert selector["all_retrieval_intents"] == ["chat", "faq"]
    assert selector["faq"]["response"] == {
        "intent_response_key": "faq/price",
        "utter_action": "utter_faq/price",
        "responses": [{"text": "Ten."}],
        "confidence": 0.5,
    }
    assert selector["default"] == selector["faq"] and selector["chat"]["ranking"] == []
    assert "response_selector" in to_rasa(Result("/affirm", Meaning(), 0.0), schema)


def test_several_roots_never_make_a_joint_intent():
    left = (Stretch(0, 1, "a"),)
    reply = to_rasa(Result("ab", parse_meaning("on(room=1), off(room=2)"), 0.9, unexplained=left))
    assert [(i["name"], i["confidence"]) for i in reply["intent_ranking"]] == [
        ("on", 0.45),
        ("off", 0.45),
    ]
    assert reply["entities"] == [{"entity": "room", "start": 2, "end": 2, "value": 1}]
    assert reply["unexplained"] == [{"start": 0, "end": 1, "text": "a"}]
    twice = to_rasa(Result("ab", parse_meaning("on(room=1), on(room=2)"), 0.9))
    assert twice["intent"] == {"name": "on", "confidence": 0.9}
    assert [(e["value"], e["group"]) for e in twice["entities"]] == [(1, "1"), (2, "2")]


def duckling(text, *dimensions, meaning=(), now=NOW, **settings):
    schema = Schema(duckling={"dimensions": dimensions, "timezone": "Europe/Oslo"} | settings)
    return to_rasa(Result(text, Meaning(meaning), 0.0), schema, now)["entities"]


def oslo(moment, offset=1):
    return f"2026-{moment}:00.000+0{offset}:00"


@pytest.mark.parametrize(
    ("text", "dimensions", "expected"),
    [
        ("tomorrow at 7pm for 2", [], [("time", oslo("03-15T19:00")), ("number", 2)]),
        ("on 2 April", ["time"], [("time", oslo("04-02T00:00", 2))]),
        ("sun", ["time"], [("time", oslo("03-15T00:00"))]),
        ("7", ["time"], []),
        ("on 31 February", ["time"], []),
        ("3 days", ["number"], [("number", 3)]),
        ("3 days", ["number", "duration"], [("duration", 3)]),
        ("take the second door", ["ordinal"], [("ordinal", 2)]),
        ("3 to 5 people", ["number"], [("number", 3), ("number", 5)]),
        (
            "from May 3 to May 5",
            ["time"],
            [("time", {"from": oslo("05-03T00:00", 2), "to": oslo("05-06T00:00", 2)})],
        ),
        (
            "this weekend",
            ["time"],
            [("time", {"from": oslo("03-14T00:00"), "to": oslo("03-16T00:00")})],
        ),
        ("between 10 and 20 euros", [], [("amount-of-money", {"from": 10, "to": 20})]),
        ("write to ann2@example.org.", [], [("email", "ann2@example.org")]),
        ("see https://example.org/a/1, thanks", [], [("url", "https://example.org/a/1")]),
        ("ring +47 555 01 234 now", ["phone-number", "number"], [("phone-number", "+4755501234")]),
        ("2026-04-02", [], [("time", oslo("04-02T00:00", 2))]),
    ],
)
def test_ducklings_values(text, dimensions, expected):
    entities = duckling(text, *dimensions)
    assert [(entity["entity"], entity["value"]) for entity in entities] == expected
    assert all(text[entity["start"] : entity["end"]] == entity["text"] for entity in entities)


def test_ducklings_additional_info():
    day, duration, money = (
        entity["additional_info"] for entity in duckling("tomorrow, for 1 hour 30 minutes, pay $8")
    )
    point = {"value": oslo("03-15T00:00"), "grain": "day", "type": "value"}
    assert day == point | {"values": [point]}
    assert duration == {
        "value": 90,
        "minute": 90,
        "unit": "minute",
        "normalized": {"value": 5400, "unit": "second"},
        "type": "value",
    }
    assert money == {"value": 8, "unit": "$", "type": "value"}


def test_ducklings_locale_and_time_zone():
    late = datetime.datetime(2026, 3, 14, 23, 30, tzinfo=datetime.UTC)  # Already Sunday in Oslo.
    assert duckling("morgen", now=late, locale="de_DE")[0]["value"] == oslo("03-16T00:00")
    schema = Schema(duckling={"dimensions": ["time", "distance"], "timezone": "Mars/Tharsis"})
    lacking, zone = duckling_warnings(schema)
    assert "distance" in lacking and "Mars/Tharsis" in zone
    assert to_rasa(Result("now", Meaning(), 0), schema, late)["entities"][0]["value"] == (
        "2026-03-14T23:30:00.000+00:00"
    )


def test_a_learnt_entity_lends_ducklings_its_role():
    role = hvparse.Concept("guests", children=(hvparse.Concept("number", "two", 4, 7),))
    (entity,) = duckling("for two", "number", meaning=[hvparse.Concept("go", children=(role,))])
    assert (entity["value"], entity["role"]) == (2, "guests")

"""What people say to a parser that has had three examples of each tool."""

import itertools
import time

import pytest

from hvparse import Utterance, train
from hvparse.semantic.slots.offsets import clear_of
from hvparse.trees.meaning import Concept

NOW = "2026-03-11T09:30"
TOOLS = {
    "pay Tom 20 dollars": 'pay(to="Tom", amount=20)',
    "send 15 dollars to Alice": 'pay(to="Alice", amount=15)',
    "transfer 40 dollars to Bob": 'pay(to="Bob", amount=40)',
    "weather in Paris": 'weather(city="Paris")',
    "is it raining in Oslo": 'weather(city="Oslo")',
    "forecast for Rome": 'weather(city="Rome")',
    "timer for 5 minutes": "timer(seconds=300)",
    "set a timer for 10 minutes": "timer(seconds=600)",
    "start a 30 second timer": "timer(seconds=30)",
    "wake me at 7 am": 'alarm(time="07:00")',
    "set an alarm for 6:15 am": 'alarm(time="06:15")',
    "alarm at 9 pm": 'alarm(time="21:00")',
    "log a run of 5 km": "run(km=5)",
    "I ran 12 kilometers": "run(km=12)",
    "record a run of 8": "run(km=8)",
}


@pytest.fixture(scope="module")
def parser():
    return train([(Utterance(text, NOW), meaning) for text, meaning in TOOLS.items()], jobs=1)


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("pay Mary Jane 20 dollars", 'pay(to="Mary Jane", amount=20)'),
        ("pay mary jane 20 dollars", 'pay(to="mary jane", amount=20)'),
        ("pay O'Brien 5 dollars", """pay(to="O'Brien", amount=5)"""),
        ("weather in New York", 'weather(city="New York")'),
        ("Forecast For Rio de Janeiro", 'weather(city="Rio de Janeiro")'),
        ("timer for -5 minutes", "timer(seconds=-300)"),
        ("timer for minus 1 hour 20 minutes", "timer(seconds=-4800)"),
        ("timer for - 5 minutes", "timer(seconds=300)"),
    ],
)
def test_a_value_is_taken_whole(parser, text, meaning):
    assert str(parser.parse(text, now=NOW).meaning) == meaning


@pytest.mark.parametrize(
    "text",
    [
        "timer for -5 minutes",
        "timer for 5 more minutes",
        "timer for 5 minutes every hour",
        "pay Tom at least 20 dollars",
        "pay Tom 20 dollars less",
        "pay Tom 20 dollars tomorrow",
        "log a run of 5 miles",
        "wake me at 7 am EST",
        "wake me 10 minutes earlier",
    ],
)
def test_what_a_slot_cannot_express_is_doubted(parser, text):
    assert parser.parse(text, now=NOW).confidence < 0.5


def test_whole_names_stay_apart_and_inside_their_parents():
    cities = ["Paris", "Oslo", "Rome", "Lima", "Cairo", "Bern", "Riga", "Kiev"]
    examples = []
    for one, other in itertools.pairwise(cities):
        examples += [
            (f"fly from {one} to {other}", f'fly(src(city="{one}"), dst(city="{other}"))'),
            (f"{one} flights please", f'fly(dst(city="{one}"))'),
            (f"compare {one} and {other}", f'compare(city="{one}", city="{other}")'),
        ]
    texts = ["show New York flights please", "compare Paris Orly Rome"]
    texts += ["fly from Paris Gare Nord Rome", "fly from Paris Orly Sud to Rome"]
    results = train(examples, jobs=1).parse_many(texts, jobs=1)
    assert str(results[0].meaning) == 'fly(dst(city="New York"))'
    assert results[1].confidence < 0.8
    for result in results:
        for _, parent in result.meaning.walk():
            inner = [edge for child in parent.children for edge in (child.start, child.end)]
            edges = [parent.start, *inner, parent.end]
            assert edges == sorted(edges), result


def test_a_parent_that_gives_way_to_a_value_keeps_its_children():
    text = "on to friday lima"
    to = Concept("to", None, 0, 17, (Concept("city", "lima", 13, 17),))
    assert clear_of([to], (6, 12), text) == [to._replace(start=13)]


def test_a_unit_that_the_slot_has_had_is_not_doubted(parser):
    assert parser.parse("log a run of 3 kilometers").confidence > 0.8


@pytest.mark.parametrize("text", ["weather in new york", "pause the timer for 5 minutes"])
def test_an_answer_that_leaves_words_out_is_not_sure(parser, text):
    assert parser.parse(text).confidence < 0.8


@pytest.mark.parametrize(
    ("zone", "now", "expected"),
    [
        ("EST", NOW + "+01:00", "13:00"),
        ("Pacific time", "2026-07-01T01:00Z", "14:00"),
        ("EST", None, "21:00"),
    ],
)
def test_a_time_is_moved_to_the_zone_of_now(parser, monkeypatch, zone, now, expected):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        result = parser.parse(f"wake me at 7 am {zone}", now=now)
    time.tzset()
    assert str(result.meaning) == f'alarm(time="{expected}")' and result.confidence > 0.8


@pytest.mark.parametrize(
    ("language", "frames", "rooms", "typo"),
    [
        ("hi", ["{} की बत्ती जलाओ", "{} का तापमान बताओ"], "रसोई बैठक आंगन", "रसोई का तापमन बताओ"),
        ("th", ["เปิดไฟใน{}", "ล็อกประตู{}"], "ห้องครัว ห้องนอน โรงรถ", "ลอกประตูห้องนอน"),
    ],
)
def test_a_lost_vowel_sign_is_a_typo(language, frames, rooms, typo):
    examples = [
        (frame.format(room), f'do{number}(room="{room}")')
        for number, frame in enumerate(frames)
        for room in rooms.split()
    ]
    result = train(examples, language=language, jobs=1).parse(typo)
    assert result.meaning[0].label == "do1" and result.confidence > 0.85


@pytest.fixture(scope="module")
def assistant():
    """Each kind of correction follows only one tool."""
    timer = 'timer(name="egg", minutes={})'
    follow_ups = [
        ("make it 7", timer.format(6), timer.format(7)),
        ("actually 25", "timer(minutes=20)", "timer(minutes=25)"),
        ("no, 6:30 am", 'alarm(time="07:00")', 'alarm(time="06:30")'),
        ("and in Lima?", 'weather(city="Paris")', 'weather(city="Lima")'),
    ]
    requests = {text: meaning for text, meaning in TOOLS.items() if "timer" not in text} | {
        "set an egg timer for 6 minutes": timer.format(6),
        "timer for 20 minutes": "timer(minutes=20)",
        "start a 5 minute timer": "timer(minutes=5)",
        "weather in Bern tomorrow": 'weather(city="Bern", day="2026-03-12")',
        "book a table for 2 at 7 pm": 'book(people=2, time="19:00")',
        "reserve a table for six at 1 pm": 'book(people=6, time="13:00")',
        "I need a table for 5": "book(people=5)",
    }
    examples = [(Utterance(text, NOW), meaning) for text, meaning in requests.items()]
    examples += [(Utterance(text, NOW, context), meaning) for text, context, meaning in follow_ups]
    return train(examples, jobs=1)


@pytest.mark.parametrize(
    ("text", "context", "meaning"),
    [
        ("make it 4", 'book(people=2, time="20:00")', 'book(people=4, time="20:00")'),
        ("actually 9", 'pay(to="Eve", amount=3)', 'pay(to="Eve", amount=9)'),
        ("no, 9 pm", 'book(people=2, time="20:00")', 'book(people=2, time="21:00")'),
        ("and in Riga?", 'weather(city="Oslo", day="x")', 'weather(city="Riga", day="x")'),
        ("timer for 3 minutes", "book(people=2)", "timer(minutes=3)"),
    ],
)
def test_a_correction_changes_the_call_that_it_follows(assistant, text, context, meaning):
    assert str(assistant.parse(text, now=NOW, context=context).meaning) == meaning


def test_a_month_is_no_sure_day(assistant):
    assert assistant.parse("weather in Oslo on Friday", now=NOW).confidence > 0.5
    assert assistant.parse("weather in Oslo in June", now=NOW).confidence < 0.5


@pytest.mark.parametrize("context", [None, 'weather(city="Oslo")'])
def test_a_correction_of_nothing_is_doubted(assistant, context):
    assert assistant.parse("actually 4", context=context).confidence < 0.5


def test_generated_examples_serve_for_shorter_requests():
    orders = itertools.product(
        ["I would like to order {} please", "could I have {} to go"],
        enumerate(["two", "three", "four"], start=2),
        ["small", "large"],
        ["lattes", "espressos", "mochas"],
    )
    parser = train(
        (
            (frame.format(f"{said} {size} {drink}"), f'buy(n={n}, size="{size}", drink="{drink}")')
            for frame, (n, said), size, drink in orders
        ),
        jobs=1,
    )
    result = parser.parse("two espressos")
    assert str(result.meaning) == 'buy(n=2, drink="espressos")' and result.confidence > 0.8

"""Context and prompt as evidence, and values that are carried from the context."""

import pytest
from corpora import lamps
from dialogues import DISHES, kitchen, turn

import hvparse
from hvparse import InputError, Utterance, parse_meaning
from hvparse.semantic.dialogue.carry_training import train_carrying

TIMER = 'timer(name="quinoa", minutes=14)'
TABLE = 'book(place="Zaffran", people=13, hour=6)'


@pytest.fixture(scope="module")
def parser(tmp_path_factory):
    path = tmp_path_factory.mktemp("context") / "kitchen.hvp"
    hvparse.train(kitchen(), jobs=1).save(path)
    return hvparse.load(path)


def assert_means(result, meaning):
    assert result.meaning.matches(parse_meaning(meaning)), result


@pytest.mark.parametrize(
    ("text", "fields", "meaning"),
    [
        ("make it 10 instead", {"context": TIMER}, 'timer(name="quinoa", minutes=10)'),
        ("make it 10 instead", {"context": TABLE}, 'book(place="Zaffran", people=13, hour=10)'),
        ("start a timer for 3 minutes", {"context": TIMER}, "timer(minutes=3)"),
        ("yes", {"context": 'book(people=3), offer(name="Ume")'}, 'book(place="Ume", people=3)'),
        ("not that one", {"context": 'book(people=3), offer(name="Ume")'}, "book(people=3)"),
        (
            "for two",
            {"context": 'book(place="Ume")', "prompt": "And how many are coming?"},
            'book(place="Ume", people=2)',
        ),
        (
            "for two",
            {"context": 'book(place="Ume")', "prompt": "At what time?"},
            'book(place="Ume", hour=2)',
        ),
        ("set a rice timer for 9 minutes", {}, 'timer(name="rice", minutes=9)'),
    ],
)
def test_a_turn_is_understood_in_its_conversation(parser, text, fields, meaning):
    result = parser.parse(text, **fields)
    assert_means(result, meaning)
    assert result.confidence > 0.5
    assert parser.parse_many([Utterance(text, **fields)]) == [result]


def test_a_carried_value_has_no_span_and_a_spoken_one_has(parser):
    (root,) = parser.parse("no, 8", context=TIMER).meaning
    assert [(c.label, c.start, c.end) for c in root.children] == [
        ("name", None, None),
        ("minutes", 4, 5),
    ]


def test_a_result_can_be_fed_back_as_the_next_context(parser):
    context = None
    for text in ["set a soup timer for 20 minutes", "actually 25", "no, 30"]:
        context = parser.parse(text, context=context).meaning
    assert str(context) == 'timer(name="soup", minutes=30)'


def test_alternatives_are_whole_calls_too(parser):
    result = parser.parse("for 4", context='book(place="Ume")', nbest=2)
    meanings = {str(result.meaning), str(result.alternatives[0].meaning)}
    assert meanings == {'book(place="Ume", people=4)', 'book(place="Ume", hour=4)'}


def test_align_marks_only_what_was_said(parser):
    example = turn("actually 7", 'timer(name="quinoa", minutes=7)', TIMER)
    (aligned,) = parser.align([example])
    assert aligned.meaning.matches(example.meaning)
    assert [child.start for child in aligned.meaning[0].children] == [None, 9]


def test_a_model_that_never_saw_a_field_ignores_it():
    plain = hvparse.train(lamps(), jobs=1)
    fields = {"context": 'on(room="attic")', "prompt": "Which one?", "now": "2031-05-06"}
    texts = ["turn off the lamp", "open the blinds"]
    heard = plain.parse(hypotheses=texts, **fields)
    assert heard == plain.parse(texts[0])


def carried(examples, text, spoken, context):
    """What a carry model makes of a parse, where a value is spoken if its text holds it."""

    def find_spoken(example):
        concepts = (concept for _, concept in example.meaning.walk())
        return {id(c) for c in concepts if str(c.value) in example.text.split()}

    def with_span(concept):
        return concept._replace(start=0, end=1, children=tuple(map(with_span, concept.children)))

    model, _ = train_carrying(examples, find_spoken, seed=0)
    parsed = hvparse.Meaning(map(with_span, parse_meaning(spoken)))
    return str(model.carry(text, parsed, parse_meaning(context))[0])


@pytest.mark.parametrize(
    ("wording", "context", "spoken", "whole"),
    [
        ("add {b} too", 'pizza(top="{a}")', 'pizza(top="{b}")', 'pizza(top="{a}", top="{b}")'),
        (
            "from {b} then",
            'go(to(city="{a}"))',
            'go(from(town="{b}"))',
            'go(from(town="{b}"), to(city="{a}"))',
        ),
        ("and back", 'go(to="{a}")', "back", 'back(from="{a}")'),
        ("in {b}", 'food="{a}"', 'area="{b}"', 'food="{a}", area="{b}"'),
        (
            "in {b}",
            'tell(food="{a}")',
            'tell(area="{b}")',
            'tell(area="{b}"), tell(food="{a}")',
        ),
    ],
)
def test_lists_nested_slots_renamed_slots_and_acts_are_carried(wording, context, spoken, whole):
    examples = [
        turn(*(part.format(a=a, b=b) for part in (wording, whole, context)))
        for a, b in zip("pqrst", "vwxyz", strict=True)
    ]
    new = [part.format(a="m", b="n") for part in (wording, spoken, context, whole)]
    assert carried(examples, *new[:3]) == new[3]


def test_a_default_that_the_context_happens_to_hold_is_not_taken_for_carried():
    examples = [turn(f"one {x}", f'order(count=1, item="{x}")') for x in "abc"]
    examples += [turn("an x", 'order(count=1, item="x")', 'order(count=1, item="y")')]
    model, spoken = train_carrying(examples, lambda e: {id(e.meaning[0].children[1])}, seed=0)
    assert (model, spoken) == (None, examples)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"now": "next week"}, "ISO 8601"),
        ({"context": "timer(minutes="}, "in the context"),
        ({"context": 5}, "the context is a int"),
        ({"prompt": ["a"]}, "the prompt is a list"),
        ({"prompt": "a" * 20_001}, "over 20,000 characters"),
        ({"hypotheses": "hello"}, "give a list"),
        ({"hypotheses": ["hello"] * 101}, "give the best 100"),
        ({"hypotheses": ["other"]}, "make them the same"),
        ({"hypotheses": [{"text": "hello", "score": float("nan")}]}, "finite number"),
        ({"hypotheses": [{"text": "hello", "score": -1}, "yellow"]}, "only some"),
    ],
)
def test_a_malformed_field_gets_its_cure(parser, fields, message):
    with pytest.raises(InputError, match=message):
        parser.parse("hello", **fields)


def test_a_time_in_two_slots_is_replaced_or_carried_whole():
    def alarm(name, hour, minute):
        return f'alarm(name="{name}", hour={hour}, minute={minute})'

    def said(hour, minute):
        return f"{hour}:{minute} am" if minute else f"{hour} am"

    examples = []
    for number in range(18):
        name = DISHES[number % 6]
        first = 4 + number % 7, [0, 15, 30][number % 3]
        second = 11 - number % 5, [0, 45][number % 2]
        examples += [
            turn(f"set a {name} alarm for {said(*first)}", alarm(name, *first)),
            turn(f"no, at {said(*second)}", alarm(name, *second), alarm(name, *first)),
            turn("call it jam instead", alarm("jam", *first), alarm(name, *first)),
        ]
    parser = hvparse.train(examples, jobs=1)
    context = alarm("dog", 7, 20)
    assert_means(parser.parse("no, at 8 am", context=context), alarm("dog", 8, 0))
    assert_means(parser.parse("no, at 9:10 am", context=context), alarm("dog", 9, 10))
    assert_means(parser.parse("call it jam instead", context=context), alarm("jam", 7, 20))


def test_a_bare_number_answers_the_question_that_was_asked():
    examples = []
    for number in range(2, 12):
        examples += [
            turn(f"{number} pm", f'book(time="{number + 12}:00")', "request(time)"),
            turn(f"a table at {number} pm", f'book(time="{number + 12}:00")'),
            turn(f"{number}", f"book(people={number})"),
            turn(f"for {number} people", f"book(people={number})", "request(time)"),
            turn(f"{number}:30 pm", f'book(time="{number + 12}:30")', "request(time)"),
        ]
    parser = hvparse.train(examples, jobs=1)
    assert_means(parser.parse("7"), "book(people=7)")
    assert_means(parser.parse("7", context="request(time)"), 'book(time="19:00")')
    assert_means(parser.parse("for 7 people", context="request(time)"), "book(people=7)")


def test_a_follow_up_with_nothing_to_follow_is_doubted(parser):
    assert parser.parse("sounds good").confidence < 0.5
    assert parser.parse("make it 10 instead").confidence < 0.5
    assert parser.parse("i want a table at Lotus").confidence > 0.8


def test_with_no_context_the_prompt_says_what_was_offered(parser):
    result = parser.parse("yes", prompt="Book Lotus for 3 people at 8?")
    assert_means(result, 'book(place="Lotus", people=3, hour=8)')


def test_a_context_about_something_else_does_not_support_a_yes(parser):
    result = parser.parse("yes", context="timer(minutes=14)")
    assert result.confidence < 0.5, result


def test_a_day_of_the_month_does_not_hide_a_carried_number():
    def moved(people, weekday, day):
        meaning = f'book(people={people}, day="2026-03-{day}")'
        context = f'book(people={people}, day="2026-03-30")'
        return Utterance(f"change it to {weekday}", "2026-03-09", context), meaning

    # Friday is the 13th.
    turns = [moved(13, "Friday", 13), moved(2, "Sunday", 15), moved(5, "Tuesday", 10)]
    (aligned,) = hvparse.train(turns, jobs=1).align(turns[:1])
    assert [slot.label for slot in aligned.meaning[0].children if slot.start is None] == ["people"]


def test_a_result_or_its_calls_serve_as_the_context(parser):
    first = parser.parse("set a rice timer for 9 minutes")
    for context in first, hvparse.to_tool_calls(first), hvparse.to_object(first):
        result = parser.parse("make it 10 instead", context=context)
        assert_means(result, 'timer(name="rice", minutes=10)')

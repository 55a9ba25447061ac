"""Typed slots: inferring types, forms and conventions, and never losing a spoken value."""

import datetime
import itertools
import re

import pytest

import hvparse
from hvparse import InputError, Utterance, train
from hvparse.semantic.data.value_types import VALUE_TYPES, Style, ValueType

NOW = "2026-03-11T09:30"  # A Wednesday.


def trained(template, pairs, now=NOW, **options):
    """`pairs` give the words for the template's blank, and the arguments that they mean."""
    examples = [(Utterance(template.format(s), now), f"do({given})") for s, given in pairs.items()]
    return train(examples, jobs=1, **options)


def answer(parser, text, now=NOW):
    return str(parser.parse(text, now=now).meaning)


def values_of(item):
    return {concept for _, concept in item.meaning.walk() if concept.value is not None}


# Each row: what training says and means, and then something new that is said and what it means.
FORMS = [
    ({"two": "n=2", "17": "n=17"}, "a dozen", "n=12"),
    ({"two": "n=2", "17": "n=17"}, "1.5k", "n=1500"),
    ({"20%": "n=0.2", "85%": "n=0.85"}, "five percent", "n=0.05"),
    ({"the first": "n=0", "the 3rd": "n=2"}, "the twelfth", "n=11"),
    ({"tomorrow": 'd="2026-03-12"', "May 2": 'd="2026-05-02"'}, "April 9", 'd="2026-04-09"'),
    ({"tomorrow": 'd="12.03.2026"', "May 2": 'd="02.05.2026"'}, "in 3 weeks", 'd="01.04.2026"'),
    ({"7 pm": 't="19:00"', "6:15 am": 't="06:15"'}, "quarter to six pm", 't="17:45"'),
    ({"19:00": 't="7:00 pm"', "noon": 't="12:00 pm"'}, "15:05", 't="3:05 pm"'),
    (
        {"tomorrow at 7 pm": 'at="2026-03-12T19:00:00"', "in 2 hours": 'at="2026-03-11T11:30:00"'},
        "Friday at noon",
        'at="2026-03-13T12:00:00"',
    ),
    ({"5 minutes": "s=300", "2 hours": "s=7200"}, "an hour and a half", "s=5400"),
    ({"5 minutes": "m=5", "20 minutes": "m=20"}, "2 hours", "m=120"),
    ({"5 minutes": 'p="PT5M"', "90 minutes": 'p="PT1H30M"'}, "75 seconds", 'p="PT1M15S"'),
    ({"$5": "c=500", "$2.50": "c=250"}, "3 dollars and 20 cents", "c=320"),
    (
        {"$5": 'p(sum=5, in="USD")', "7 euros": 'p(sum=7, in="EUR")', "9": 'p(sum=9, in="USD")'},
        "£12.50",
        'p(in="GBP", sum=12.5)',
    ),
    (
        {"May 2": "d(t=2, m=5, j=2026)", "tomorrow": "d(t=12, m=3, j=2026)"},
        "the 9th of January",
        "d(t=9, m=1, j=2027)",
    ),
    ({"$5": 'n=5, c="usd"', "7 euros": 'n=7, c="eur"'}, "300 yen", 'n=300, c="jpy"'),
    ({"7:20 pm": "h=19, m=20", "6 am": "h=6, m=0"}, "4 pm", "h=16, m=0"),
    (
        {"1 hour 5 minutes": "h=1, m=5", "half an hour": "m=30", "2 hours": "h=2"},
        "3 and a half hours",
        "h=3, m=30",
    ),
]


@pytest.mark.parametrize(("seen", "said", "given"), FORMS)
def test_a_slot_learns_its_type_and_written_form(seen, said, given):
    parser = trained("make it {} please", seen)
    result = parser.parse(f"make it {said} please", now=NOW)
    assert str(result.meaning) == f"do({given})"
    for _, concept in result.meaning.walk():
        own = sorted((c.start, c.end) for c in concept.children if c.start is not None)
        assert all(one[1] <= other[0] for one, other in itertools.pairwise(own))
    (aligned,) = parser.align([(Utterance(result.text, NOW), f"do({given})")])
    assert values_of(aligned) == values_of(result)


@pytest.mark.parametrize(
    ("seen", "said", "value"),
    [
        ({"at 7": "19:00", "at 8": "20:00"}, "at 10", "22:00"),
        ({"at 7": "07:00", "at 4": "04:00"}, "at 6", "06:00"),
        ({"7 pm": "19:00", "at 9pm": "21:00", "6:30 pm": "18:30"}, "at 8", "20:00"),
        ({f"3 May {y}": f"{y}-05-03" for y in (1985, 1999, 2020)}, "April 9", "2025-04-09"),
        ({"next Friday": "2026-03-13", "today": "2026-03-11"}, "next Saturday", "2026-03-14"),
        ({"next Friday": "2026-03-20", "today": "2026-03-11"}, "next Saturday", "2026-03-21"),
        ({"03/04/2026": "2026-04-03", "today": "2026-03-11"}, "05/06/2026", "2026-06-05"),
        ({"03/04/2026": "2026-03-04", "today": "2026-03-11"}, "05/06/2026", "2026-05-06"),
        ({"June 3": "2025-06-03", "on Monday": "2026-03-09"}, "April 9", "2025-04-09"),
    ],
)
def test_a_slot_learns_its_conventions(seen, said, value, tmp_path):
    trained("note {}", {s: f'when="{v}"' for s, v in seen.items()}).save(tmp_path / "model.hvp")
    assert answer(hvparse.load(tmp_path / "model.hvp"), f"note {said}") == f'do(when="{value}")'


def test_a_convention_that_no_example_shows_lowers_the_confidence():
    parser = trained("ring at {}", {"7 pm": 't="19:00"', "6 am": 't="06:00"', "noon": 't="12:00"'})
    sure, unsure = (parser.parse(f"ring at {said}", now=NOW) for said in ("5 pm", "5"))
    assert unsure.confidence < 0.75 * sure.confidence


def test_examples_with_no_now_still_give_type_and_form():
    seen = {
        "tomorrow": 'd="2019-07-02"',
        "on Friday": 'd="2021-10-15"',
        "in 5 days": 'd="2020-01-03"',
    }
    parser = trained("leave {}", seen, now=None)
    assert answer(parser, "leave tomorrow") == 'do(d="2026-03-12")'
    before = datetime.date.today()
    (value,) = re.findall('"(.*)"', answer(parser, "leave today", now=None))
    assert before <= datetime.date.fromisoformat(value) <= datetime.date.today()


def test_a_moment_keeps_the_offset_of_now():
    seen = {
        "at 7 pm": 'at="2026-03-11T19:00:00+01:00"',
        "in 1 hour": 'at="2026-03-11T10:30:00+01:00"',
    }
    parser = trained("go {}", seen, now=NOW + "+01:00")
    found = answer(parser, "go in 20 minutes", now="2026-12-31T23:50-08:00")
    assert found == 'do(at="2027-01-01T00:10:00-08:00")'


@pytest.fixture(scope="module")
def hotel():
    stays = {
        "from May 2 to May 6": 'arrive="2026-05-02", leave="2026-05-06"',
        "from tomorrow to Sunday": 'arrive="2026-03-12", leave="2026-03-15"',
        "from the 1st to the 4th of July": 'arrive="2026-07-01", leave="2026-07-04"',
        "from April 20": 'arrive="2026-04-20"',
    }
    rooms = {"a room": 1, "some room": 1, "2 rooms": 2, "three rooms": 3}
    examples = [
        (Utterance(f"book {said} {stay}", NOW), f"book(rooms={count}, {given})")
        for (said, count), (stay, given) in itertools.product(rooms.items(), stays.items())
    ]
    return train(examples, jobs=1)


def test_a_range_gives_each_end_to_its_slot(hotel):
    assert answer(hotel, "book 25 rooms from the 3rd to the 7th of June") == (
        'book(rooms=25, arrive="2026-06-03", leave="2026-06-07")'
    )


def test_a_range_that_one_slot_took_whole_is_shared_out():
    seen = {"from 3 to 5 pm": 'a="15:00", b="17:00"', "between 9 and 11 am": 'a="09:00", b="11:00"'}
    parser = trained("meet {}", seen | {f"{h}pm": f'a="{h + 12}:00"' for h in (2, 3, 4)})
    assert answer(parser, "meet 6-8pm") == 'do(a="18:00", b="20:00")'


def test_an_impossible_value_is_left_out_and_doubted(hotel):
    result = hotel.parse("book a room from 31 February", now=NOW)
    assert (str(result.meaning), result.confidence < 0.5) == ("book(rooms=1)", True)


def test_a_value_that_no_slot_takes_lowers_the_confidence(hotel):
    result = hotel.parse("book 2 rooms from May 2 to May 6 or June 8", now=NOW)
    assert result.confidence < 0.5


def test_a_default_never_overrides_a_number_that_was_said(hotel):
    assert "rooms=1" not in answer(hotel, "book a room from April 20 x 40")


def test_what_was_inferred_is_told(hotel):
    assert hotel.slot_types["book.rooms"] == "number (as said)"
    assert hotel.slot_types["book.leave"].startswith("date (yyyy-MM-dd); direction: future")


def test_the_unit_chooses_the_slot_and_not_the_number():
    seen = {"30 grams": "grams=30", "5 cups": "cups=5", "2 spoons": "spoons=2"}
    verbs = ("add", "pour in", "stir in", "use")
    parser = train(
        [(f"{verb} {s}", f"add({given})") for s, given in seen.items() for verb in verbs]
    )
    said = list(itertools.product([2, 5, 30], ["grams", "cups", "spoons"]))
    found = parser.parse_many([f"add {count} {unit}" for count, unit in said])
    assert [str(r.meaning) for r in found] == [f"add({unit}={count})" for count, unit in said]


def test_a_declared_type_works_out_values_that_examples_give_as_words():
    seen = {said: f'when="{said}"' for said in ("tomorrow", "on Friday", "June 3", "at payday")}
    parser = trained("remind me {}", seen, now=None, catalog={"when": {"$type": "date"}})
    assert answer(parser, "remind me in 2 days") == 'do(when="2026-03-13")'
    assert answer(parser, "remind me at payday") == 'do(when="at payday")'
    gold = [("remind me on May 5", 'do(when="on May 5")')]
    assert hvparse.evaluate(parser, gold)["exact_match"] == 100
    assert values_of(parser.align(gold)[0]) == {("when", "on May 5", 10, 18, ())}
    with pytest.raises(InputError, match="'when' the type 'day'; choose one of number, "):
        trained("remind me {}", seen, catalog={"when": {"$type": "day"}})


def test_folds_and_suspects_also_work_out_a_declared_type():
    days = ["tomorrow", "today", "Friday", "Monday", "June 3", "May 5", "April 9", "July 1"]
    gold = [(Utterance(f"remind me {day}", NOW), f'do(when="{day}")') for day in days]
    catalog = {"when": {"$type": "date"}}
    assert hvparse.cross_validate(gold, 2, catalog=catalog, jobs=1)["exact_match"] == 100
    assert not train(gold, catalog=catalog, jobs=1).suspects(gold)


def test_an_amount_in_another_currency_is_doubted(tmp_path):
    seen = {f"{amount} euros": f"amount={amount}" for amount in (5, 12, 40)}
    trained("pay {}", seen).save(tmp_path / "model.hvp")
    parser = hvparse.load(tmp_path / "model.hvp")
    assert parser.parse("pay €20").confidence > 0.7
    assert parser.parse("pay 20 dollars").confidence < 0.5


def test_text_that_is_copied_gets_no_type():
    parser = trained(
        "note {}", {said: f'when="{said}"' for said in ("tomorrow", "at 5 pm", "12", "6:30")}
    )
    assert (parser.slot_types, answer(parser, "note at 6 pm")) == ({}, 'do(when="at 6 pm")')


@pytest.fixture(scope="module")
def restaurant():
    seen = {
        "for 4 tomorrow at 7 pm": 'people=4, when="2026-03-12T19:00"',
        "for two on Saturday at 8 pm": 'people=2, when="2026-03-14T20:00"',
        "on March 20 at 1pm for 3": 'people=3, when="2026-03-20T13:00"',
        "for 6 on Friday": 'people=6, when="2026-03-13"',
        "for 5 under Imre": 'people=5, name="Imre"',
        "for a crowd": "people=20",
        "for the whole crowd": "people=20",
    }
    return trained("a table {}", seen)


@pytest.mark.parametrize(
    ("said", "given"),
    [
        ("tomorrow for 2 at 9 pm", 'when="2026-03-12T21:00", people=2'),
        ("for 9 on Sunday", 'people=9, when="2026-03-15"'),
        ("for 9 on Sunday at noon", 'people=9, when="2026-03-15T12:00"'),
        ("for 8 pm", 'when="2026-03-11T20:00"'),
        ("for a crowd of 35", "people=35"),
        ("for 2 under Imre tomorrow", 'people=2, name="Imre", when="2026-03-12"'),
    ],
)
def test_a_value_finds_its_slot(restaurant, said, given):
    found = restaurant.parse(f"a table {said}", now=NOW).meaning
    assert found.matches(hvparse.parse_meaning(f"do({given})")), found


def test_a_slot_that_has_a_root_of_its_own_gets_a_new_one():
    seen = {
        "yes for 2": "affirm, inform(people=2)",
        "for 3 on Friday": 'inform(people=3), inform(day="2026-03-13")',
        "for 6": "inform(people=6)",
        "for 4 on May 2": 'inform(people=4), inform(day="2026-05-02")',
    }
    parser = train([(Utterance(text, NOW), given) for text, given in seen.items()])
    found = parser.parse("tomorrow for 5", now=NOW).meaning
    informed = {str(root) for root in found if root.label == "inform"}
    assert informed == {"inform(people=5)", 'inform(day="2026-03-12")'}


def test_a_number_that_a_parse_cut_up_is_taken_whole():
    parser = train(
        [(f"tip {who} {n}", f'tip(who="{who}", n={n})') for who, n in [("Al", 3), ("Bo", 8)]]
    )
    model = parser._model
    stacks = {top.label: stack for stack, top in enumerate(model.inventory.tops)}
    sentences = model.values.preprocessor(["tip Cy two hundred and six"])
    _, starts, ends = sentences.tokens_of(0)
    for spans in (
        [("who", 1, 5), ("n", 5, 6)],
        [("who", 1, 2), ("n", 2, 4), ("who", 4, 5), ("n", 5, 6)],
    ):
        brackets = [
            (stacks[s], a, b, starts[a], ends[b - 1]) for s, a, b in [*spans, ("tip", 0, 6)]
        ]
        meaning, trust, _ = parser._pipeline.text_parser.builder.build(sentences, 0, brackets)
        assert (str(meaning), trust < 1) == ('tip(who="Cy", n=206)', True)


def test_a_type_cannot_be_declared_after_training(restaurant):
    with pytest.raises(InputError, match="'name' the type 'date', which it lacked in training"):
        restaurant.with_catalog({"name": {"$type": "date"}})


def test_a_declared_type_that_no_example_shows_is_pointed_out(caplog):
    trained("see you {}", {"soon": 'when="soon"'}, catalog={"when": {"$type": "date"}})
    assert "'when' is declared as a date, but no example says one" in caplog.text


def test_a_new_type_is_one_entry(monkeypatch, tmp_path):
    """As docs/architecture.md describes it."""
    colours = {"red": (255, 0, 0), "lime": (0, 255, 0), "navy": (0, 0, 128), "teal": (0, 128, 128)}

    def find(text):
        return [(*m.span(), colours[m[0]]) for m in re.finditer(r"\w+", text) if m[0] in colours]

    hexadecimal = Style(lambda rgb: "#" + bytes(rgb).hex(), "#[0-9a-f]{6}")
    monkeypatch.setitem(VALUE_TYPES, "colour", ValueType({"hex": hexadecimal}, find))
    seen = {"red": 'it="#ff0000"', "navy": 'it="#000080"'}
    trained("paint it {}", seen).save(tmp_path / "model.hvp")
    parser = hvparse.load(tmp_path / "model.hvp")
    assert answer(parser, "paint it teal") == 'do(it="#008080")'
    assert parser.slot_types == {"do.it": "colour (hex)"}
    monkeypatch.delitem(VALUE_TYPES, "colour")
    with pytest.raises(InputError, match="the type 'colour', which this hvparse lacks"):
        hvparse.load(tmp_path / "model.hvp")


def test_a_number_of_two_words_is_not_shared_between_two_slots():
    examples = []
    for size in range(2, 10):
        examples += [
            (f"stock {size} {size + 10} shelves", f"stock(aisle={size}, shelves={size + 10})"),
            (f"stock {size + 20} shelves", f"stock(shelves={size + 20})"),
            (f"stock aisle {size}", f"stock(aisle={size})"),
        ]
    parser = hvparse.train(examples, jobs=1)
    assert answer(parser, "stock 3 17 shelves") == "stock(aisle=3, shelves=17)"
    (root,) = parser.parse("stock forty five shelves").meaning
    assert [slot.value for slot in root.children] == [45]

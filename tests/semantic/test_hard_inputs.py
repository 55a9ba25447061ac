"""Kinds of input that break other parsers, each on a small model."""

import itertools
import multiprocessing
import unicodedata
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest
from corpora import lamps

from hvparse import InputError, train
from hvparse.semantic.data.settings import MAX_WORDS


@pytest.fixture(scope="module")
def lamp():
    return train(lamps())


def meaning(parser, text, **options):
    return str(parser.parse(text, **options).meaning)


def slot_model(template, values, **options):
    return train([(template.format(v), f'do(slot="{v}")') for v in values], **options)


def slot(parser, text):
    (concept,) = parser.parse(text).meaning[0].children
    return concept.value, concept.start, concept.end


@pytest.mark.parametrize(
    "text", ["who painted this ceiling", "zxq vlorp", "who wrote the symphony"]
)
def test_unrelated_text_is_refused(lamp, text):
    result = lamp.parse(text)
    assert (result.meaning, result.confidence) == ((), 0)


def test_new_words_inside_a_value_are_normal():
    parser = slot_model("play {}", ["Blue Hour", "Salt", "Old Maps of Rain", "Tin"] * 2 + ["Fog"])
    assert slot(parser, "play Quiet Harbour Lights")[0] == "Quiet Harbour Lights"


def test_an_ambiguous_text_gets_both_meanings():
    parser = train([("play Halo", f'{kind}(name="Halo")') for kind in ("song", "game")] * 4)
    result = parser.parse("play Halo", nbest=2)
    (other,) = result.alternatives
    assert {result.meaning[0].label, other.meaning[0].label} == {"song", "game"}
    assert [result.confidence, other.confidence] == pytest.approx([0.5, 0.5], abs=0.1)
    assert meaning(parser, "play Halo", min_confidence=0.7) == ""
    assert meaning(parser, "play Halo", roots=["game"]) == 'game(name="Halo")'
    assert parser.parse("play Halo", roots="song").confidence > 0.9
    with pytest.raises(InputError, match="'film' is not a root; choose from game, song"):
        parser.parse("play Halo", roots=["film"])
    with pytest.raises(InputError, match="not a root"):  # Before any text is read.
        parser.parse_stream([], roots=["film"], jobs=2)


def test_attributes_stay_with_their_item():
    items = [
        (f"{said} {kind} {drink}", f'item(count={count}, kind="{kind}", drink="{drink}")')
        for said, count, kind, drink in [
            ("one", 1, "oat", "tea"),
            ("three", 3, "black", "lattes"),
            ("two", 2, "iced", "mochas"),
            ("four", 4, "oat", "mochas"),
        ]
    ]
    pairs = itertools.permutations(items, 2)
    parser = train([(f"{a[0]} and {b[0]}", f"order({a[1]}, {b[1]})") for a, b in pairs])
    assert meaning(parser, "two oat lattes and one black tea") == (
        'order(item(count=2, kind="oat", drink="lattes"), item(count=1, kind="black", drink="tea"))'
    )


def test_a_sentence_can_hold_two_commands():
    parser = train(
        [
            (f"{v} the {t}", f'{v}(what="{t}")')
            for v in ("stop", "lock")
            for t in ("fan", "shed", "pump")
        ]
        + [
            ("lock the shed and stop the pump", 'lock(what="shed"), stop(what="pump")'),
            ("stop the pump then lock the gate", 'stop(what="pump"), lock(what="gate")'),
        ]
    )
    assert (
        meaning(parser, "stop the fan and lock the shed") == 'stop(what="fan"), lock(what="shed")'
    )


def test_numbers_take_roles():
    numbers = {"two": 2, "four": 4, "six": 6}.items()
    parser = train(
        (f"{a} rooms for {b} nights", f"book(rooms={rooms}, nights={nights})")
        for (a, rooms), (b, nights) in itertools.permutations(numbers, 2)
    )
    assert meaning(parser, "three rooms for five nights") == "book(rooms=3, nights=5)"


def test_neighbours_of_one_type_stay_apart():
    foods = ["leeks", "carrots", "rice", "brown bread", "milk"]
    lists = [*itertools.combinations(foods, 1), *itertools.combinations(foods[::-1], 2)]
    parser = train(
        (f"add {' '.join(items)}", "add(" + ", ".join(f'item="{i}"' for i in items) + ")")
        for items in lists
    )
    assert (
        meaning(parser, "add leeks carrots rice")
        == 'add(item="leeks", item="carrots", item="rice")'
    )


@pytest.mark.parametrize("value", ["4 Elm Row, Leith", "2 Quay (rear)", 'the "Ark"', "f(x)"])
def test_a_value_keeps_its_punctuation(value):
    parser = slot_model("ship to {}", ["9 Oak Lane, Bath", "1 Mill Road, Ayr", "Dock Seven, Hull"])
    assert slot(parser, f"ship to {value}.") == (value, 8, 8 + len(value))


def test_synonyms_do_not_leak_between_types():
    catalog = {"size": {"medium": ["M"], "large": ["L"]}, "unit": {"metre": ["m"], "foot": ["ft"]}}
    parser = train(
        [
            ("size L", 'pick(size="large")'),
            ("size medium", 'pick(size="medium")'),
            ("3 ft of rope", 'cut(length=3, unit="foot")'),
            ("2 metre of rope", 'cut(length=2, unit="metre")'),
        ],
        catalog=catalog,
    )
    assert meaning(parser, "size M") == 'pick(size="medium")'
    assert meaning(parser, "5 m of rope") == 'cut(length=5, unit="metre")'


def test_a_listed_value_needs_no_training():
    cities = ["Oslo", "Bern", "Riga"]
    parser = train(
        [(f"weather in {city}", f'weather(city="{city}")') for city in cities]
        + [
            (f"weather in {month}", f'weather(month="{month}")')
            for month in ("May", "June", "July")
        ],
        catalog={"city": [*cities, "Tromsø"]},
    )
    assert meaning(parser, "weather in Tromsø") == 'weather(city="Tromsø")'


def test_a_value_can_end_inside_a_token():
    assert slot(slot_model("dim {}'s lamp", ["Ada", "Bo", "Cy"]), "dim Noor's lamp") == (
        "Noor",
        4,
        8,
    )
    hours = train([(f"at {hour}pm", f"wake(hour={hour})") for hour in (1, 5, 7)])
    assert slot(hours, "at 3pm") == (3, 3, 4)


@pytest.mark.parametrize(
    ("template", "values", "text", "expected"),
    [
        ("{} का मौसम", ["मुंबई", "पटना", "जयपुर"], "दिल्ली का मौसम", ("दिल्ली", 0, 6)),
        ("明天去{}", ["北京", "南京", "广州"], "明天去上海", ("上海", 3, 5)),
        ("İpek flies to {}", ["Bern", "Riga", "Lima"], "🎉 İpek flies to Oslo", ("Oslo", 16, 20)),
    ],
)
def test_offsets_are_exact_in_any_script(template, values, text, expected):
    assert slot(slot_model(template, values), text) == expected


@pytest.mark.parametrize("known", [["café"], []])
def test_accent_forms_are_one_value(known):
    parser = slot_model("find a {} now", ["bar", "pub", "inn", *known])
    assert slot(parser, "find a café now") == ("café", 7, 11)
    assert slot(parser, unicodedata.normalize("NFD", "find a café now")) == ("café", 7, 12)


def test_case_and_punctuation_change_nothing(lamp):
    loud, plain = lamp.parse_many(["Open, the blinds!", "open the blinds"])
    assert (str(loud.meaning), loud.confidence) == ("open", plain.confidence)


def test_blank_input_keeps_its_place(lamp):
    results = lamp.parse_many(["open the blinds", "", " ?", "open the blinds"])
    assert [str(result.meaning) for result in results] == ["open", "", "", "open"]


@pytest.mark.parametrize("method", ["crf", "hvs"])
def test_the_length_limit_does_not_stop_a_batch(method, caplog):
    parser = train([("open " * length, "open") for length in (1, 2, 5, 20, 40)], method=method)
    lengths = [MAX_WORDS - 1, MAX_WORDS, 100 * MAX_WORDS, 2]
    results = parser.parse_many("open " * length for length in lengths)
    assert [str(result.meaning) for result in results] == ["open", "open", "", "open"]
    assert "split it" in caplog.text


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("how", ["threads", *multiprocessing.get_all_start_methods()[:2]])
def test_parsing_in_parallel_is_as_in_series(lamp, how):
    texts = [text for text, _ in lamps()] * 4
    expected = lamp.parse_many(texts, jobs=1)
    context = how != "threads" and multiprocessing.get_context(how)
    with ProcessPoolExecutor(2, context) if context else ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lamp.parse, texts, chunksize=20)) == expected

"""Open slots, marks and case, listed entries, and spelling variants."""

import pytest
from corpora import ROOMS, lamps, spans

import hvparse
from hvparse import train
from hvparse.formats.model_file import read_model

SECRETS = ["qwzTxa", "PlmOkn", "vbnHjk", "zzTopq", "lkjDsa", "48213977"]


def meaning(parser, text):
    return str(parser.parse(text).meaning)


@pytest.fixture(scope="module")
def shell():
    files = [f"{name}.{kind}" for name in ("plan", "draft", "budget") for kind in ("md", "csv")]
    examples = [(f"{verb} {f}", f'remove(file="{f}")') for f in files for verb in ("wipe", "bin")]
    examples += [(f"my pin is {secret}", f'pin(it="{secret}")') for secret in SECRETS]
    return train(examples + examples[:12] * 3, jobs=1)


@pytest.mark.parametrize(
    "file",
    ["old/plan.md", "plan.md.bak", "plans.md", "Plan.MD", "/srv/a-b/plan.md", "../plan_2.csv"],
)
def test_a_path_is_taken_whole_and_as_typed(shell, file):
    result = shell.parse(f"wipe {file}.")
    assert (str(result.meaning), spans(result)["file"]) == (f'remove(file="{file}")', file)


@pytest.mark.parametrize("secret", ["QWZtXA", "plmokn", "x9!vbnHjk#2"])
def test_an_open_value_is_not_rewritten_as_another(shell, secret):
    assert meaning(shell, f"my pin is {secret}") == f'pin(it="{secret}")'


def test_a_model_does_not_store_open_values_seen_once(shell, tmp_path):
    shell.save(tmp_path / "model.hvp")
    stored = read_model(tmp_path / "model.hvp", {"parser": lambda stored: stored})
    parts = [str(stored.fields).encode(), *(array.tobytes() for array in stored.arrays.values())]
    content = b"".join(parts).lower()
    assert b"budget" in content
    assert [secret for secret in SECRETS if secret.lower().encode() in content] == []


def test_a_slot_whose_values_recur_gives_their_spelling():
    assert meaning(train(lamps()), "turn on the KITCHEN lamp") == 'on(room="kitchen")'


@pytest.mark.parametrize("catalog", [None, {"unit": ["kB", "kb", "mV", "MV"]}])
def test_case_that_tells_values_apart_is_kept(catalog):
    units = ["kB", "kb", "mV", "MV"]
    examples = [(f"{verb} {u}", f'show(unit="{u}")') for u in units for verb in ("use", "in", "as")]
    parser = train(examples * 2, catalog=catalog)
    assert [meaning(parser, f"use {u}") for u in units] == [f'show(unit="{u}")' for u in units]


def test_marks_and_case_that_tell_meanings_apart_are_seen(tmp_path):
    examples = [(f"{room} door locked", f'lock(room="{room}")') for room in ROOMS]
    examples += [(f"{room} door locked?", f'ask(room="{room}")') for room in ROOMS]
    examples += [(";-)", "wink"), (":(", "frown"), ("call IT", "helpdesk"), ("call it", "toss")] * 3
    train(examples).save(tmp_path / "model.hvp")
    parser = hvparse.load(tmp_path / "model.hvp")
    expected = {
        "porch door locked??": 'ask(room="porch")',
        ";-)": "wink",
        "porch door locked.": 'lock(room="porch")',
        ":(": "frown",
        "call IT": "helpdesk",
        "call it": "toss",
    }
    assert [str(r.meaning) for r in parser.parse_many(expected)] == list(expected.values())


def test_a_mark_that_tells_nothing_apart_is_not_seen():
    parser = train(lamps() + [(text + "?", given) for text, given in lamps()[:9]])
    plain, asked = parser.parse_many(["turn off the hall lamp", "turn off the hall lamp?"])
    assert plain.confidence == asked.confidence


def test_an_entry_is_found_inside_a_compound():
    rooms = ["küchen", "flur", "keller", "garten"]
    examples = [(f"{room}licht an", f'an(raum="{room}")') for room in rooms[:3]]
    examples += [(f"{room}lampe aus", f'aus(raum="{room}")') for room in rooms[:3]]
    parser = train(examples * 2, catalog={"raum": rooms}, language="de")
    first, second = parser.parse_many(["Gartenlicht an", "flurleuchte aus"])
    assert (str(first.meaning), spans(first)["raum"]) == ('an(raum="garten")', "Garten")
    assert str(second.meaning) == 'aus(raum="flur")'


def test_an_entry_wins_over_a_shorter_one_and_without_its_marks():
    things = ["fan", "pump", "oven", "wi-fi"]
    examples = [(f"start the {thing}", f'start(thing="{thing}")') for thing in things]
    examples += [
        (f"start the {room} {t}", f'start(room="{room}", thing="{t}")')
        for room in ROOMS
        for t in things
    ]
    parser = train(
        examples, catalog={"room": ROOMS, "thing": [*things, "attic fan timer", "E.ON box"]}
    )
    assert [
        meaning(parser, f"start the {said}") for said in ("attic fan timer", "wifi", "eon box")
    ] == [f'start(thing="{thing}")' for thing in ("attic fan timer", "wi-fi", "E.ON box")]
    # A batch is scored a few sentences at a time, and each few must get their own penalties.
    texts = [f"start the {said}" for said in ("attic fan timer", "pump", "eon box")] * 12
    assert parser.parse_many(texts, jobs=1) == list(map(parser.parse, texts))


@pytest.mark.parametrize(
    ("variant", "usual"),
    [
        ("isigi ac", "ışığı aç"),
        ("IŞIĞI KAPAT", "ışığı kapat"),
        ("tuer zu", "tür zu"),
        ("👋🏾", "👋"),
        ("ışığı aç canakkale", "ışığı aç Çanakkale"),
    ],
)
def test_a_spelling_variant_is_the_word_itself(variant, usual):
    examples = [("ışığı aç", "on"), ("ışığı kapat", "off"), ("tür zu", "shut"), ("👋", "greet")]
    examples += [(f"ışığı aç {city}", f'on(city="{city}")') for city in ("Bursa", "Van")]
    parser = train(examples * 2, catalog={"city": ["Bursa", "Van", "Çanakkale"]})
    found, wanted = parser.parse_many([variant, usual])
    assert wanted.meaning
    assert (str(found.meaning), found.confidence) == (str(wanted.meaning), wanted.confidence)


def test_one_bare_slot_in_training_does_not_lose_a_name():
    names = ["Ines", "Kofi", "Lars", "Mei", "Omar", "Pia"]
    examples = [(f"lunch with {name}", f'lunch(who="{name}")') for name in names]
    parser = train([*examples, ("a meal with Prof. Oak", "lunch(who)")])
    assert meaning(parser, "a meal with Prof. Elm") == 'lunch(who="Prof. Elm")'


def test_a_new_entry_outweighs_the_words_in_it():
    things = ["fan", "pump", "oven", "egg timer"]
    examples = [(f"turn on the {thing}", f'start(thing="{thing}")') for thing in things] * 3
    parser = train(lamps() + examples, catalog={"room": ROOMS, "thing": [*things, "lava lamp"]})
    assert meaning(parser, "turn on the lava lamp") == 'start(thing="lava lamp")'

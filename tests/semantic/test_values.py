import pytest
from corpora import lamps, spans

from hvparse import NULL, InputError, train


def meaning(parser, text):
    return str(parser.parse(text).meaning)


def ratings(values, **options):
    return train([(f"rate it {said} stars", f"rate(stars={v})") for said, v in values], **options)


@pytest.mark.parametrize(
    ("values", "said", "expected"),
    [
        ([("two", "2"), ("3", "3"), ("four", "4")], "six", "6"),
        ([("2", "2"), ("3", "3"), ("4", "4")], "twenty-one", "21"),
        ([("2", "2"), ("3", "3"), ("4", "4")], "6.0", "6"),
        ([("2", "2"), ("3", "3"), ("4", "4")], "-2.5", "-2.5"),
        ([("2", "2.0"), ("3.5", "3.5"), ("4", "4.0")], "six", "6.0"),
        ([("two", '"two"'), ("3", '"3"'), ("four", '"four"')], "six", '"six"'),
        ([("two", '"2"'), ("3", '"3"'), ("four", '"4"')], "six", '"6"'),
        ([("2", '"2"'), ("3", '"3"'), ("4", '"4"')], "010", '"010"'),
        ([("two", '"2"'), ("3", '"3"'), ("4", '"4"')], "010", '"010"'),
        ([("2", "2"), ("3", "3"), ("4", "4")], "minus five", "-5"),
        ([("2", "2"), ("3", "3"), ("4", "4")], "two point five", "2.5"),
        ([("2", "2"), ("3", "3"), ("4", "4")], "2.5 million", "2500000"),
        ([("minus 2", "2"), ("minus 3", "3"), ("minus 4", "4")], "minus nine", "9"),
        ([("minus 2", "-2"), ("3", "3"), ("4", "4")], "minus nine", "-9"),
        ([("2", "2"), ("3", "3"), ("4", "4"), ("max", '"max"')], "7 whole", "7"),
    ],
)
def test_a_slot_keeps_its_form_and_type(values, said, expected):
    assert meaning(ratings(values), f"rate it {said} stars") == f"rate(stars={expected})"


def test_number_words_follow_the_language():
    parser = ratings([("dva", "2"), ("tři", "3"), ("čtyři", "4")], language="cs")
    assert meaning(parser, "rate it šest stars") == "rate(stars=6)"


def test_a_numeric_slot_never_holds_text():
    parser = ratings([("2", "2"), ("3", "3"), ("4", "4")])
    assert meaning(parser, "rate it many stars") == "rate"


def test_how_values_are_written_is_kept_for_each_stack_apart():
    areas = ["Karlín", "Letná", "Vršovice"]
    parser = train(
        [(f"it is in {area}", f'inform(area="{area}")') for area in areas]
        + [(text, "request(area)") for text in ("tell me which district", "which district")]
        + [(f"table for {n}", f"book(n={n})") for n in "234"]
        + [(f"bus line {n}", f'bus(n="{n}")') for n in "234"]
    )
    assert meaning(parser, "it is in Karlín") == 'inform(area="Karlín")'
    asked = parser.parse("which district")
    assert (str(asked.meaning), "area" in spans(asked)) == ("request(area)", True)
    assert [meaning(parser, t) for t in ("table for 7", "bus line 7")] == [
        "book(n=7)",
        'bus(n="7")',
    ]


def test_one_slot_can_be_copied_evoked_and_unspoken():
    examples = []
    for room in ("hall", "attic", "study"):
        for before, after, level in [
            *(("light", f" at {n}", n) for n in (20, 35, 50, 100)),
            ("light", " dimly", 10),
            ("light", "", 100),
            ("please light", "", 100),
        ]:
            examples.append((f"{before} the {room}{after}", f'set(room="{room}", level={level})'))
        examples.append((f"please light the {room} at 5", f'set(room="{room}", level=5)'))
    parser = train(examples)
    for text, level, words in [(" at 70", 70, "70"), (" dimly", 10, "dimly"), ("", 100, None)]:
        result = parser.parse(f"light the hall{text}")
        assert str(result.meaning) == f'set(room="hall", level={level})'
        assert spans(result).get("level") == words


def test_true_false_and_null_are_values():
    said = {"enable": "true", "disable": "false", "reset": "null"}
    parser = train(
        [
            (f"{verb} {what}", f"wifi(on={v})")
            for verb, v in said.items()
            for what in ("wifi", "the wifi")
        ]
    )
    values = [parser.parse(f"{verb} wifi").meaning[0].children[0].value for verb in said]
    assert values == [True, False, NULL]


def test_values_that_compete_for_one_word_still_align(caplog):
    parser = train(
        [("square of side 2", "box(width=2, height=2)"), ("box 3 by 4", "box(width=3, height=4)")]
    )
    assert not parser.unaligned
    assert "in 1 of 2 examples values compete" in caplog.text


def test_a_catalog_serves_slots_with_other_labels():
    catalog = {"PLACE": {"Oslo": ["Christiania"], "Bern": [], "Riga": [], "Kyiv": ["Kiev"]}}
    pairs = [("Oslo", "Bern"), ("Bern", "Riga"), ("Riga", "Oslo")]
    parser = train(
        [(f"from {a} to {b}", f'go(start="{a}", end="{b}")') for a, b in pairs], catalog=catalog
    )
    assert meaning(parser, "from christiania to kiev") == 'go(start="Oslo", end="Kyiv")'


def test_a_catalog_label_that_can_do_nothing_is_pointed_out(caplog):
    train(lamps(), catalog={"room": ["den"], "PLACE": ["hall"], "rooms": ["shed"]})
    assert caplog.messages == ["no example has a concept or an entry for the catalog's rooms"]


def test_a_catalog_can_be_added_after_training():
    parser = train(lamps())
    extended = parser.with_catalog({"room": {"Back Porch": ["the stoop"], "den": ["study"]}})
    assert meaning(extended, "turn on the back porch lamp") == 'on(room="Back Porch")'
    assert meaning(extended, "turn on the study lamp") == 'on(room="den")'
    assert meaning(parser, "turn on the study lamp") == 'on(room="study")'
    with pytest.raises(InputError, match="'Room' is new to this model"):
        parser.with_catalog({"Room": ["den"]})


def test_two_spans_that_give_one_value_are_one_reading():
    catalog = {"size": {"L": ["large", "large size"], "S": ["small", "small size"]}}
    said = [("large", "L"), ("small", "S")] * 2
    parser = train(
        [(f"a {word} size cup", f'cup(size="{v}")') for word, v in said], catalog=catalog
    )
    result = parser.parse("a large size cup", nbest=5)
    assert (str(result.meaning), result.confidence > 0.9) == ('cup(size="L")', True)
    assert str(result.meaning) not in [str(reading.meaning) for reading in result.alternatives]
    assert parser.parse("a large size cup").confidence == pytest.approx(result.confidence)


@pytest.mark.parametrize(
    ("seen", "said", "value"),
    [
        (["/etc/hosts", ".profile", "*.txt"], "/tmp/notes.", "/tmp/notes"),
        (["/etc/hosts", ".profile", "*.txt"], "../x.py", "../x.py"),
        (["/etc/hosts", ".profile", "*.txt"], "/etc/hosts", "/etc/hosts"),
        (["--force", "-v", "--all"], "--quiet", "--quiet"),
        (["Elm St.", "Oak Lane", "The Mews"], "Mill Road.", "Mill Road"),
        (["Elm St.", "Oak Lane", "The Mews"], "Elm St.", "Elm St."),
        (["4 p.m.", "noon", "dawn"], "5 a.m.", "5 a.m."),
    ],
)
def test_marks_at_the_edge_of_a_value_follow_training(seen, said, value):
    parser = train([(f"use {text}", f'use(it="{text}")') for text in seen])
    result = parser.parse(f"use {said}")
    assert (str(result.meaning), spans(result)["it"]) == (f'use(it="{value}")', value)
    assert spans(parser.align([(result.text, str(result.meaning))])[0]) == spans(result)


def test_a_short_command_can_imply_several_values():
    parser = train(
        [("mute", "set(volume=0, muted=true)")]
        + [(f"volume {n}", f"set(volume={n})") for n in (2, 5)]
    )
    assert not parser.unaligned
    assert [meaning(parser, t) for t in ("mute", "volume 7")] == [
        "set(volume=0, muted=true)",
        "set(volume=7)",
    ]


def test_an_unspoken_value_keeps_its_place_among_siblings():
    examples = [(f"order {item}", f'order(n=1, item="{item}")') for item in ("tea", "pie")]
    assert meaning(train(examples, ordered=True), "order jam") == 'order(n=1, item="jam")'


def test_siblings_out_of_their_spoken_order_are_reported():
    examples = [
        ("fly to Bern", 'fly(to="Bern")'),
        ("to Oslo from Riga", 'fly(from="Riga", to="Oslo")'),
    ]
    (unaligned,) = train(examples, ordered=True).unaligned
    assert "another order" in unaligned.reason


def test_values_that_can_only_be_memorised_are_pointed_out(caplog):
    train([(f"wake me in {hours} hours", f"wake(at={61 * hours})") for hours in range(5, 20)])
    assert "most values of 'at', such as 305, are not in their texts" in caplog.text


@pytest.mark.parametrize(
    ("said", "value"),
    [
        ("kitchn", "kitchen"),
        ("cellars", "cellar"),
        ("livnig room", "living room"),
        ("hull", "hull"),
    ],
)
def test_a_slip_gives_the_value_that_a_closed_slot_has(said, value):
    assert meaning(train(lamps()), f"turn on the {said} lamp") == f'on(room="{value}")'


@pytest.mark.parametrize(
    ("known", "said"),
    [("seven", "seventy"), ("Gambia", "Zambia"), ("Iceland", "Ireland"), ("India", "Indiana")],
)
def test_a_word_of_its_own_is_no_slip(known, said):
    parser = train([(f"pick {v}", f'pick(it="{v}")') for v in (known, "red", "blue", "green")] * 6)
    assert meaning(parser, f"pick {said}") == f'pick(it="{said}")'


def test_a_corrected_or_unreadable_value_lowers_confidence():
    assert 0.5 < train(lamps()).parse("turn on the kitchn lamp").confidence <= 0.8
    result = ratings([("2", "2"), ("3", "3"), ("4", "4")]).parse("rate it many stars")
    assert result.confidence < 0.5


def test_an_open_slot_that_is_inflected_keeps_its_new_words():
    pairs = {
        "apples": "apple",
        "beans": "bean",
        "chips": "chip",
        "salad": "salad",
        "butter": "butter",
    }
    parser = train([(f"buy some {said}", f'buy(item="{item}")') for said, item in pairs.items()])
    for said, item in {
        "salt": "salt",
        "chili": "chili",
        "beads": "bead",
        "salads": "salad",
    }.items():
        assert meaning(parser, f"buy some {said}") == f'buy(item="{item}")'


def test_a_later_catalog_corrects_only_towards_itself():
    parser = train([(f"call {n}", f'call(who="{n}")') for n in ("Peter", "Sofia", "Olek")])
    parser = parser.with_catalog({"who": ["Zedekiah"]})
    assert [meaning(parser, f"call {n}") for n in ("Peters", "Zedkiah")] == [
        'call(who="Peters")',
        'call(who="Zedekiah")',
    ]


def test_a_slot_that_keeps_near_values_apart_corrects_nothing():
    things = ["ticket", "tickets", "voucher"] * 8
    parser = train([(f"show my {thing}", f'show(what="{thing}")') for thing in things])
    assert meaning(parser, "show my vouchers") == 'show(what="vouchers")'


def test_an_open_slot_corrects_nothing():
    names = ["Maria", "Justin", "Olek", "Sana", "Ipek"]
    parser = train([(f"call {name}", f'call(who="{name}")') for name in names])
    assert meaning(parser, "call Marie") == 'call(who="Marie")'


def test_a_mistyped_catalog_entry_is_found():
    cities = ["Oslo", "Bern", "Riga"]
    examples = [(f"weather in {city}", f'weather(city="{city}")') for city in cities]
    parser = train(examples, catalog={"city": [*cities, "Tromsø"]})
    assert meaning(parser, "weather in tromso") == 'weather(city="Tromsø")'


@pytest.mark.parametrize(
    ("template", "pairs", "said", "value"),
    [
        (
            "bydlím v {}",
            {"Berouně": "Beroun", "Kolíně": "Kolín", "Zlíně": "Zlín"},
            "Děčíně",
            "Děčín",
        ),
        (
            "bydlím v {}",
            {"Berouně": "Beroun", "Kolíně": "Kolín", "Zlínu": "Zlín"},
            "Kolínu",
            "Kolín",
        ),
        ("je v {}", {"Dlouhé 4": "Dlouhá 4", "Krátké 12": "Krátká 12"}, "Dlouhé 12", "Dlouhá 12"),
        ("الطقس {}", {"بدمشق": "دمشق", "بتونس": "تونس", "بمسقط": "مسقط"}, "بعمان", "عمان"),
    ],
)
def test_inflection_is_learnt_for_a_slot(template, pairs, said, value):
    parser = train([(template.format(s), f'at(place="{v}")') for s, v in pairs.items()])
    assert meaning(parser, template.format(said)) == f'at(place="{value}")'


def test_aliases_are_learnt_for_each_slot_apart():
    said = [
        ("size", "M", "medium"),
        ("size", "L", "large"),
        ("unit", "m", "metre"),
        ("unit", "l", "litre"),
    ]
    parser = train(
        (f"{verb} {slot} {word}", f'set({slot}="{value}")')
        for slot, word, value in said
        for verb in ("use", "pick", "make it")
    )
    assert [meaning(parser, text) for text in ("size m", "unit M")] == [
        'set(size="medium")',
        'set(unit="metre")',
    ]


@pytest.mark.parametrize(
    ("seen", "said", "value"),
    [
        ({"at 7:30": '"07:30"', "at 9:15": '"09:15"', "at 11:45": '"11:45"'}, "at 6:05", '"06:05"'),
        ({"from 2 to 5": '"2-5 kg"', "from 10 to 40": '"10-40 kg"'}, "from six to 9", '"6-9 kg"'),
        ({"down 5": "-5", "down 20": "-20", "up 5": "5", "up 30": "30"}, "down 30", "-30"),
        ({"down 5": "-5", "down 20": "-20", "up 5": "5", "up 30": "30"}, "up 20", "20"),
        ({"at 7:00": '"07:00"', "at 9:00": '"09:00"', "at 8:30": '"08:30"'}, "at 10:05", '"10:05"'),
        ({"at 7": '"07:00"', "at nine": '"09:00"'}, "at 11", '"11:00"'),
        (
            {"3.50 dollars": '"3.50 USD"', "7.00 dollars": '"7.00 USD"'},
            "3.05 dollars",
            '"3.05 USD"',
        ),
        *(
            (
                {"3 dollars": '"3 USD"', "ten dollars": '"10 USD"'},
                f"{said} dollars",
                f'"{number} USD"',
            )
            for said, number in [("1,000", 1000), ("-5", -5), ("2.5", 2.5)]
        ),
        ({"2025 2 21": '"2025-02-21"', "2024 11 3": '"2024-11-03"'}, "2025 3 14", '"2025-03-14"'),
    ],
)
def test_a_frame_around_numbers_is_filled_with_new_ones(seen, said, value):
    parser = train([(f"set it {text}", f"set(to={v})") for text, v in seen.items()] * 2)
    result = parser.parse(f"set it {said}")
    assert str(result.meaning) == f"set(to={value})"
    if not said.startswith("-"):  # A sign would be taken for part of another frame.
        assert spans(parser.align([(result.text, str(result.meaning))])[0]) == spans(result)


def test_an_unseen_entry_goes_to_the_slot_that_lists_it():
    toppings = ["ham", "egg", "kale", "tuna", "leek", "corn"]
    styles = ["thin", "deep"]
    examples = [(f"a {word} pie", f'pie(topping="{word}")') for word in toppings] * 4
    examples += [(f"a {word} pie", f'pie(style="{word}")') for word in styles]
    parser = train(examples, catalog={"topping": toppings, "style": [*styles, "rustic"]})
    assert meaning(parser, "a rustic pie") == 'pie(style="rustic")'


def test_a_slot_that_never_repeats_gives_a_value_once():
    result = train(lamps()).parse("switch on the hall lamp in the hall")
    assert str(result.meaning) == 'on(room="hall")'


def test_a_slot_that_is_sometimes_absent_has_no_default():
    things = ["fan", "pump", "lamp", "oven", "kettle", "heater"]
    examples = [
        (f"{verb} the {t}", f'ask(what="{t}", state="on")')
        for t in things
        for verb in ("check", "test", "try")
    ]
    parser = train([*examples, ("where is the cat", 'ask(what="cat")')])
    assert meaning(parser, "where is the cat") == 'ask(what="cat")'

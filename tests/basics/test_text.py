import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from unicode_rbnf import RbnfEngine

from hvparse import InputError
from hvparse.text.catalog import Catalog
from hvparse.text.numbers import Numbers
from hvparse.text.tokens import tokenize, words_of


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Noor's lamp, at 3PM!", "noor s lamp at 3 pm"),
        ("Noor’s", "noor s"),
        ("-5 to 7:30, 1,000.5 or 3-4", "-5 to 7:30 1,000.5 or 3 4"),
        ('$.99 "-5" to:-5 A-1 到-8 no...5', "$ .99 -5 to -5 a 1 到 -8 no 5"),
        ("$5 or 50%", "$ 5 or 50 %"),
        ("दिल्ली का", "दिल्ली का"),
        ("去Oslo吧", "去 oslo 吧"),
        ("ไปที่", "ไ ป ที่"),
        ("İPEK Straße ﬁn", "ipek strasse fin"),
        ("soft\u00adware\u00a0x\u200by", "software x y"),
        ("👩‍🚀!", "👩🚀"),
    ],
)
def test_words(text, words):
    assert tokenize(text).words == words_of(text) == words.split()


@given(st.text())
def test_offsets_cover_every_letter_and_digit_once(text):
    words, starts, ends = tokenize(text)
    covered = [at for start, end in zip(starts, ends, strict=True) for at in range(start, end)]
    assert covered == sorted(set(covered))
    assert {at for at, char in enumerate(text) if char.isalnum()} <= set(covered)
    assert all(words) and len(words) == len(starts)


@pytest.mark.parametrize(
    ("language", "text", "number"),
    [
        ("en", "two thousand and five", 2005),
        ("en-GB", "one hundred and one", 101),
        ("en", "fifteen hundred", 1500),
        ("en", "hundred", 100),
        ("en", "3 million", 3_000_000),
        ("en", "1,250.5", 1250.5),
        ("de", "1.250,5", 1250.5),
        ("de", "1,250", 1.25),
        ("hi", "४२", 42),
        ("en", ".99", 0.99),
        ("en", "-.5", -0.5),
        ("en", "–5", -5),
        ("en", "－5", -5),
        ("en", "-$7", -7),
        ("en", "minus five", -5),
        ("en", "minus 5", -5),
        ("en", "two point zero five", 2.05),
        ("en", "two point twenty-five", 2.25),
        ("en", "2.5 million", 2_500_000),
        ("en", "one point one billion", 1_100_000_000),
        ("fr", "2\u202f500", 2500),
        ("cs", "sto dvacet tisíc", 120_000),
        ("zh", "三千五", 3500),
        ("zh", "一千零五", 1005),
        ("zu", "12", 12),
        ("en", "2 500", None),
        ("en", "minus", None),
        ("en", "five five", None),
        ("en", "1 2", None),
        ("en", "7:30", None),
        ("en", "thousand thousand", None),
        ("en", "9" * 5000, None),
    ],
)
def test_numbers(language, text, number):
    assert Numbers.of_language(language).read(words_of(text)) == number


@pytest.mark.parametrize("language", ["en", "de", "cs", "es", "fr", "zh", "ja", "hi", "tr"])
def test_spelt_numbers_are_read_back(language):
    numbers = Numbers.of_language(language)
    engine = RbnfEngine.for_language(language)
    for number in [0, 7, 21, 99, 100, 345, 1000, 1234, 2500, 42_137, 1005, 120_000, 3_400_007]:
        assert numbers.read(words_of(engine.format_number(number).text)) == number


def test_a_language_must_be_known_but_needs_no_number_words():
    with pytest.raises(InputError, match="no language 'klingon'"):
        Numbers.of_language("klingon")
    assert Numbers.of_language("ur").read(["1,500"]) == 1500


def test_catalog_shapes():
    catalog = Catalog({"n": [1, "two"], "city": {"Oslo": "Christiania", "Bern": []}})
    assert catalog.entries == {
        "n": {"1": [], "two": []},
        "city": {"Oslo": ["Christiania"], "Bern": []},
    }


@pytest.mark.parametrize(
    "entries",
    [["Oslo"], {"city": "Oslo"}, {"city": [["Oslo"]]}, {"c": {"v": [None]}}, {"c": ["\ud800"]}],
)
def test_a_misshapen_catalog_is_refused(entries):
    with pytest.raises(InputError, match=r"write|give"):
        Catalog(entries)


def test_a_catalog_declares_types_apart_from_its_entries():
    catalog = Catalog({"when": {"$type": "date"}, "level": {"$type": ["number"], "100": ["full"]}})
    assert catalog.entries == {"level": {"100": ["full"]}}
    merged = Catalog(catalog.merged_with(Catalog({"when": {"$type": "datetime"}})).as_json())
    assert merged.types == {"when": "datetime", "level": "number"}
    with pytest.raises(InputError, match="'when' has 2 types"):
        Catalog({"when": {"$type": ["date", "time"]}})


def test_the_quick_ways_to_words_agree_with_the_tokeniser():
    generator = random.Random(0)
    for _ in range(2000):
        text = "".join(generator.choices("abZ  .,!?'\";:-5%é", k=generator.randrange(8)))
        assert words_of(text) == tokenize(text).words

import pytest

import hvparse
from hvparse.semantic.data.gazetteer import Gazetteer
from hvparse.semantic.data.sentences import Sentences
from hvparse.semantic.hvs.classes import longest
from hvparse.text.catalog import Catalog
from hvparse.text.tokens import tokenize


def found(pattern, text):
    catalog = Catalog({"code": {"$regex": [pattern]}})
    tokens = tokenize(text)
    matches = longest(Gazetteer.of(catalog).find(Sentences.of([text])))
    return [text[tokens.starts[first] : tokens.ends[last - 1]] for first, last, _ in matches]


@pytest.mark.parametrize(
    ("pattern", "text", "matches"),
    [
        (r"\d{5}", "from 12345 to 123456 or 12 345", ["12345"]),
        (r"\b[A-Z]{2}-\d{3}\b", "is QX-204 or abc-204 late", ["QX-204"]),
        (r"^INC\d+$", "close INC0042 now", ["INC0042"]),
        (r"\(\d{3}\) \d{3}-\d{4}", "ring (555) 010-4477 today", ["555) 010-4477"]),
        (r"[\w.]+@\w+\.org", "jo@example.org, please", ["jo@example.org"]),
        (r"[\w.+-]+@[\w-]+\.[\w.]+", "write to jo@example.org today", ["jo@example.org"]),
        (r"\d{3}[-. ]\d{4}", "555.0104 or 555 0104 or 5550104", ["555.0104", "555 0104"]),
        (r"(?i)(?P<a>no|not)\s+(?:now|yet)", "Not  yet, notyet", ["Not  yet"]),
        (r"https?://\w+\.org", "open http://example.org", ["http://example.org"]),
        (r"[a-z]{4}", "go on then", ["then"]),
        (r".*", "a " * 13, ["a " * 11 + "a", "a"]),
    ],
)
def test_a_pattern_matches_whole_words(pattern, text, matches):
    assert found(pattern, text) == matches


def test_a_bad_pattern_is_named():
    with pytest.raises(hvparse.InputError, match=r"'\[a' is not a regular expression"):
        Catalog({"code": {"$regex": ["[a"]}})


def test_a_pattern_decides_between_slots_and_is_saved(tmp_path):
    words = ["amber", "birch", "cedar", "dune", "elm", "fern", "gorse", "heath", "iris", "kelp"]
    examples = [(f"find {word}", f'find(name="{word}")') for word in words]
    codes = [f"{word[-1]}{word[0]}zq{word[1:3]}" for word in words]
    examples += [(f"find {code}", f'find(code="{code}")') for code in codes]
    catalog = {"code": {"$regex": ["[a-z]{2}zq[a-z]+"]}}
    hvparse.train(examples, catalog=catalog).save(tmp_path / "model")
    parser = hvparse.load(tmp_path / "model")
    assert str(parser.parse("find Buzqoy").meaning) == 'find(code="Buzqoy")'
    assert str(parser.parse("find Buzzoy").meaning) == 'find(name="Buzzoy")'

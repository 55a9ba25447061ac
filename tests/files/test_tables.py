import pytest

import hvparse
from hvparse import InputError
from hvparse.formats.texts import read_texts

EXPECTED = [("tea, please; now", 'order(drink="tea", n=1)'), ('"Halo" again', "play"), ("hm", "")]
CLEAN = 'text,meaning\n"tea, please; now","order(drink=""tea"", n=1)"\n"""Halo"" again",play\nhm,\n'
TYPED_TSV = 'text\tmeaning\ntea, please; now\torder(drink="tea", n=1)\n"Halo" again\tplay\nhm\t\n'


def delimited(mark):
    return (
        CLEAN.replace('",', '"' + mark)
        .replace('""tea""' + mark, '""tea"",')
        .replace("text,", "text" + mark)
        .replace("hm,", "hm" + mark)
    )


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        TYPED_TSV,
        delimited(";"),
        delimited("\t"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("text,meaning", '"TEXT", " Meaning "'),
        CLEAN.replace("\n", "\n,\n\n"),
        'Text and meaning, for the "café" bot\n,\n' + CLEAN,
        "sep=;\n" + delimited(";"),
        CLEAN.replace("\n", ",,\n"),
        "".join(f"{at or ''},{line}\n" for at, line in enumerate(CLEAN.splitlines())),
        CLEAN.replace("hm,", "text,meaning\nhm,"),
    ],
)
@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
def test_a_table_as_people_save_it(meanings, name, content):
    assert meanings(name, content) == EXPECTED


def test_cells_hold_line_breaks_json_and_bare_intents(meanings):
    content = 'Meaning,Text\n"{""stop"": {""at"": 5}}","stop\nat 5"\n'
    assert meanings("a.csv", content) == [("stop\nat 5", "stop(at=5)")]
    assert meanings("a.csv", "utterance,intent\nhi,small talk\n") == [("hi", '"small talk"')]


def test_what_is_passed_over_is_said(meanings, caplog):
    meanings("a.csv", "text,meaning,city\nhi,,Oslo\nho,,\n")
    assert "a.csv:1: passed over the columns city" in caplog.text
    assert "a.csv:2 and 1 more: the meaning is empty" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("hi,greet\n", "no header names the columns"),
        ("text,meaning\nhi,greet\nhello, you,greet\n", ":3: the row has 3 cells"),
        ("text,meaning,notes\nhello, you,greet,\n", ":2: the row has 4 cells"),
        ('text,meaning\n"hi,greet\nho,greet\n', ":2: bad quoting"),
        ("text,meaning\n,greet\n", ":2: the row has no text"),
        ("text,meaning\nExported on Monday\n", ":2: the row has no meaning"),
        ("text,meaning,Text\n", ":1: two columns are named 'text'"),
        ('title\ntext,meaning\n"a\nb",x\nc,x(\n', ":5: .*never closed"),
    ],
)
def test_an_ambiguous_table_is_refused(meanings, content, message):
    with pytest.raises(InputError, match=message):
        meanings("a.csv", content)


def test_texts_to_parse_come_from_any_format(saved):
    assert list(read_texts(saved("a.csv", CLEAN))) == [text for text, _ in EXPECTED]
    assert list(read_texts(saved("b.csv", "id;Text\n1;hi\n"))) == ["hi"]
    assert list(read_texts(saved("c.csv", "Text\nhi, you\n"))) == ["hi, you"]
    for content in ('{"text": "a"}\n{"text": "b"}', '[{"text": "a"}, {"text": "b"}]', '["a", "b"]'):
        assert list(read_texts(saved("a.json", content))) == ["a", "b"]
    assert list(read_texts(saved("d.tsv", "hi\nquery\n\nyou"))) == ["hi", "query", "", "you"]
    assert list(read_texts(saved("a.conll", "hi\tO\nyou\tO\n"))) == ["hi you"]
    assert list(read_texts(saved("a.jsonl", '{"annot_utt": "[a : hi]", "intent": "b"}'))) == ["hi"]


def test_a_folder_gives_every_file_that_holds_examples(saved, tmp_path, caplog):
    saved("a.csv", CLEAN)
    saved("b/c.json", '[{"text": "hi", "meaning": "greet"}]')
    saved("catalog.json", '{"text": ["a"]}')
    saved("prices.csv", "tea,2\n")
    assert [e.text for e in hvparse.read(tmp_path)] == [*(text for text, _ in EXPECTED), "hi"]
    assert "prices.csv: passed over" in caplog.text
    assert len(hvparse.read(tmp_path, format="jsonl")) == 1


def test_a_misspelt_field_is_a_fault_and_others_are_named(meanings, caplog):
    with pytest.raises(InputError, match=":1: there is no field 'concept'; write \"concepts\""):
        meanings("a.jsonl", '{"text": "a", "meaning": "A", "concept": []}')
    assert meanings("a.jsonl", '{"Text": "a", "MEANING": "A", "id": 1}') == [("a", "A")]
    assert "passed over the field 'id'" in caplog.text

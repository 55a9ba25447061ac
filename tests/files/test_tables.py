import datetime

import openpyxl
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
        ("text,intent,,\nsure, thanks,agree\n", ":2: 'agree' is in a column with no name"),
        ("text,intent,city\nsure, thanks,agree\n", ":2: the text seems to go on"),
        ('text,intent\n"a nail,buy\nhi,greet\n2",buy\n', ":2: .*each look like a row"),
        ("intent,text\nbuy,a nail\n,a bolt\n", ":3: .*merged cell or a text out of scope"),
        ("text,intent\n#NAME?,greet\n", ":2: .*spreadsheet's error"),
        ("text,meaning\n,greet\n", ":2: the row has no text"),
        ("text,meaning\nExported on Monday\n", ":2: the row has no meaning"),
        ("text,meaning,Text\n", ":1: two columns are named 'text'"),
        ('title\ntext,meaning\n"a\nb",x\nc,x(\n', ":5: .*never closed"),
    ],
)
def test_an_ambiguous_table_is_refused(meanings, content, message):
    with pytest.raises(InputError, match=message):
        meanings("a.csv", content)


@pytest.mark.parametrize(
    "rows",
    [
        [('"long nails', "buy"), ("hi", "greet"), ('nails of 2"', "buy"), ("bye", "leave")],
        [('"long nails', "buy"), ("hi", "greet")],
    ],
)
@pytest.mark.parametrize("step", [1, -1])
def test_a_typed_quote_swallows_no_rows(saved, meanings, rows, step):
    content = "".join("\t".join(row[::step]) + "\n" for row in [("text", "meaning"), *rows])
    assert meanings("a.tsv", content) == rows
    assert list(read_texts(saved("a.tsv", content))) == [text for text, _ in rows]


def test_blanks_below_merged_cells_take_the_intent_above(meanings, caplog):
    read = meanings("a.csv", "intent,text\nbuy,a nail\n,a bolt\nstop,halt\n,enough\n")
    assert [meaning for _, meaning in read] == ["buy", "buy", "stop", "stop"]
    assert "as if merged" in caplog.text
    read = meanings("a.csv", "intent,text\nbuy,a nail\nbuy,a bolt\n,hm\nnlu_fallback,eh\n")
    assert [meaning for _, meaning in read] == ["buy", "buy", "", ""]


def test_other_columns_are_slots_unless_they_are_about_the_row(meanings, caplog):
    content = (
        "id,text,intent,Part,count,shop,notes\n"
        "2,two nails,buy,nails,2,north,checked\n3,a bolt,buy,bolt,,north,\n"
    )
    read = [meaning for _, meaning in meanings("a.csv", content)]
    assert read == ['buy(Part="nails", count=2)', 'buy(Part="bolt")']
    assert "passed over the columns id, shop, notes" in caplog.text


@pytest.mark.parametrize(
    "cell", ["buy(part=“it’s”)", "buy(part=„it’s“)", "{“buy”: {“part”: “it’s”}}"]
)
def test_curly_quotes_in_a_meaning(meanings, cell):
    assert meanings("a.tsv", f"text\tmeaning\nt\t{cell}\n") == [("t", 'buy(part="it’s")')]


@pytest.mark.parametrize(
    ("name", "encoding", "mark"), [("a.csv", "cp1252", ";"), ("a.txt", "utf-16", "\t")]
)
def test_excels_text_files(tmp_path, name, encoding, mark):
    text = "un thé à 3 €, s’il vous plaît"
    (tmp_path / name).write_bytes(f"text{mark}intent\r\n{text}{mark}buy\r\n".encode(encoding))
    assert [e.text for e in hvparse.read(tmp_path)] == list(read_texts(tmp_path / name)) == [text]


def test_utf_8_is_never_taken_for_another_encoding(meanings):
    assert meanings("a.csv", f"text,intent\n{'练蹲傲苦' * 6},a\n") == [("练蹲傲苦" * 6, "a")]


def test_cells_as_spreadsheets_and_data_frames_rewrite_them(meanings):
    content = "text,intent,n\n2 nails,buy,2.0\nnails,Buy,NaN\nthe 2.0 nail,buy.,2.0\n4,buy,４\n"
    read = [meaning for _, meaning in meanings("a.csv", content + "5,buy,5\n6,buy,6\n")]
    assert read[:4] == ["buy(n=2)", "buy", 'buy(n="2.0")', "buy(n=4)"]


def test_another_code_page_is_not_taken_for_windows_1252(tmp_path):
    (tmp_path / "a.csv").write_bytes("text,intent\nкупи мне гвоздей,buy\n".encode("cp1251"))
    with pytest.raises(InputError, match=":2: not UTF-8"):
        hvparse.read(tmp_path / "a.csv")


def test_a_workbook(tmp_path, caplog):
    book = openpyxl.Workbook()
    day = datetime.date(2031, 5, 6)
    for row in (["Our bot"], [], ["Intent", "Text", "now"], ["set", 0.5, day], [None, 12.0]):
        book.active.append(row)
    book.active["B4"].number_format = "0%"
    book.active.merge_cells("A4:A5")
    book.create_sheet("more").append(["text", "meaning"])
    book["more"].append([datetime.time(7, 30), "wake"])
    book.create_sheet("prices").append(["nails", 2])
    book.save(path := tmp_path / "a.xlsx")
    read = [(e.text, str(e.meaning), e.now) for e in hvparse.read(tmp_path)]
    assert read == [("50%", "set", day), ("12", "set", None), ("7:30", "wake", None)]
    assert "sheet prices: passed over" in caplog.text
    assert list(read_texts(path)) == [hvparse.Utterance("50%", day), "12", "7:30"]
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(InputError, match=r"a\.xlsx: it is damaged"):
        hvparse.read(path)


def test_texts_to_parse_come_from_any_format(saved):
    assert list(read_texts(saved("a.csv", CLEAN))) == [text for text, _ in EXPECTED]
    assert list(read_texts(saved("b.csv", "id;Text\n1;hi\n"))) == ["hi"]
    assert list(read_texts(saved("b.txt", "id\tText\n1\thi\n"))) == ["hi"]
    assert list(read_texts(saved("c.txt", "text\ntext, label\n"))) == ["text", "text, label"]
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

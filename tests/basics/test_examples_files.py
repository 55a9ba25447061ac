import gzip
import json

import pytest

import hvparse
from hvparse import NULL, Concept, InputError
from hvparse.formats.material import read_catalog
from hvparse.formats.texts import read_texts

CLEAN = '{"text": "to Tromsø", "meaning": "TO(CITY)"}\n{"text": "a\u2028b", "meaning": ""}\n'


def read(tmp_path, content, name="data.jsonl"):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return hvparse.read(tmp_path / name)


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\n \n" + CLEAN.replace("\n", " \n\t\n"),
        CLEAN.rstrip(),
        CLEAN.replace("\n", "\n\ufeff"),
    ],
)
def test_how_a_file_was_saved_changes_nothing(tmp_path, saved):
    examples = read(tmp_path, saved)
    assert [(e.text, str(e.meaning)) for e in examples] == [
        ("to Tromsø", "TO(CITY)"),
        ("a\u2028b", ""),
    ]


def test_folders_and_compressed_files(tmp_path):
    (tmp_path / "deep").mkdir()
    (tmp_path / "catalog.json").write_text("{}")
    (tmp_path / "._a.jsonl").write_bytes(b"\0")
    clean = read(tmp_path, CLEAN)
    read(tmp_path, gzip.compress(CLEAN.encode()), "deep/more.jsonl.gz")
    assert hvparse.read(tmp_path) == clean * 2
    assert hvparse.read(tmp_path, without=tmp_path / "data.jsonl") == clean


def marked(*concepts, meaning="A"):
    return json.dumps({"text": "abc", "meaning": meaning, "concepts": concepts})


@pytest.mark.parametrize(
    ("line", "cure"),
    [
        ("to Oslo\tTO(CITY)", "not valid JSON .* write each example on one line"),
        ('{"text": "a", "meaning": "x="y""}', "not valid JSON"),
        ('["a", "A"]', 'no "text"'),
        ('{"text": 5, "meaning": "A"}', 'no "text"'),
        ('{"text": "a"}', 'no "meaning"'),
        ('{"text": "a", "meaning": null}', 'no "meaning"'),
        ('{"text": "a", "text": "b", "meaning": "A"}', "twice"),
        ('{"text": "\\ud83c", "meaning": "A"}', "retype"),
        ('{"text": "a", "meaning": "A(B"}', "add '\\)'"),
        ("[" * 100_000, "nested too deeply"),
        (marked({"label": "A", "start": 1, "end": 9}), "0 <= start < end <= 3"),
        (marked({"label": "A", "start": 1}), "null for both"),
        (marked({"label": "A", "begin": 1}), "'begin'; use only"),
        (marked({"label": "B"}), "make them agree"),
        (marked({"label": "A"}, {"label": "A"}), "make them agree"),
        (
            marked(
                {
                    "label": "A",
                    "start": 0,
                    "end": 1,
                    "children": [{"label": "B", "start": 2, "end": 3}],
                }
            ),
            "end <= 1",
        ),
    ],
    ids=lambda text: text[:30],
)
def test_a_malformed_line_gets_file_line_and_cure(tmp_path, line, cure):
    with pytest.raises(InputError, match=rf"data\.jsonl:4: .*{cure}"):
        read(tmp_path, f"{CLEAN}\n{line}\n")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_is_named_as_the_cause(tmp_path, encoding):
    with pytest.raises(InputError, match=":1: not UTF-8"):
        read(tmp_path, CLEAN.encode(encoding, "replace"))


def test_missing_and_truncated_files(tmp_path):
    with pytest.raises(InputError, match=r"absent\.jsonl: cannot read"):
        hvparse.read(tmp_path / "absent.jsonl")
    with pytest.raises(InputError, match=r"no \.jsonl file"):
        hvparse.read(tmp_path)
    with pytest.raises(InputError, match="damaged"):
        read(tmp_path, gzip.compress(CLEAN.encode())[:-9], "cut.jsonl.gz")


def test_spans_join_the_meaning_whatever_their_order(tmp_path):
    concepts = {"label": "b", "value": None, "start": 2.0, "end": 3}, {"label": "a", "value": 1}
    (example,) = read(tmp_path, marked(*concepts, meaning="a=1, b=null"))
    assert example.meaning == (Concept("a", 1), Concept("b", NULL, 2, 3))


def test_texts_come_one_a_line_or_from_examples(tmp_path):
    (tmp_path / "plain").write_text("\none\n\n{two}\n")
    (tmp_path / "examples").write_text('\n{"text": "one"}\n\n{"text": ""}\n')
    assert list(read_texts(tmp_path / "plain")) == ["", "one", "", "{two}"]
    assert list(read_texts(tmp_path / "examples")) == ["one", ""]


def test_catalog_files(tmp_path):
    path = tmp_path / "catalog.json"
    path.write_bytes('\ufeff{\r\n"city": ["Tromsø"]\r\n}'.encode())
    assert read_catalog(path).entries == {"city": {"Tromsø": []}}
    path.write_text('{\n"city": ["Oslo"]\n"day": []}')
    with pytest.raises(InputError, match=r"catalog\.json:3: not valid JSON"):
        read_catalog(path)

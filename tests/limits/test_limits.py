"""The table in docs/limits.md is true, and what is far past a limit needs little memory."""

import csv
import gzip
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import hvparse
from hvparse import Concept, InputError, Meaning
from hvparse.app import server
from hvparse.app.server import requests
from hvparse.formats import brackets, delimited, files, json_schema, yaml_text
from hvparse.formats.head_rules import read_head_rules
from hvparse.formats.nbest import read_nbest
from hvparse.formats.penn import read_trees
from hvparse.formats.templates import sampling
from hvparse.semantic.data.preparation import MAX_TRAINED_CONCEPTS
from hvparse.semantic.data.settings import MAX_WORDS
from hvparse.syntax import first_stage, rules
from hvparse.syntax import parser as treebank_parser
from hvparse.text import patterns
from hvparse.text.catalog import Catalog
from hvparse.trees import examples, heads, meaning, nbest, utterance
from hvparse.trees.normal_forms import normalised

TESTS = Path(__file__).parents[1]
PARSER = TESTS / "semantic" / "format-2.hvp"
LIMITS = {
    "words in a text": MAX_WORDS,
    "characters in a text": utterance.MAX_LETTERS,
    "characters in a prompt": utterance.MAX_LETTERS,
    "concepts in a context": meaning.MAX_CONCEPTS,
    "hypotheses of an utterance": utterance.MAX_HYPOTHESES,
    "meanings asked for with `nbest`": examples.MAX_NBEST,
    "characters in a streamed line, or in an n-best list": files.MAX_LINE,
    "characters in a table's cell": csv.field_size_limit(),
    "lines in a table's row": delimited.MAX_ROW_LINES,
    "characters in an example's text, or its meaning": meaning.MAX_WRITTEN,
    "concepts in a meaning": meaning.MAX_CONCEPTS,
    "concepts in an example to train on": MAX_TRAINED_CONCEPTS,
    "depth of a meaning": meaning.MAX_DEPTH,
    "characters in a file that is not streamed": files.MAX_FILE_LETTERS,
    "lines in a file that is not streamed": files.MAX_FILE_LINES,
    "bytes that a workbook or a zip file unpacks to": files.MAX_FILE_LETTERS,
    "cells that a sheet spans": files.MAX_FILE_LINES,
    "sentences drawn from templates, and templates": sampling.MAX_SAMPLES,
    "words and groups in a template's sentence, with rules written out": sampling.MAX_PARTS,
    "characters that a YAML file's aliases repeat": yaml_text.MAX_REPEATED,
    "parts of a tool's schema, with references followed": json_schema.MAX_SCHEMA_PARTS,
    "parts of a catalog's regular expression, with repeats written out": patterns.MAX_UNROLLED,
    "CPU seconds for a regular expression on one text": patterns.MAX_SECONDS,
    "words in a treebank sentence": first_stage._MOST_WORDS,
    "characters in a treebank sentence": treebank_parser._MOST_LETTERS,
    "brackets in a tree, or on a line of trees": brackets.MAX_BRACKETS,
    "labels and tags of a treebank, once binarised": rules.MAX_SYMBOLS,
    "labels in head rules": heads.MAX_LABELS,
    "candidates in an n-best list": nbest.MAX_CANDIDATES,
    "distinct branches in an n-best list": nbest.MAX_BRANCHES,
    "words in an n-best list's sentence": nbest.MAX_LIST_WORDS,
    "bytes in a request": server.MAX_BODY,
    "texts in a request": server.MAX_BATCH,
    "`nbest` in a request": requests.MAX_NBEST,
}


def test_the_table_gives_the_limits_in_the_code():
    page = (TESTS.parent / "docs" / "limits.md").read_text("utf-8")
    rows = re.findall(r"^\| (.+?) \| ([\d,]+) \|", page, re.MULTILINE)
    assert {what: int(most.replace(",", "")) for what, most in rows} == LIMITS


def example(text="a", notation="a"):
    return json.dumps({"text": text, "meaning": notation})


def lists(path):
    return list(read_nbest(path))


FILES_OF_SIZE = {
    "characters in a streamed line, or in an n-best list": (
        "a",
        lists,
        lambda size: "(A b)".ljust(size),
    ),
    "characters in a table's cell": ("a.csv", hvparse.read, lambda n: f"text,label\n{'a' * n},b"),
    "lines in a table's row": (
        "a.csv",
        hvparse.read,
        lambda n: 'text,label\n"' + "a\n" * (n - 1) + '",b',
    ),
    "characters in an example's text, or its meaning": (
        "a",
        hvparse.read,
        lambda n: example("a" * n),
    ),
    "concepts in a meaning": ("a", hvparse.read, lambda n: example("a", ",".join("a" * n))),
    "depth of a meaning": ("a", hvparse.read, lambda n: example("a", "a(" * n + ")" * n)),
    "labels in head rules": (
        "a",
        read_head_rules,
        lambda n: "".join(f"{at} left\n" for at in range(n)),
    ),
    "candidates in an n-best list": ("a", lists, lambda n: f"{n} a\n" + "-1\n(A b)\n" * n),
    "distinct branches in an n-best list": ("a", lists, lambda n: "(S " * n + "(A b)" + ")" * n),
    "words in an n-best list's sentence": ("a", lists, lambda n: "(S " + "(A b)" * n + ")"),
}


@pytest.mark.parametrize("what", FILES_OF_SIZE)
def test_a_file_is_read_at_the_limit_and_refused_past_it(what, tmp_path):
    name, read, of_size = FILES_OF_SIZE[what]
    most = LIMITS[what]
    (path := tmp_path / name).write_text(of_size(most))
    assert read(path)
    path.write_text(of_size(most + 1))
    with pytest.raises(InputError, match=rf"{name}(:\d)?: .*({most:,}|{most})"):
        read(path)


def test_a_tree_with_too_many_brackets(tmp_path):
    (tmp_path / "a").write_text("(" * (brackets.MAX_BRACKETS + 1))
    with pytest.raises(InputError, match=r"a:1: .* over 2,000,000 brackets"):
        read_trees(tmp_path / "a")


def test_a_meaning_built_in_python_is_held_to_the_same_depth():
    concept = Concept("a")
    for _ in range(2000):
        concept = Concept("a", children=(concept,))
    with pytest.raises(InputError, match="example 1: concepts nest more than 100"):
        hvparse.train([("a", Meaning([concept]))])


def test_an_example_with_too_many_concepts_is_not_trained_on():
    labels = [f"x{number}" for number in range(MAX_TRAINED_CONCEPTS)]
    with pytest.raises(InputError, match="it has 101 concepts; split it"):
        hvparse.train([(" ".join(labels), f"root({', '.join(labels)})")])


def test_texts_at_the_limit_are_parsed_and_longer_ones_refused(caplog):
    parser = hvparse.load(PARSER)
    most = utterance.MAX_LETTERS
    texts = ["dim to seven".ljust(most), "dim to seven".ljust(most + 1)]
    assert [str(result.meaning) for result in parser.parse_many(texts)] == ["set(to=7)", ""]
    assert "over 20,000 characters" in caplog.text
    with pytest.raises(InputError, match="nbest"):
        parser.parse("dim", nbest=examples.MAX_NBEST + 1)


def test_a_long_run_of_marks_is_sorted_in_pieces():
    assert normalised("NFC", "e\u0301" * 500) == "é" * 500
    assert normalised("NFKC", "\u0301\u0323" * 250) == ("\u0323" * 125 + "\u0301" * 125) * 2


def test_what_unfolds_without_end_is_refused(tmp_path):
    levels = (f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
    (tmp_path / "a.yml").write_text("a0: &a0 x\n" + "".join(levels) + "nlu: *a12")
    with pytest.raises(InputError, match="aliases repeat over 1,000,000"):
        hvparse.read(tmp_path / "a.yml")
    parts = {str(n): {"allOf": [{"$ref": f"#/$defs/{n + 1}"}] * 20} for n in range(9)}
    with pytest.raises(InputError, match="over 100,000 parts"):
        json_schema.declared_shape({"$ref": "#/$defs/0", "$defs": parts | {"9": {}}})
    for source in ("((a{1000}){1000}){1000}", "(" * 30 + "a" + ")+" * 30):
        with pytest.raises(InputError, match="over 100,000 parts"):
            Catalog({"code": {"$regex": [source]}})


def test_a_pattern_that_backtracks_is_given_up_for_that_text_alone(monkeypatch, caplog):
    monkeypatch.setattr(patterns, "MAX_SECONDS", 0.1)
    pattern = patterns.WordPattern("(a|aa)+$b|x")
    assert list(pattern.matches(["x", "a" * 80 + "c"])) == [(0, 1)]
    assert "gave up on the pattern '(a|aa)+$b|x'" in caplog.text
    assert list(pattern.matches(["y", "x"])) == [(1, 1)]


UNDER_A_CAP = """
import resource, sys
import hvparse
from hvparse.formats.texts import read_texts

parser = hvparse.load(sys.argv[1])
parser.parse("dim")
with open("/proc/self/statm") as sizes:
    room = int(sizes.read().split()[0]) * resource.getpagesize() + 400_000_000
resource.setrlimit(resource.RLIMIT_AS, (room, room))

texts = ["a" * 50_000_000, "a" + "\\u0301\\u0323" * 500_000, "dim"]
print(*(bool(result.meaning) for result in parser.parse_many(texts, jobs=1)))
print(list(read_texts(sys.argv[2], print)))
for path in sys.argv[2:]:
    try:
        hvparse.read(path, format="jsonl")
    except hvparse.InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_huge_inputs_are_refused_under_a_memory_cap(tmp_path):
    for name, unit in (("letters.gz", b"a"), ("lines.gz", b"\n")):  # Each unpacks to 500 MB.
        packed = gzip.compress(unit * 10_000_000, 1) * 50 + gzip.compress(b"\ndim")
        (tmp_path / name).write_bytes(packed)
    command = [sys.executable, "-c", UNDER_A_CAP, PARSER, *sorted(tmp_path.iterdir())]
    parsed, fault, texts, *refusals = subprocess.check_output(command, text=True).splitlines()
    assert (parsed, texts) == ("False False True", "['', 'dim']")
    assert "letters.gz:1: the line has over 10,000,000" in fault
    assert [refusal.endswith("split it into several files") for refusal in refusals] == [True] * 2

"""One bad item never loses the rest of a batch: it is named, and keeps its place."""

import json
import subprocess
from pathlib import Path

import pytest
from toy_treebank import berkeley_text, bllip_text, gold_text, json_text, make_sentences

from hvparse import Concept, Meaning, Result, to_top
from hvparse.formats import files
from hvparse.formats.nbest import read_nbest

TESTS = Path(__file__).parents[1]
PARSER, RERANKER, TREEBANK = (
    TESTS / kind / "format-1.hvp" for kind in ("semantic", "rerank", "syntax")
)
BAD_BYTE = "\udcff"
SENTENCES = make_sentences(3, seed=0)
# What stands above the examples, and how one is written.
LAYOUTS = {
    "a.txt": ("", "{}\n"),
    "a.jsonl": ("", '{{"text": "{}"}}\n'),
    "a.csv": ("id,text\n", "1,{}\n"),
    "a.top": ("", "[IN:SET {} ]\n"),
    "a.conll": ("", "{}\tO\n\n"),
    "a.yml": ("nlu:\n- intent: set\n  examples: |\n", "    - {}\n"),
}


def save(path, text):
    path.write_bytes(text.encode(errors="surrogateescape"))
    return path


@pytest.mark.parametrize("position", [0, 1])
@pytest.mark.parametrize(
    ("name", "bad", "fault"),
    [
        ("a.txt", f"caf{BAD_BYTE}\n", "not UTF-8"),
        ("a.txt", "a\0b\n", "not UTF-8"),
        ("a.txt", "a" * 250 + "\n", "over 100 characters"),
        ("a.jsonl", '{"text": "a\n', "not valid JSON"),
        ("a.jsonl", '{"text": 5}\n', 'no "text"'),
        ("a.jsonl", f'{{"text": "{BAD_BYTE}"}}\n', "not UTF-8"),
        ("a.csv", '1,"never closed\n', "bad quoting"),
        ("a.csv", "1,a,b\n", "has 3 cells"),
        ("a.csv", "1,\udc81\n", "not UTF-8"),
        ("a.top", "[IN:SET a\n", "never closed"),
        ("a.top", f"[IN:SET {BAD_BYTE} ]\n", "not UTF-8"),
        ("a.conll", "a\tX\n\n", "not a word and its tag"),
        ("a.yml", "    - [a]{b\n", "cannot read the entity"),
    ],
    ids=lambda case: ascii(case)[:20],
)
def test_parse(run, tmp_path, monkeypatch, name, bad, fault, position):
    monkeypatch.setattr(files, "MAX_LINE", 100)
    heading, layout = LAYOUTS[name]
    texts = ["dim", "lamp", "train"]
    items = [layout.format(text) for text in texts]
    items.insert(position, bad)
    texts.insert(position, "")
    done = run("parse", PARSER, "-i", save(tmp_path / name, heading + "".join(items)))
    assert [json.loads(line)["text"] for line in done.stdout.splitlines()] == texts
    line = (heading + "".join(items[:position])).count("\n") + 1
    assert f"{name}:{line}: " in done.stderr and fault in done.stderr
    assert done.exit_code == 1 and "could not read 1 of the inputs" in done.stderr


def test_parse_a_json_list(run, tmp_path):
    done = run("parse", PARSER, "-i", save(tmp_path / "a.json", '["a", 5, "\\ud83c", "b"]'))
    assert [json.loads(line)["text"] for line in done.stdout.splitlines()] == ["a", "", "", "b"]
    assert "item 2" in done.stderr and "item 3" in done.stderr


def test_a_result_whose_spans_overlap_can_be_written_in_brackets():
    meaning = Meaning([Concept("a", 1, 0, 7), Concept("b", 2, 4, 11)])
    assert to_top(Result("one two six", meaning, 1.0)) == "[SL:a one two ] [SL:b six ]"


def test_a_file_that_is_not_text_is_refused_whole(run, tmp_path):
    (tmp_path / "wide").write_text("dim\n" * 5, "utf-16")
    done = run("parse", PARSER, "-i", tmp_path / "wide")
    assert (done.exit_code, done.stdout) == (1, "") and "wide:1: not UTF-8" in done.stderr


def test_parse_a_treebanks_sentences(run, tmp_path):
    done = run("parse", TREEBANK, "-i", save(tmp_path / "a", f"a kite\n{BAD_BYTE}\nthe dent\n"))
    first, second, third = done.stdout.splitlines()
    assert "kite" in first and second == "(())" and "dent" in third
    assert done.exit_code == 1 and "a:2: not UTF-8" in done.stderr


@pytest.mark.parametrize("writer", [bllip_text, berkeley_text, json_text])
@pytest.mark.parametrize("position", [0, 1, 2])
@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: text.replace(")", "", 1),
        lambda text: text.replace(")", BAD_BYTE + ")", 1),
        lambda text: "x" + text,
        lambda text: text[: text.rindex("(S1")] + "(S1\n" + "\n" * text.endswith("\n\n"),
    ],
)
def test_a_bad_list_spoils_only_itself(tmp_path, writer, position, spoil):
    texts = [writer([sentence]) for sentence in SENTENCES]
    faults = []
    texts[position] = spoil(texts[position])
    lists = list(read_nbest(save(tmp_path / "lists", "".join(texts)), faults.append))
    sizes = [len(parses) * (at != position) for at, (_, parses) in enumerate(SENTENCES)]
    assert (list(map(len, lists)), len(faults)) == (sizes, 1)


@pytest.mark.parametrize("count", ["1", "99"])
def test_rerank_apply_with_a_wrong_count(run, tmp_path, count):
    texts = [bllip_text([sentence]) for sentence in SENTENCES]
    sound = run("rerank", "apply", RERANKER, save(tmp_path / "lists", "".join(texts)))
    texts[1] = count + texts[1].lstrip("0123456789")
    done = run("rerank", "apply", RERANKER, save(tmp_path / "lists", "".join(texts)))
    first, _, third = sound.stdout.splitlines()
    assert done.stdout.splitlines() == [first, "(())", third]
    assert done.exit_code == 1 and "count" in done.stderr


def test_a_blank_line_splits_no_berkeley_list_and_a_repeated_sentence_stays_two(tmp_path, caplog):
    whole = berkeley_text(SENTENCES[:1])
    size = len(SENTENCES[0][1])
    lists = read_nbest(save(tmp_path / "lists", whole.replace("\n", "\n\n", 1) + whole))
    assert list(map(len, lists)) == [size, size]
    assert "lists:2: passed over a blank line" in caplog.text


@pytest.mark.parametrize("command", [["score"], ["compare", "--test", "sign"]])
def test_gold_trees_can_be_piped(run, tmp_path, command):
    gold = save(tmp_path / "gold", gold_text(SENTENCES))
    others = [gold] * (1 + (command[0] == "compare"))
    with subprocess.Popen(["cat", gold], stdout=subprocess.PIPE) as cat:
        piped = run(*command, f"/dev/fd/{cat.stdout.fileno()}", *others, "--json")
    assert piped.stdout == run(*command, gold, *others, "--json").stdout
    assert "labelled_f" in piped.stdout

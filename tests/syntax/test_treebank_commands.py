import gzip
import json
import math
import re
import shutil
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE

import pytest
from made_up_treebank import make_trees

import hvparse
from hvparse.formats.penn import holds_trees, parse_tree
from hvparse.rerank import read_nbest

SENTENCE = "She lifted the kite with a crayon ."
QUICK = ("--grammars", 1, "--no-rerank", "--jobs", 1)


@pytest.fixture(scope="module")
def gold(tmp_path_factory):
    path = tmp_path_factory.mktemp("gold") / "gold.mrg"
    path.write_text("".join(f"{tree}\n" for tree in make_trees(30, 1)))
    return path


def test_one_command_trains_what_the_library_does(run, treebank, gold, model, tmp_path):
    output = tmp_path / "model.hvp"
    result = run("train", treebank, "--dev", gold, "--grammars", 2, "-o", output)
    assert result.exit_code == 0 and not result.stdout
    assert all(stage in result.stderr for stage in ("first stage", "5 folds", "reranker", "saved"))
    assert output.read_bytes() == model.read_bytes()


def test_a_folder_is_read_without_its_dev_file(run, treebank, gold, tmp_path):
    (tmp_path / "00").mkdir()
    (tmp_path / "00" / "a.mrg.gz").write_bytes(gzip.compress(treebank.read_bytes()))
    (tmp_path / "notes.json").write_text("{}")
    dev = shutil.copy(gold, tmp_path)
    result = run("train", tmp_path, "--dev", dev, *QUICK, "--function-tags", "-o", tmp_path / "m")
    assert "on 150 trees" in result.stderr
    assert "(NP-SBJ (PRP She))" in run("parse", tmp_path / "m", SENTENCE).stdout
    assert "no reranker" in run("inspect", tmp_path / "m").stdout


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(NP (NN dog))", True),
        ("\ufeff*x* banner\r\n\r\n( (S\r\n  (NP\r\n  (NN dog))))", True),
        ("( a ) The dog ( barks ) .", False),
        ("(see above) it (barks loudly)", False),
        ('{"text": "(a (b c))", "meaning": "x"}', False),
        ("(" * 5000, False),
    ],
)
def test_trees_are_known_under_any_name(tmp_path, text, expected):
    (tmp_path / "data.txt").write_text(text, "utf-8")
    assert holds_trees(tmp_path / "data.txt") == expected


def test_each_line_gets_one_tree_and_fallbacks_are_reported(run, model, parser, tmp_path):
    lines = [SENTENCE, "", "kite " * 301, "She lifted a -LRB- ."]
    (tmp_path / "lines.txt").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    result = run("parse", model, "-i", tmp_path / "lines.txt")
    assert result.stdout.splitlines() == [str(parser.parse(line).tree) for line in lines]
    assert result.stdout.splitlines()[1] == "(())" and result.exit_code == 0
    assert "sentence 3 has a flat tree, as its 301 words are over the limit" in result.stderr
    assert "fallback tree: 1 of 4" in result.stderr


def test_a_pipe_is_answered_as_it_comes(model, parser):
    command = [sys.executable, "-m", "hvparse", "parse", model]
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, text=True) as process:
        for line in (SENTENCE, "Noor carried a drum ."):
            print(line, file=process.stdin, flush=True)
            assert process.stdout.readline() == f"{parser.parse(line).tree}\n"


def test_raw_english(run, model):
    raw = run("parse", model, "--raw", "She lifted the kite with a crayon.")
    assert raw.stdout == run("parse", model, SENTENCE).stdout


def test_eval_agrees_with_parse_and_score(run, model, gold, tmp_path):
    (tmp_path / "odd.mrg").write_text(gold.read_text() + "(TOP (X (. .)))\n(X (Y (NN kite) (. .)))")
    (tmp_path / "out.mrg").write_text(run("parse", model, "-i", tmp_path / "odd.mrg").stdout)
    scored = json.loads(run("score", tmp_path / "odd.mrg", tmp_path / "out.mrg", "--json").stdout)
    evaluated = json.loads(run("eval", model, tmp_path / "odd.mrg", "--json").stdout)
    assert scored.items() < evaluated.items() and 90 < scored["labelled_f"] < 100
    assert evaluated["fallbacks"] >= 1
    assert "oracle F" in run("eval", model, gold, "--no-rerank").stdout


def test_folds(run, gold):
    assert json.loads(run("eval", "--folds", 2, gold, *QUICK, "--json").stdout)["sentences"] == 30


@pytest.mark.parametrize("form", ["penn", "bllip"])
@pytest.mark.parametrize("rerank", [True, False])
def test_lists_are_read_back(run, model, parser, tmp_path, form, rerank):
    flags = ["--format", form, "--nbest", 2, *["--no-rerank"] * (not rerank)]
    (tmp_path / "lists").write_text(run("parse", model, SENTENCE, "", SENTENCE, *flags).stdout)
    first, blank, last = read_nbest(tmp_path / "lists")
    best = parser.parse(SENTENCE, nbest=2, rerank=rerank)
    parses = [best, *best.alternatives]
    assert [tree.children for tree in first.trees] == [own.tree.children for own in parses]
    assert (len(blank), len(last)) == (0, 2)
    if form == "bllip":
        assert first.trees[0].label == "S1"
        assert first.scores * math.log(2) == pytest.approx([own.score for own in parses], abs=1e-5)
        assert len((tmp_path / "lists").read_text().splitlines()[1].split()) == 1 + rerank
    else:
        assert first.favourite == 0


def test_json_lines(run, model):
    record = json.loads(run("parse", model, SENTENCE, "--format", "jsonl", "--nbest", 2).stdout)
    assert parse_tree(record["tree"]).words == record["words"] == SENTENCE.split()
    assert record["confidence"] > record["alternatives"][0]["confidence"]
    assert record["fallback"] is None


def test_inspect_shows_both_stages(run, model):
    shown = run("inspect", model).stdout
    assert re.search(r"NN/\d .*crayon", shown) and "Mixture" in shown


def test_mistakes_are_named(run, model, treebank, tmp_path):
    examples = tmp_path / "examples.jsonl"
    meanings = tmp_path / "meanings.hvp"
    examples.write_text('{"text": "stop", "meaning": "stop"}\n')
    shutil.copy(Path(__file__).parents[1] / "semantic" / "format-1.hvp", meanings)
    (tmp_path / "bad.mrg").write_text("(S (NN a))\n(S (NN ) (VB go))\n")
    (tmp_path / "empty.mrg").touch()
    output = ("-o", tmp_path / "new.hvp")
    for arguments, message in [
        (("train", tmp_path / "bad.mrg", *output), "bad.mrg:2: the bracket"),
        (("train", tmp_path / "empty.mrg", *output), "empty.mrg: no trees"),
        (("train", treebank, "--dev", treebank, *output), "no trees apart from"),
        (("train", treebank, examples, *output), "one kind of data"),
        (("train", treebank, "--dev", examples, *output), "examples.jsonl:1: expected a tree"),
        (("train", treebank, "--ordered", *output), "--ordered is not for treebanks"),
        (("train", examples, "--function-tags", *output), "--function-tags is for treebanks"),
        (("parse", model, "a", "--roots", "S"), "--roots is not for treebanks"),
        (("parse", model, "a", "--format", "rasa"), "use penn, bllip or jsonl"),
        (("parse", meanings, "a", "--raw"), "--raw is for treebanks"),
        (("parse", meanings, "a", "--format", "bllip"), "--format bllip is for treebanks"),
        (("eval", model, treebank, "--grammars", 2), "--grammars is for training"),
        (("eval", model, examples), "expected a tree"),
        (("align", model, examples), "this model is a treebank parser"),
    ]:
        result = run(*arguments)
        assert result.exit_code and message in result.stderr, arguments
    assert not output[1].exists()


def test_a_treebank_is_cross_validated_from_python(gold):
    assert hvparse.cross_validate(hvparse.read(gold), 2, grammars=1, rerank=False).sentences == 30

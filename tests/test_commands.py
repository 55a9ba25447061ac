import datetime
import json
import re
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from corpora import lamps, trips, write_examples

import hvparse
from hvparse.app import demo


@pytest.fixture(scope="module")
def folder(tmp_path_factory, run):
    folder = tmp_path_factory.mktemp("commands")
    write_examples(folder / "data.jsonl", [*lamps(), *trips()])
    assert run("train", folder / "data.jsonl", "-o", folder / "model.hvp").exit_code == 0
    return folder


@pytest.fixture(autouse=True)
def inside(folder, monkeypatch):
    monkeypatch.chdir(folder)


def records(result):
    assert result.exit_code == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_demo_prints_meanings_and_trees_for_unseen_texts(run):
    output = run("demo").stdout
    assert 'DEPARTURE(TO(STATION="Prague"), TIME="four")' in output
    assert '└─ STATION="Tromsø"' in output
    shown = dict(zip(demo.CONVERSATIONS, re.split(r"^# .*", output, flags=re.M)[1:], strict=True))
    booked, changed = re.findall(r"^BOOK\(.*\)", shown["A date, and then a follow-up"], re.M)
    day = datetime.date.fromisoformat(re.search(r'DAY="(.*?)"', booked)[1])
    assert day.weekday() == 4 and 0 <= (day - datetime.date.today()).days <= 7
    assert hvparse.parse_meaning(changed).matches(
        hvparse.parse_meaning(booked.replace("TICKETS=3", "TICKETS=4"))
    )
    assert "not explained" in shown["A request that it doubts"]
    assert "(nothing in scope)" in shown["One that it refuses"]
    bundled = (demo.TIMETABLE / "examples.jsonl").read_text("utf-8").lower()
    assert not any(text.lower() in bundled for text in demo.TEXTS)


def test_parse_writes_one_result_for_each_line():
    command = [sys.executable, "-m", "hvparse", "parse", "model.hvp", "-i", "-"]
    typed = "\ufeffopen the blinds in the Hall\r\n\r\nzxq\r\n".encode()
    output = subprocess.run(command, input=typed, capture_output=True, check=True).stdout
    first, blank, last = map(json.loads, output.splitlines())
    room = {"label": "room", "value": "hall", "start": 23, "end": 27, "children": []}
    assert first == {
        "text": "open the blinds in the Hall",
        "meaning": 'open(room="hall")',
        "confidence": pytest.approx(1, abs=0.05),
        "concepts": [{"label": "open", "value": None, "start": 0, "end": 27, "children": [room]}],
    }
    assert (blank["meaning"], blank["confidence"], blank["refused"]) == ("", 0, "out_of_scope")
    assert last["text"] == "zxq"


def test_a_program_gets_each_answer_before_it_sends_the_next():
    command = [sys.executable, "-m", "hvparse", "parse", "model.hvp", "--format", "meaning"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, bufsize=0, **pipes) as process:
        watchdog = threading.Timer(100, process.kill)
        watchdog.start()
        answers = []
        for text in (b"open the blinds\n", b"turn off the lamp\n", b"\xff\n"):
            process.stdin.write(text)
            answers.append(process.stdout.readline().strip())
        process.stdin.close()
        watchdog.cancel()
        assert answers == [b"open", b"off", b""]
        assert b"standard input:3: not UTF-8" in process.stderr.read()


def test_parse_options(run):
    (result,) = records(run("parse", "model.hvp", "turn the lamp", "--nbest", 3))
    confidences = [reading["confidence"] for reading in (result, *result["alternatives"])]
    assert len(confidences) == 3 and confidences == sorted(confidences, reverse=True)
    assert set(result["alternatives"][0]) == {"meaning", "confidence", "concepts"}
    plain = ("parse", "model.hvp", "turn off the lamp", "--format", "meaning")
    assert run(*plain).stdout == "off\n"
    assert run(*plain, "--roots", "on").stdout.startswith("on")
    assert run(*plain, "--min-confidence", 1).stdout == "\n"


def test_drawn_text_stays_text(run):
    output = run(
        "parse", "model.hvp", "[red]open\x1b[2J the blinds :smile:", "--format", "tree"
    ).stdout
    assert "[red]open\\x1b[2J the blinds :smile:" in output


def test_eval_equals_parse_then_score(run, folder):
    (folder / "results").write_text(run("parse", "model.hvp", "-i", "data.jsonl").stdout)
    (scores,) = records(run("eval", "model.hvp", "data.jsonl", "--json"))
    assert records(run("score", "data.jsonl", "results", "--json"))[0].items() < scores.items()
    assert scores["concepts"]["room"]["gold"] == 30
    assert scores["exact_match_interval"][0] < scores["exact_match"]
    assert scores["sentences"] == len(lamps() + trips()) and scores["exact_match"] > 90
    table = run("eval", "--folds", 3, "data.jsonl").stdout
    shown = ("slot-value F", "95% interval", "Concepts", "Thresholds", "negation", "intent F1")
    assert all(words in table for words in shown)


def test_eval_says_what_was_in_training_and_finds_a_threshold(run, folder):
    write_examples(folder / "mixed.jsonl", [*lamps()[:3], ("turn on the attic lamp now", "on")])
    result = run("eval", "model.hvp", "mixed.jsonl", "--json", "--precision", 0.7)
    (scores,) = records(result)
    assert scores["trained_on"] == 3 and "3 of the 4 texts were in training" in result.stderr
    assert [row["precision"] for row in scores["thresholds"]] == [70]
    assert scores["behaviour"]["checks"][0]["trials"] == 3
    table = run("eval", "model.hvp", "mixed.jsonl", "--language", "fi").stdout
    assert "no wordings for the language fi" in table


def test_options_fill_in_the_fields_that_a_line_lacks(run, monkeypatch):
    asked = []
    monkeypatch.setattr(
        hvparse.Parser,
        "parse_stream",
        lambda self, items, **options: asked.append((list(items), options["max_roots"])) or [],
    )
    lines = '{"text": "a"}\n{"text": "b", "context": "off", "now": "2020-01-01"}\n'
    Path("lines.jsonl").write_text(lines)
    options = ("--now", "2026-03-14", "--context", "on", "--prompt", "So?", "--max-roots", 2)
    run("parse", "model.hvp", "-i", "lines.jsonl", "--format", "tree", *options)
    first = hvparse.Utterance("a", "2026-03-14", "on", "So?")
    assert asked == [([first, hvparse.Utterance("b", "2020-01-01", "off", "So?")], 2)]


def test_convert_keeps_the_catalog_on_request(run, tmp_path):
    source = tmp_path / "nlu.yml"
    source.write_text("nlu:\n- intent: go\n  examples: |\n    - to [NYC](city:New York)\n")
    assert "add --save-catalog" in run("convert", source).stderr
    (example,) = records(run("convert", source, "--save-catalog", tmp_path / "catalog.json"))
    assert (example["meaning"], example["concepts"][0]["children"][0]["start"]) == (
        'go(city="New York")',
        3,
    )
    assert json.loads((tmp_path / "catalog.json").read_text()) == {"city": {"New York": ["NYC"]}}
    run("convert", source, "--to", "bio", "--lossy", "--folder", tmp_path / "bio")
    assert (tmp_path / "bio/seq.out").read_text() == "O B-city\n"


def test_help_loads_no_heavy_library():
    code = "import sys, hvparse.app.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "click" in loaded.split()
    assert not {"numba", "numpy", "yaml", "jinja2", "starlette", "distributed"} & {*loaded.split()}


@pytest.mark.parametrize("test", ["shuffle", "sign"])
def test_compare(run, folder, test):
    write_examples(folder / "worse", [(text, "CHAT") for text, _ in lamps()] + trips())
    arguments = ("compare", "data.jsonl", "worse", "data.jsonl", "--test", test, "--trials", 999)
    found = records(run(*arguments, "--json"))[0]["exact_match"]
    assert found["a"] < found["b"] == 100 and found["p_value"] <= 0.001
    assert "concept accuracy" in run(*arguments).stdout


def test_trees_are_scored_with_or_without_evalb(run, folder):
    (folder / "gold").write_text(
        "(TOP (S (NP (DT a) (NN fan)) (VP (VB hums))))\n(TOP (NP (NN x)))\n"
    )
    (folder / "test").write_text("(S1 (S (DT a) (NN fan) (VP (VB hums))))\n(())\n")
    (folder / "params").write_text("LABELED 1\nDELETE_LABEL TOP\n")
    (scores,) = records(run("score", "gold", "test", "--json"))
    assert (scores["labelled_precision"], scores["labelled_recall"]) == (100, 50)
    assert (
        "Number of Skip  sentence  =      1"
        in run("score", "gold", "test", "--evalb", "params").stdout
    )
    assert records(run("compare", "gold", "test", "gold", "--json"))[0]["labelled_f"]["b"] == 100


def test_inspect_shows_words_and_negative_examples(run):
    words, negatives = run("inspect", "model.hvp").stdout.split("Negative examples")
    assert "kitchen" in words and "CITY" in negatives


def test_align(run):
    aligned = records(run("align", "model.hvp", "data.jsonl"))
    assert [record["meaning"] for record in aligned] == [m for _, m in lamps() + trips()]
    assert aligned[0]["concepts"][0]["children"][0]["start"] == len("turn on the ")


def test_a_dev_file_inside_the_folder_is_not_trained_on(run, tmp_path):
    write_examples(tmp_path / "train.jsonl", lamps())
    dev = write_examples(tmp_path / "dev.jsonl", lamps()[:3])
    result = run("train", tmp_path, "--dev", dev, "-o", tmp_path / "model")
    assert (result.stdout, f"from {len(lamps())} examples" in result.stderr) == ("", True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train absent.jsonl -o m", "absent.jsonl: cannot read"),
        ("train data.jsonl -o data.jsonl", "is not a model; choose another name"),
        ("train data.jsonl -o absent/m", "does not exist"),
        ("train data.jsonl -o m --language xx", "no language 'xx'"),
        ("train data.jsonl -o m --catalog data.jsonl", "data.jsonl:2: not valid JSON"),
        ("parse data.jsonl hello", "not an hvparse model"),
        ("parse model.hvp hello --now Friday", "ISO 8601"),
        ("parse model.hvp hello --context on(", "in the context"),
        ("parse absent hello", "absent: cannot read"),
        ("eval model.hvp data.jsonl --html data.jsonl", "is not a page"),
        ("convert data.jsonl --to bio", "do not fit BIO"),
        ("convert data.jsonl --split test", "no partition 'test'"),
        ("convert data.jsonl --save-catalog data.jsonl", "exists"),
        ("eval data.jsonl", "give a MODEL"),
        ("eval model.hvp data.jsonl --paper", "add --folds"),
        ("eval --folds 999 data.jsonl", "999 folds"),
    ],
)
def test_a_mistake_gets_one_message(run, arguments, message):
    result = run(*arguments.split())
    assert (result.exit_code != 0, result.stdout) == (True, "")
    assert message in result.stderr

import json

import pytest

import hvparse
from hvparse import InputError
from hvparse.formats import detection, names
from hvparse.formats.material import gather


def line(text, **fields):
    return json.dumps({"text": text, "meaning": "a"} | fields) + "\n"


@pytest.mark.parametrize(
    "splits",
    [
        {"train.jsonl": "train", "dev.jsonl": "dev", "test.jsonl": "test"},
        {"all.jsonl": "train", "tests/hard.jsonl": "test", "TestSet.jsonl": "test"},
        {"orders.jsonl": "train", "orders_test.jsonl": "test", "de.valid.jsonl": "dev"},
        {"train_1.jsonl": "train", "test_noisy.jsonl": "test"},
        {"test_drive.jsonl": "", "contest.jsonl": "", "dev_tools.jsonl": ""},
        {"test.jsonl": ""},
    ],
)
def test_a_folders_test_and_dev_files_are_held_out(saved, tmp_path, splits):
    for name in splits:
        saved(name, line(name))
    examples = hvparse.read(tmp_path)
    assert {example.text: example.split for example in examples} == splits
    trained = {example.text for example in gather(examples).examples}
    assert trained == {name for name, split in splits.items() if split in ("train", "")}
    assert len(gather(hvparse.read(tmp_path, split="all")).examples) == len(splits)


def test_a_test_files_synonyms_do_not_reach_training(saved, tmp_path):
    saved("nlu.yml", "nlu:\n- intent: go\n  examples: |\n    - to [Bern](city)\n")
    saved("test.yml", "nlu:\n- intent: go\n  examples: |\n    - to [Wien](city:Vienna)\n")
    assert gather(hvparse.read(tmp_path)).catalog.entries == {}


def test_results_are_passed_over_beside_examples(saved, tmp_path, caplog):
    saved("out/parsed.jsonl", line("guessed", confidence=0.5))
    assert [example.text for example in hvparse.read(tmp_path)] == ["guessed"]
    saved("a.jsonl", line("given"))
    assert [example.text for example in hvparse.read(tmp_path)] == ["given"]
    assert "parsed.jsonl: passed over, as it holds results" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "known_as"),
    [
        ("a.json", '{"luis_schema_version": "7.0.0", "intents": [], "utterances": []}', "LUIS"),
        ("a.json", '{"interactionModel": {}}', "Alexa"),
        ("a.json", '[{"data": [{"text": "hi"}], "isTemplate": false}]', "Dialogflow agent"),
        ("a.ods", "", "OpenDocument"),
    ],
)
def test_a_known_format_that_is_not_read_is_named(saved, tmp_path, name, content, known_as):
    for path in (saved(name, content), tmp_path):
        with pytest.raises(InputError, match=known_as):
            hvparse.read(path)


@pytest.mark.parametrize("label", ["tools", "lists", "input", "messages", "label", "intents"])
def test_a_catalog_is_not_taken_for_data(saved, tmp_path, caplog, label):
    saved("a.jsonl", line("given"))
    saved("catalog.json", json.dumps({label: ["saw"], "text": ["hi"], "name": {"Ada": []}}))
    assert len(hvparse.read(tmp_path)) == 1 and not caplog.text


def test_help_names_every_format():
    tables = detection.RECORD_FORMATS | detection.LINE_FORMATS | detection.ARCHIVE_FORMATS
    assert set(names.READERS) == {*tables, *detection.OTHER_NAMES} - {"markdown"}


@pytest.mark.parametrize(
    ("record", "meaning"),
    [
        ({"utterance": "to Bern", "label": "go"}, "go"),
        ({"Text": "to Bern", "Intent": "go", "slots": {"to": "Bern"}}, 'go(to="Bern")'),
        (
            {
                "text": "to Bern",
                "intent": "go",
                "entities": [{"entity": "to", "start": 3, "end": 7}],
            },
            'go(to="Bern")',
        ),
        ({"text": "to Bern", "intent": "nlu_fallback"}, ""),
    ],
)
def test_a_record_with_an_intent(meanings, caplog, record, meaning):
    assert meanings("a.jsonl", json.dumps(record)) == [("to Bern", meaning)]
    assert not caplog.text

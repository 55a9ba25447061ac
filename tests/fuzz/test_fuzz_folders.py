"""Whatever one file of a folder or workbook holds, the whole is read or raises `InputError`."""

import contextlib
import datetime
import json
import zipfile

import openpyxl
import pytest
from fuzzing import as_bytes, mutate_bytes, mutate_file, rounds

import hvparse
from hvparse import InputError
from hvparse.formats.material import gather
from hvparse.formats.vectors_file import read_vectors

ENTRY = {"value": "Oslo", "synonyms": ["Oslo", "Kristiania"]}
PIECES = [
    {"text": "Oslo", "alias": "to", "meta": "@city"},
    {"text": " today", "alias": "day", "meta": "@sys.date"},
]
PARAMETER = {"id": "code", "entityType": "@code"}
DUCKLING = {"name": "DucklingEntityExtractor", "dimensions": ["time"], "locale": "en_GB"}
FOLDERS = {
    "Dialogflow ES": {
        "agent.json": [{"language": "en"}],
        "intents/go.json": [{"name": "go", "priority": 1, "fallbackIntent": False}],
        "intents/go_usersays_en.json": [[{"data": PIECES, "isTemplate": False}]],
        "entities/city.json": [{"name": "city", "isRegexp": False}],
        "entities/city_entries_en.json": [[ENTRY]],
    },
    "Dialogflow CX": {
        "agent.json": [{"defaultLanguageCode": "en"}],
        "intents/go/go.json": [{"displayName": "go", "parameters": [PARAMETER]}],
        "intents/go/trainingPhrases/en.json": [
            {"trainingPhrases": [{"parts": [{"text": "A1", "parameterId": "code"}]}]}
        ],
        "entityTypes/code/code.json": [{"kind": "KIND_REGEXP"}],
        "entityTypes/code/entities/en.json": [{"entities": [{"value": "A\\d", "synonyms": []}]}],
    },
    "Rasa": {
        "config.yml": [
            {"language": "en", "pipeline": [DUCKLING, {"name": "FallbackClassifier"}]},
        ],
        "domain.yml": [{"intents": ["go"], "responses": {"utter_faq/go": [{"text": "Yes."}]}}],
        "data/nlu.yml": "nlu:\n- intent: faq/go\n  examples: |\n    - to [Oslo](city)\n",
    },
}


def read(path):
    examples, *_ = gather(hvparse.read(path))
    return examples


@pytest.mark.parametrize("kind", FOLDERS)
def test_a_folder_with_a_mutated_file_is_read_or_refused(kind, tmp_path):
    files = FOLDERS[kind]
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(as_bytes(content))
    assert read(tmp_path)
    for seed, chance in rounds(40):
        name = chance.choice(sorted(files))
        print("round", seed, name)
        (tmp_path / name).write_bytes(mutate_file(files[name], chance))
        with contextlib.suppress(InputError):
            read(tmp_path)
        (tmp_path / name).write_bytes(as_bytes(files[name]))


def test_a_mutated_workbook_is_read_or_refused(tmp_path):
    path = tmp_path / "a.xlsx"
    book = openpyxl.Workbook()
    book.active.append(["intent", "text", "seats", "now"])
    book.active.append(["go", "2 seats", 2, datetime.date(2031, 5, 6)])
    book.active.append([None, "3 seats", 3, None])
    book.active.merge_cells("A2:A3")
    book.save(path)
    assert len(read(path)) == 2
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    for seed, chance in rounds(15):
        name = chance.choice([*parts, *["xl/worksheets/sheet1.xml"] * len(parts)])
        print("round", seed, name)
        with zipfile.ZipFile(path, "w") as archive:
            for part, content in parts.items():
                archive.writestr(part, mutate_bytes(content, chance) if part == name else content)
        with contextlib.suppress(InputError):
            read(path)


def test_mutated_word_vectors_are_read_or_refused(tmp_path):
    path = tmp_path / "a.vec"
    for seed, chance in rounds(25):
        print("round", seed)
        path.write_bytes(mutate_file("3 2\ntea 0.5 -1\nrice 1e-3 2\nsoup 0 .25\n", chance))
        with contextlib.suppress(InputError):
            vectors = [vector.tolist() for vector in read_vectors(path, ["soup"]).values()]
            assert len(set(map(len, vectors))) == 1
            json.dumps(vectors, allow_nan=False)

"""Snips' YAML, Dialogflow's exports and MTOP."""

import json
import shutil

import pytest

import hvparse
from hvparse import InputError
from hvparse.formats.material import background_of

SNIPS_INTENT = """---
type: intent
name: ride
slots:
  - {name: to, entity: town}
utterances:
  - to [to](Wien) [when:snips/datetime](on Monday)
  - "[to] please"
  - no
"""
SNIPS_ENTITY = "type: entity\nname: town\nvalues:\n  - Graz\n  - [Vienna, Wien]\n"


def test_snips_yaml(saved, tmp_path):
    saved("a.yaml", SNIPS_INTENT)
    saved("b.yaml", SNIPS_ENTITY)
    examples = hvparse.read(tmp_path)
    assert [(e.text, str(e.meaning)) for e in examples] == [
        ("to Wien on Monday", 'ride(to="Vienna", when="on Monday")'),
        ("Graz please", 'ride(to="Graz")'),
        ("no", "ride"),
    ]
    assert examples[1].source.endswith("a.yaml:8")
    assert background_of(examples)[0].types == {"when": "datetime"}
    with pytest.raises(InputError, match=":8: the entity 'city' has no values"):
        hvparse.read(saved("c.yaml", SNIPS_INTENT.replace("[to] ", "[city] ")))


TOWNS = [{"value": "Vienna", "synonyms": ["Vienna", "Wien"]}]
ES = {
    "agent.json": {"language": "de"},
    "intents/a_ride.json": {"name": "a/ride"},
    "intents/a_ride_usersays_de.json": [
        {
            "data": [
                {"text": "zwei ", "alias": "seats", "meta": "@sys.number"},
                {"text": "nach ", "meta": "@sys.ignore"},
                {"text": "Wien", "alias": "to", "meta": "@town"},
            ]
        }
    ],
    "intents/a_ride_usersays_en.json": [{"data": [{"text": "a ride"}]}],
    "intents/other.json": {"name": "other", "fallbackIntent": True},
    "intents/other_usersays_de.json": [{"data": [{"text": "hm"}]}],
    "entities/town.json": {"name": "town"},
    "entities/town_entries_de.json": TOWNS,
}
PARTS = [
    {"text": "zwei", "parameterId": "seats"},
    {"text": " nach "},
    {"text": "Wien", "parameterId": "to"},
]
CX = {
    "agent.json": {"defaultLanguageCode": "de"},
    "intents/a/a.json": {
        "displayName": "a/ride",
        "parameters": [
            {"id": "seats", "entityType": "@sys.number"},
            {"id": "to", "entityType": "@town"},
        ],
    },
    "intents/a/trainingPhrases/de.json": {"trainingPhrases": [{"parts": PARTS}]},
    "intents/b/b.json": {"displayName": "Default Negative Intent", "isFallback": True},
    "intents/b/trainingPhrases/de.json": {"trainingPhrases": [{"parts": [{"text": "hm"}]}]},
    "entityTypes/town/town.json": {"kind": "KIND_MAP"},
    "entityTypes/town/entities/de.json": {"entities": TOWNS},
}


@pytest.mark.parametrize("files", [ES, CX], ids=["ES", "CX"])
def test_a_dialogflow_agent_zipped_or_not(saved, tmp_path, files):
    for name, content in files.items():
        saved(f"in/agent/{name}", json.dumps(content))
    packed = shutil.make_archive(tmp_path / "out/agent", "zip", tmp_path / "in")
    for path in (tmp_path / "in/agent", tmp_path / "in", packed, tmp_path / "out"):
        examples = hvparse.read(path)
        assert [(e.text, str(e.meaning)) for e in examples] == [
            ("zwei nach Wien", 'a/ride(seats="zwei", to="Vienna")'),
            ("hm", ""),
        ]
        catalog, schema = background_of(examples)
        assert (catalog.types, schema.language) == ({"seats": "number"}, "de")


@pytest.mark.parametrize("tokens", ["", '\t{"tokens": []}'])
def test_mtop(saved, tokens):
    tree = "[IN:CALL [SL:WHO Ann 's son ] [SL:APP Ann ] ]"
    row = f"71\tIN:CALL\t5:14:SL:WHO,18:21:SL:APP\tring Ann's son on Ann\tcalls\ten_XX\t{tree}"
    (example,) = hvparse.read(saved("a.txt", row + tokens + "\n"))
    assert example.text == "ring Ann's son on Ann"
    assert [c[1:4] for c in example.meaning[0].children] == [("Ann's son", 5, 14), ("Ann", 18, 21)]


def test_a_word_that_is_a_number_is_not_conlls_numbering(meanings):
    assert meanings("a.conll", "1 CD B-n\n\n1984 CD O\n1985 CD O\n\nhi UH O\n") == [
        ("1", 'n="1"'),
        ("1984 1985", ""),
        ("hi", ""),
    ]

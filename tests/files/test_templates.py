import itertools
import json

import hassil
import pytest
import yaml

import hvparse
from hvparse import InputError
from hvparse.formats.material import gather
from hvparse.formats.templates import sampling

TEMPLATES = """language: en
intents:
  brew:
    data:
    - sentences:
      - "<make> {cups} cup[s] of {leaf} [tea]"
      - "(<make> tea;in the {room})"
      slots: {hot: true}
  note:
    data:
    - sentences: ["note [that] {text}"]
  cool:
    data:
    - sentences: ["cool by {1..5:degrees}", "(chill|ice) the {pot}"]
      requires_context: {kind: glass}
  polish:
    data:
    - sentences: ["polish the {pot}"]
      requires_context: {kind: silver}
"""
COMMON = """expansion_rules:
  make: (make|brew|fix [me|us])
lists:
  cups:
    range: {from: 1, to: 9}
  leaf:
    values:
    - {in: "[pepper]mint", out: mint}
    - no
  pot:
    values:
    - {in: jug, out: 7, context: {kind: glass}}
    - {in: urn, out: 8, context: {kind: steel}}
  text:
    wildcard: true
"""
ROOMS = {"room": {"den": ["snug"], "shed": []}}


@pytest.fixture
def samples(saved, tmp_path):
    saved("a.yaml", TEMPLATES)
    saved("common.yaml", COMMON)
    return hvparse.read(tmp_path)


def test_samples_have_the_meanings_that_hassil_gives(samples):
    document = yaml.safe_load(TEMPLATES + COMMON.replace("- no", "- 'no'"))
    intents = hassil.Intents.from_dict(document)
    lists = {"room": hassil.TextSlotList.from_strings(["den"])}
    for example in samples:
        (root,) = example.meaning
        text = example.text.replace("{room}", "den").replace("{text}", "it")
        context = {"kind": "glass"} if "cool" in text else None
        match = hassil.recognize(text, intents, lists, intent_context=context)
        values = {"room": "den", "text": "it"}
        assert match.intent.name == root.label
        assert {name: entity.value for name, entity in match.entities.items()} == {
            c.label: values.get(c.label, c.value) for c in root.children
        }
    assert {example.meaning[0].label for example in samples} == {"brew", "note", "cool"}
    assert samples[0].background.catalog["leaf"] == {"mint": ["peppermint"], "no": []}
    assert samples[0].source.endswith("a.yaml:6")


def test_every_branch_is_seen_even_past_the_quota(meanings, monkeypatch):
    monkeypatch.setattr(sampling, "_USUAL_SAMPLES", 1)
    words = [f"w{n}" for n in range(40)]
    nested = "".join(f"({word}|" for word in words[:20]) + "x" + ")" * 20
    rare = f"{nested} [[[({'|'.join(words[20:])})]]]"
    read = meanings("a.json", json.dumps({"intents": {"a": {"data": [{"sentences": [rare]}]}}}))
    assert {word for text, _ in read for word in text.split()} == {*words, "x"}
    assert len(read) < 30


def test_a_huge_grammar_is_sampled_within_the_limit(meanings, monkeypatch, caplog):
    monkeypatch.setattr(sampling, "MAX_SAMPLES", 50)
    choice = "(" + "|".join(map("".join, itertools.product("abcd", repeat=3))) + ")"
    document = {"intents": {"a": {"data": [{"sentences": [" ".join([choice] * 9)]}]}}}
    assert len(meanings("a.json", json.dumps(document))) <= 50
    assert "leave some branches unseen" in caplog.text


def test_a_name_of_no_known_kind_goes_to_the_block_that_accepts_more(meanings):
    def intent(sentence, *kinds):
        return {"data": [{"sentences": [sentence], "requires_context": {"kind": list(kinds)}}]}

    intents = {"dock": intent("(stop|park) {it}", "mower"), "off": intent("stop {it}", "fan", "tv")}
    assert set(meanings("a.json", json.dumps({"intents": intents}))) == {
        ("park {it}", 'dock(it="{it}")'),
        ("stop {it}", 'off(it="{it}")'),
    }


def test_the_catalog_fills_open_lists(samples, caplog):
    slots = [
        (concept.label, concept.value, example.text[concept.start : concept.end])
        for example in gather(samples, catalog=ROOMS).examples
        for _, concept in example.meaning.walk()
        if concept.start is not None
    ]
    rooms = {(value, words) for label, value, words in slots if label == "room"}
    notes = [(value, words) for label, value, words in slots if label == "text"]
    assert rooms >= {("den", "den"), ("den", "snug"), ("shed", "shed")}
    assert {value for value, _ in rooms} == {"den", "shed"}
    assert all(value == words for value, words in notes) and len(set(notes)) > 20
    assert not caplog.text
    assert not any("{" in example.text for example in gather(samples).examples)
    assert "leave the lists room open" in caplog.text


def test_a_number_outside_its_range_is_invalid(saved):
    data = [{"sentences": ["dim to {0..60:level}"]}, {"sentences": ["set it to {40..100:level}"]}]
    samples = hvparse.read(saved("a.json", json.dumps({"intents": {"dim": {"data": data}}})))
    parser = hvparse.train(samples, jobs=1)
    inside, *outside = parser.parse_many(f"dim to {n}" for n in (100, 140, -5, 2.5))
    assert inside.confidence > 0.8 and not inside.invalid
    assert all(each.invalid == ("dim.level",) and each.confidence < 0.5 for each in outside)


def test_open_lists_are_filled_for_scoring_and_aligning_too(saved):
    intents = {"air": {"data": [{"sentences": ["(air|open up) the {room} [now]"]}]}}
    samples = hvparse.read(saved("a.json", json.dumps({"intents": intents})))
    parser = hvparse.train(samples, catalog=ROOMS, jobs=1)
    assert hvparse.evaluate(parser, samples)["exact_match"] > 80
    assert {e.meaning[0].children[0].value for e in parser.align(samples)} == {"den", "shed"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("<make> tea", "<mkae> tea"), ":7: there is no rule <mkae>"),
        (("cup[s]", "cup[s"), ":6: hassil cannot read the template"),
        (("(make|brew", "(<make> it|brew"), ":6: a rule refers to itself"),
        (("from: 1", "from: 10"), "hassil cannot read the list 'cups'"),
        (('"(<make> tea;in the {room})"', "{room} tea"), ':7: .*"quotes"'),
    ],
)
def test_a_fault_is_named_with_its_line(meanings, change, message):
    with pytest.raises(InputError, match=message):
        meanings("a.yaml", (TEMPLATES + COMMON).replace(*change))

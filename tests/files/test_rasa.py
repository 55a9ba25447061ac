import itertools
import json
import re

import pytest
from corpora import spans

import hvparse
from hvparse import InputError

BOT = """version: "3.1"
nlu:
- intent: no
  examples: |
    - nope [sic]
    - switch it [on](state) at [7:30](time) in [010](room)
- intent: fly
  examples: |
    - from [Oslo]{"entity": "city", "role": "from"} to [the Smoke](city:London)
    - stay in [Riga][{"entity": "city"}, {"entity": "stop", "role": "night"}]
- intent: order
  examples:
  - text: |
      [two]{"entity": "count", "value": 2, "group": 1} [teas]{"entity": "drink", "group": 1} \
and a [latte]{"entity": "drink", "group": "2"}
    metadata: {mood: calm}
  - text: a [M](size) or [medium](size) tea, [5](length) [m](unit) away
- synonym: medium
  examples: |
    - M
- lookup: city
  examples: |
    - Tromsø
- regex: room
  examples: |
    - \\d{3}
"""


def test_every_kind_of_item_and_entity(saved):
    examples = hvparse.read(saved("nlu.yml", BOT))
    assert [str(example.meaning) for example in examples] == [
        "no",
        'no(state="on", time="7:30", room="010")',
        'fly(from(city="Oslo"), city="London")',
        'fly(city+stop:night="Riga")',
        'order(group(count=2, drink="teas"), group(drink="latte"))',
        'order(size="medium", size="medium", length="5", unit="m")',
    ]
    assert [example.text for example in examples[:3:2]] == ["nope [sic]", "from Oslo to the Smoke"]
    assert spans(examples[2]) == {"city": "the Smoke"}
    assert examples[2].source.endswith("nlu.yml:9")
    assert examples[0].background.catalog == {
        "city": {"London": ["the Smoke"], "Tromsø": []},
        "size": {"medium": ["M"]},
        "room": {"$regex": [r"\d{3}"]},
    }


def test_round_trip(saved):
    examples = hvparse.read(saved("nlu.yml", BOT))
    again = hvparse.read(saved("again.yml", hvparse.convert(examples, "rasa")))
    assert again == examples
    assert again[0].background.catalog == examples[0].background.catalog


def test_replies_have_roles_groups_and_shared_spans(saved):
    examples = hvparse.read(saved("nlu.yml", BOT))
    schema = examples[0].background.schema
    flight, stay, order = (
        hvparse.to_rasa(hvparse.Result(e.text, e.meaning, 0.5), schema) for e in examples[2:5]
    )
    intent = {"name": "fly", "confidence": 0.5}
    assert flight == {
        "text": "from Oslo to the Smoke",
        "intent": intent,
        "intent_ranking": [intent],
        "entities": [
            {"entity": "city", "start": 5, "end": 9, "value": "Oslo", "role": "from"},
            {"entity": "city", "start": 13, "end": 22, "value": "London"},
        ],
    }
    assert [(e["entity"], e.get("role"), e["start"]) for e in stay["entities"]] == [
        ("city", None, 8),
        ("stop", "night", 8),
    ]
    assert [(e["value"], e["group"]) for e in order["entities"]] == [
        (2, "1"),
        ("teas", "1"),
        ("latte", "2"),
    ]
    refusal = hvparse.to_rasa(hvparse.Result("zxq", hvparse.Meaning(), 0.0))
    assert (refusal["intent"]["name"], refusal["entities"]) == ("nlu_fallback", [])


def item(kind, name, lines):
    return f"- {kind}: {name}\n  examples: |\n" + "".join(f"    - {line}\n" for line in lines)


def test_a_bots_folder_trains_with_all_that_it_holds(saved, tmp_path):
    towns = ["Oslo", "Bern", "Riga", "Kyiv", "Nice", "Graz", "Cork", "Lyon"]
    people = ["Ada", "Noor", "Ipek", "Tom", "Mira", "Olek", "Sana", "Yuki"]
    codes = [f"{name[-1]}qq{name[:2]}" for name in people]
    lines = [
        f"find [{name}]({label})"
        for label, names in (("town", towns), ("person", people), ("code", codes))
        for name in names
    ]
    saved("domain.yml", "intents:\n- find\n")
    saved("endpoints.yml", "nlu:\n  url: somewhere\n")
    saved("tests/test_nlu.yml", "nlu:\n" + item("intent", "held_out", ["never trained on"]))
    saved("data/stories.yml", "stories: []\n")
    saved("data/a.yaml", "nlu:\n" + item("intent", "find", lines))
    extras = item("lookup", "town", [*towns, "Ghent"]) + item("synonym", "Oslo", ["Christiania"])
    saved("data/more/b.yml", "nlu:\n" + extras + item("regex", "code", ["[a-z]qq[a-z]+"]))
    examples = hvparse.read(tmp_path)
    assert len(examples) == len(lines)
    # A filtered list still brings its files' lookups.
    parser = hvparse.train([example for example in examples if "Yuki" not in example.text])
    results = parser.parse_many(["find Ghent", "find christiania", "find zqqwe", "find Zelda"])
    assert [str(result.meaning) for result in results] == [
        'find(town="Ghent")',
        'find(town="Oslo")',
        'find(code="zqqwe")',
        'find(person="Zelda")',
    ]
    # A test file has no synonyms of its own, so the model's apply to its gold.
    test = saved("t.yml", "nlu:\n" + item("intent", "find", ["find [Christiania](town)"]))
    assert hvparse.evaluate(parser, hvparse.read(test))["exact_match"] == 100


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("nlu:\n- intent: a\n  examples: ''\n  intent: b\n", ":4: `intent` occurs twice"),
        ("nlu:\n- intent: a\n\texamples: ''\n", ":3: not valid YAML"),
        ("nlu:\n" + item("intent", "a", ["[x]{“entity”: “y”}"]), ":4: .*straight double quotes"),
        ("nlu:\n" + item("regex", "a", ["(x"]), ":4: .*not a regular expression"),
        ("stories: []\n", "no `nlu` key"),
    ],
)
def test_a_fault_is_named_with_its_line(meanings, content, message):
    with pytest.raises(InputError, match=message):
        meanings("nlu.yml", content)


@pytest.mark.parametrize(
    ("items", "read", "warning"),
    [
        ("- intent: a\n  examples: |\n    - hi\n    hello\n", [("hi", "a")], ":5: .*with '- '"),
        ("- intent: a\n  examples: >\n    - hi\n    - ho\n", [("hi", "a"), ("ho", "a")], "^$"),
        ("- intnet: a\n  examples: ''\n", [], ":2: .*no name"),
        ("- intent: a\n", [], ":2: .*no `examples`"),
        (item("intent", "a", ["to [Oslo](city"]), [("to [Oslo](city", "a")], ":4: .*markup"),
        (item("intent", "a", ['[x]{"entity": "y", "rol": 1}']), [("x", 'a(y="x")')], ":4: .*'rol'"),
        (item("intent", "a", ['[x]("y")']), [("x", 'a(y="x")')], "^$"),
        ("- intent: a\n  examples:\n  - gate #4 now\n", [("gate #4 now", "a")], "^$"),
        ("- intent: a\n  examples:\n  - text: hi # rare\n", [("hi", "a")], ":4: .*as a comment"),
    ],
)
def test_what_rasa_tolerates(meanings, caplog, items, read, warning):
    assert meanings("nlu.yml", "nlu:\n" + items) == read
    assert re.search(warning, caplog.text)


MARKDOWN = """<!-- The first
draft -->
## intent:fly
- to [the Smoke](city) <!-- slang -->
* to [Bern]{"entity": "city", "role": "to"}

## synonym:London
- the Smoke

## lookup:city
  data/towns.txt
"""
OLD_JSON = {
    "common_examples": [
        {"text": "to the Smoke", "intent": "fly", "entities": [{"start": 3, "end": 12}]},
        {"text": "to Bern", "intent": "fly", "entities": [{"start": 3, "end": 7, "role": "to"}]},
    ],
    "entity_synonyms": [{"value": "London", "synonyms": ["the Smoke"]}],
    "lookup_tables": [{"name": "city", "elements": ["Graz"]}],
}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("nlu.md", MARKDOWN),
        (
            "nlu.json",
            json.dumps({"rasa_nlu_data": OLD_JSON}).replace('"start"', '"entity": "city", "start"'),
        ),
    ],
)
def test_markdown_and_json(saved, tmp_path, name, content):
    saved("data/towns.txt", "Graz\n")
    saved("data/stories.md", "## happy path\n* fly\n  - utter_done\n")
    saved(f"data/{name}", content)
    examples = hvparse.read(tmp_path)
    assert [str(e.meaning) for e in examples] == ['fly(city="London")', 'fly(to(city="Bern"))']
    assert examples[0].background.catalog == {"city": {"Graz": [], "London": ["the Smoke"]}}


def test_stale_offsets_make_no_synonym(saved):
    entity = {"entity": "city", "value": "Bern", "start": 3, "end": 7}
    data = {"common_examples": [{"text": "on to Bern", "intent": "fly", "entities": [entity]}]}
    (example,) = hvparse.read(saved("a.json", json.dumps({"rasa_nlu_data": data})))
    assert spans(example) == {"city": "Bern"} and not example.background.catalog


CONFIG = """language: de
pipeline:
- name: DucklingEntityExtractor
  dimensions: [time, number]
  timezone: Europe/Vienna
- name: FallbackClassifier
  threshold: 0.55
"""


@pytest.mark.parametrize("given", ["", "bot", "bot/data", "bot/data/nlu.yml"])
def test_a_repository_gives_its_bot_with_its_settings(saved, tmp_path, given):
    saved("bot/config.yml", CONFIG)
    saved("bot/domain.yml", "responses:\n  utter_faq/open:\n  - text: Ab neun.\n  utter_hi: []\n")
    intents = item("intent", "faq/open", ["wann offen"]) + item("intent", "faq/where", ["wo"])
    saved("bot/data/nlu.yml", "nlu:\n" + intents)
    wrong = [{"text": "wo", "intent": "faq/where", "intent_prediction": {"name": "faq/open"}}]
    saved("bot/results/intent_errors.json", json.dumps(wrong))
    saved("analysis/sample.csv", "text,intent\nhi,greet\n")
    examples = hvparse.read(tmp_path / given)
    schema = examples[0].background.schema
    assert [example.text for example in examples] == ["wann offen", "wo"]
    assert (schema.language, schema.fallback_threshold) == ("de", 0.55)
    assert schema.duckling == {"dimensions": ["time", "number"], "timezone": "Europe/Vienna"}
    assert schema.responses == {"faq/open": [{"text": "Ab neun."}], "faq/where": []}


def test_two_bots_are_not_mixed(saved, tmp_path):
    saved("a/config.yml", CONFIG)
    saved("b/domain.yml", "intents: []\n")
    with pytest.raises(InputError, match="holds 2 Rasa bots"):
        hvparse.read(tmp_path)


def test_roles_and_groups_are_learnt(saved):
    def entity(words, name, **more):
        return f"[{words}]{json.dumps({'entity': name} | more)}"

    lines = []
    for first, second in itertools.permutations(["tea", "latte", "mocha", "cocoa"], 2):
        for one, two in itertools.permutations(["small", "large"]):
            items = [
                f"{entity(size, 'size', group=group)} {entity(drink, 'drink', group=group)}"
                for group, size, drink in (("1", one, first), ("2", two, second))
            ]
            lines.append(f"a {items[0]} and a {items[1]}")
        swap = entity(first, "drink", role="old"), entity(second, "drink", role="new")
        lines.append("swap the {} for a {}".format(*swap))
    parser = hvparse.train(hvparse.read(saved("a.yml", "nlu:\n" + item("intent", "order", lines))))
    order, swap = (
        hvparse.to_rasa(parser.parse(text), parser.schema)["entities"]
        for text in ("a large tea and a large cocoa", "swap the mocha for a tea")
    )
    assert [e["value"] + e["group"] for e in order] == ["large1", "tea1", "large2", "cocoa2"]
    assert [(e["value"], e["role"]) for e in swap] == [("mocha", "old"), ("tea", "new")]

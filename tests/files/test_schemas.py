import json

import pytest

import hvparse
from hvparse.formats.json_schema import declared_shape, stored_schema
from hvparse.trees.schema import Schema


def branch(kind, value):
    return {"properties": {"kind": {"const": kind}, "to": value}, "required": ["kind", "to"]}


PARAMETERS = {
    "description": "Tune the radio.",
    "properties": {
        "volume": {"type": "integer", "minimum": 0, "maximum": 11, "description": "How loud."},
        "rate": {"type": "number", "minimum": 0, "exclusiveMinimum": True},
        "day": {"anyOf": [{"type": "string", "format": "date"}, {"type": "null"}]},
        "until": {"$ref": "#/properties/day/anyOf/0", "description": "The last day."},
        "change": {
            "oneOf": [branch("bass", {"type": "integer"}), branch("band", {"enum": ["am", "fm"]})]
        },
        "preset": {"type": ["string", "integer"]},
        "rooms": {"anyOf": [{"enum": ["all"]}, {"type": "array", "items": {"type": "integer"}}]},
    },
}
SCHEMA = stored_schema(json.loads(json.dumps({"shapes": {"tune": declared_shape(PARAMETERS)}})))


@pytest.mark.parametrize(
    ("arguments", "invalid"),
    [
        ("volume=11, rate=0.5", ()),
        ("volume=12", ("tune.volume",)),
        ("volume=-1, rate=0", ("tune.volume", "tune.rate")),
        ('volume="loud"', ("tune.volume",)),
        ("volume(up=1)", ("tune.volume",)),
        ("volume=1, volume=2", ("tune.volume",)),
        ('change(kind="bass", to=7)', ()),
        ('change(kind="band", to="fm")', ()),
        ('change(kind="band", to=7)', ("tune.change.to",)),
        ('change(kind="bass", to="fm")', ("tune.change.to",)),
        ('rooms="all"', ()),
        ("rooms=1, rooms=2", ()),
        ('rooms="some"', ("tune.rooms",)),
    ],
)
def test_arguments_that_break_their_schema(arguments, invalid):
    assert SCHEMA.invalid(hvparse.parse_meaning(f"tune({arguments})")) == invalid


def test_a_union_gives_the_branch_that_fits():
    meaning = hvparse.parse_meaning('tune(change(kind="bass", to="7"), preset=3, rooms=2)')
    (call,) = hvparse.to_tool_calls(hvparse.Example("", meaning), SCHEMA)
    assert call["arguments"] == {"change": {"kind": "bass", "to": 7}, "preset": 3, "rooms": [2]}
    assert SCHEMA.missing(hvparse.parse_meaning('tune(change(kind="band"))')) == ("tune.change.to",)


def test_descriptions_and_formats_are_kept():
    assert SCHEMA.descriptions() == {
        ("tune",): "Tune the radio.",
        ("tune", "volume"): "How loud.",
        ("tune", "until"): "The last day.",
    }
    assert SCHEMA.shapes["tune"]["properties"]["until"]["format"] == "date"
    assert Schema(**SCHEMA.as_json()) == SCHEMA


@pytest.mark.parametrize("shape", [{"minimum": "0"}, {"anyOf": []}, {"items": {"anyOf": [1]}}])
def test_a_damaged_shape_is_refused(shape):
    with pytest.raises((TypeError, ValueError, AttributeError)):
        stored_schema({"shapes": {"tune": shape}})


def test_a_call_that_drops_a_value_of_its_enums_is_doubted():
    examples = [(f"tune in at volume {n}", f"tune(volume={n})") for n in range(1, 6)]
    shape = declared_shape({"properties": {"band": {"enum": ["long_wave", "in"]}}})
    parser = hvparse.train(examples, schema=Schema({"tune": shape}), jobs=1)
    result = parser.parse("tune in long wave at volume 3")
    assert [stretch.text for stretch in result.unexplained] == ["long wave"]
    assert 0 < result.confidence < 0.5
    assert parser.parse("tune in at volume 3").confidence > 0.8

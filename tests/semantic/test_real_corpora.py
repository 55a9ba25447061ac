"""Accuracy floors on dev sets, a few points under what the defaults reach."""

import pytest

import hvparse


@pytest.mark.parametrize(
    ("task", "options", "floor"),
    [
        ("snips", {}, 80),
        ("hhtt", {"ordered": True}, 63),
        ("hass-en", {}, 77),
        ("cs-restaurant", {"language": "cs"}, 70),
        ("top-weather-25", {}, 62),
        ("top-reminder-25", {}, 34),
    ],
)
def test_exact_match(data, task, options, floor):
    parser = hvparse.train(hvparse.read(data / "tasks" / task / "train.jsonl"), **options)
    assert not parser.unaligned
    assert (
        hvparse.evaluate(parser, hvparse.read(data / "tasks" / task / "dev.jsonl"))["exact_match"]
        > floor
    )


def test_pizza_with_its_catalog(data):
    folder = data / "tasks" / "pizza"
    scores = hvparse.cross_validate(
        hvparse.read(folder / "train.jsonl"), 3, catalog=folder / "catalog.json"
    )
    assert scores["exact_match"] > 80

"""Accuracy floors on dev sets, a few points under what the defaults reach."""

import pytest

import hvparse


@pytest.mark.parametrize(
    ("task", "options", "floor"),
    [
        ("hhtt", {"ordered": True}, 65),
        ("hass-en", {}, 85),
        ("top-weather-25", {}, 66),
    ],
)
def test_exact_match(data, task, options, floor):
    folder = data / "tasks" / task
    parser = hvparse.train(hvparse.read(folder / "train.jsonl"), **options)
    assert not parser.unaligned
    assert hvparse.evaluate(parser, hvparse.read(folder / "dev.jsonl"))["exact_match"] > floor


def test_pizza_with_its_catalog(data):
    folder = data / "tasks" / "pizza"
    scores = hvparse.cross_validate(
        hvparse.read(folder / "train.jsonl"), 3, catalog=folder / "catalog.json"
    )
    assert scores["exact_match"] > 92

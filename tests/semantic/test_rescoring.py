"""Reranking, confidence, refusal and suspects."""

import dataclasses
import itertools
import json
import logging
import random

import numpy as np
import pytest
from corpora import lamps, write_examples

import hvparse
from hvparse.lattice.parses import Parses
from hvparse.ml.listwise import Lists, fit_listwise
from hvparse.semantic.data.symbols import BOTTOM, Inventory, Kind, Symbol
from hvparse.semantic.rescore import count_features, events, tuning
from hvparse.semantic.rescore.reranking import HIDDEN
from hvparse.semantic.training.held_out import parse_held_out
from hvparse.trees.examples import as_examples


def name(chance):
    return "".join(chance.choice(letters) for letters in ["bdgklmnprst", "aeiou"] * 3)


def coin_tosses(count, seed):
    """A text's verb makes its intent right 95, 75 or 55 times in a hundred."""
    chance = random.Random(seed)
    odds = {"spin": 0.95, "play": 0.75, "start": 0.55}
    picks = [(chance.choice(list(odds)), name(chance)) for _ in range(count)]
    return [
        (
            f"please {verb} {title}",
            f'{"song" if chance.random() < odds[verb] else "game"}(title="{title}")',
        )
        for verb, title in picks
    ]


def test_confidence_is_calibrated_and_in_scope_text_is_kept(caplog):
    caplog.set_level(logging.INFO)
    parser = hvparse.train(coin_tosses(600, 0), dev=coin_tosses(600, 1))
    assert "Exact match on 600 held-out examples" in caplog.text
    evaluation = hvparse.evaluate(parser, coin_tosses(2000, 2))
    assert evaluation.calibration_error < 5
    results = parser.parse_many(text for text, _ in coin_tosses(2000, 2))
    assert sum(not result.meaning for result in results) <= 20
    assert not parser.parse("who painted the ceiling of this hall").meaning


def test_fitted_weights_are_those_that_made_the_choices():
    chance = np.random.default_rng(0)
    truth = np.array([1.5, -0.5, 0.0])
    features = chance.normal(size=(3000, 4, 3))
    chosen = (features @ truth + chance.gumbel(size=(3000, 4))).argmax(axis=1)
    lists = Lists(np.full(3000, 4), features.reshape(-1, 3), np.eye(4, dtype=bool)[chosen].ravel())
    assert fit_listwise(lists, np.zeros(3), np.ones(3)) == pytest.approx(truth, abs=0.08)
    assert fit_listwise(lists, np.ones(3), np.full(3, 1e-4)) == pytest.approx(np.ones(3), abs=0.01)


def test_count_features_equal_witten_bell_by_hand_and_see_whole_meanings():
    names = [name(random.Random(seed)) for seed in range(12)]
    examples = [(f"go {a} {b}", f'go(a="{a}", b="{b}")') for a, b in itertools.pairwise(names)]
    model = hvparse.train([*examples, ("stop", "stop")])._model
    rows = []
    decoder = hvparse.Parser(model)._pipeline.text_parser.decoder
    stack = {path[-1]: number for number, path in enumerate(model.inventory.label_paths) if path}
    state = model.inventory.stacks.state
    for last in (state(stack["b"], 1), state(stack["a"], 1), state(stack["a"], 2)):
        path = np.array([state(stack["go"], 0), state(stack["a"], 1), last], np.int32)
        twice = np.array([0, 2]), np.ones(2), np.zeros((2, 2), int), np.array([0, 3, 6])
        parses = Parses(*twice, np.tile(path, 2), np.zeros(3, int), np.empty((0, 5), np.int32))
        seen = np.arange(3), np.array([0, 3]), np.empty((0, 3), int), np.zeros(3, bool)
        stacks, _, _, table = model.rescorer.count_features
        row, _ = count_features.count_feature_values(
            stacks, table, decoder.space.lattice.states, parses, *seen, count_features.COLUMNS
        )
        rows.append(row)
    whole, repeated, lacking = rows
    roots = np.log((11 + 2 * 0.01) / (12 + 2))  # Of twelve texts, eleven have this one of two sets.
    assert whole[events.SIBLING_SETS] == pytest.approx(roots + np.log((11 + 0.01) / 12), abs=0.01)
    assert lacking[events.SIBLING_SETS] == pytest.approx(roots + np.log(0.01 / 12), abs=0.01)
    assert repeated[events.REPEATED_SLOTS] < lacking[events.REPEATED_SLOTS] - 4
    assert lacking[events.MISSING_SLOTS] < whole[events.MISSING_SLOTS] - 2


def test_hidden_values_are_kept_where_they_gain_and_are_saved(tmp_path):
    """The lists pair roots with words in a way that the first stage's data says nothing of."""
    chance = random.Random(0)
    words = [name(chance) for _ in range(10)]
    tied = [(f"play {word}", root) for word in words for root in ("song", "game")] * 3
    told = [(f"play {word}", ("song", "game")[number % 2]) for number, word in enumerate(words)]
    model = hvparse.train(tied, dev=tied[:1])._model
    rescorer = dataclasses.replace(model.rescorer, hvs_share=0.0)
    held_out_lists = parse_held_out(
        dataclasses.replace(model, rescorer=rescorer), as_examples(told * 60), jackknifed=True
    )
    flat = held_out_lists.lists.features * 0
    flat[:, count_features.COLUMNS] = np.log(0.5) + np.random.default_rng(0).normal(
        0, 0.01, len(flat)
    )
    held_out_lists = held_out_lists._replace(lists=held_out_lists.lists._replace(features=flat))
    from_dev = held_out_lists._replace(jackknifed=~held_out_lists.jackknifed)
    assert tuning.tune(rescorer, [[from_dev]], 0, hvparse.Progress()).hidden is None
    rescorer = tuning.tune(rescorer, [[held_out_lists]], 0, hvparse.Progress())
    assert rescorer.hidden is not None and rescorer.weights[HIDDEN] > 0.3

    hvparse.Parser(dataclasses.replace(model, rescorer=rescorer)).save(tmp_path / "m")
    parser = hvparse.load(tmp_path / "m")
    assert parser.stages["reranker"] == "on, with hidden values"
    assert [str(parser.parse(text).meaning) for text, _ in told] == [root for _, root in told]


def test_stacks_are_composed_from_parents_and_children_that_training_had():
    a, b, c, d = (Symbol(label, Kind.PLAIN) for label in "abcd")
    inventory = Inventory([0, 0, 0, 1, 2, 3], [BOTTOM, a, b, c, c, d])
    assert inventory.composed(np.array([9, 5, 4, 5, 4, 3])).label_paths[6:] == [("b", "c", "d")]
    assert not inventory.composed(np.array([99, 98, 1, 98, 1, 1])).label_paths[6:]


def test_mislabelled_examples_are_listed_worst_first(run, tmp_path):
    wrong = [("turn on the hall lamp", 'off(room="hall")'), ("open the blinds", "on")]
    data = write_examples(tmp_path / "data.jsonl", [*lamps(), *lamps(), *wrong])
    run("train", data, "-o", tmp_path / "m")
    lines = [
        json.loads(line)
        for line in run("align", tmp_path / "m", data, "--suspects").stdout.splitlines()
    ]
    assert {(line["text"], line["meaning"]) for line in lines[:2]} == set(wrong)
    assert {line["parsed"] for line in lines[:2]} == {'on(room="hall")', "open"}
    assert lines[0]["doubt"] >= lines[1]["doubt"] > 0
    aligned = run("align", tmp_path / "m", data)
    assert len(aligned.stdout.splitlines()) == 2 * len(lamps()) + 2
    assert f"doubts {len(lines)} meanings" in aligned.stderr


def test_out_of_scope_dev_examples_do_not_turn_refusal_off():
    dev = [
        *lamps() * 2,
        *[("who won the big match last night", ""), ("sing me a ballad", "sing")] * 3,
    ]
    assert not hvparse.train(lamps(), dev=dev).parse("zxq vlorp").meaning

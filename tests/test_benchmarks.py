"""Each benchmark runs once on made-up data, so that none can rot.

A script with a `main` also has `tiny_arguments(data)`: the command line of its smallest run, or
None if it cannot run here. It may write inputs of its own in the folder `data`.
"""

import gc
import gzip
import importlib
import logging
import os
import re
import shutil
import sys
from pathlib import Path
from unittest.mock import patch

import pytest
from corpora import lamps, write_examples
from toy_treebank import bllip_text, gold_text, make_sentences

from hvparse.semantic.crf.configs import Schedule

FOLDER = Path(__file__).parents[1] / "benchmarks"
SCRIPTS = sorted(p.stem for p in FOLDER.glob("*.py") if "\ndef main(" in p.read_text("utf-8"))
PARTS = sorted(p.stem for p in FOLDER.glob("timing/*.py") if "\ndef run(" in p.read_text("utf-8"))
# These start servers, a cluster, spaCy or another script, so they are only imported.
NOT_RUN = {"serving", "features", "volume", "starting", "growing"}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    for name, examples in (("lamps", lamps()), ("tiny", lamps()[:8:2])):
        (task := folder / "tasks" / name).mkdir(parents=True)
        for part in ("train", "dev", "test"):
            write_examples(task / f"{part}.jsonl", examples)
    (demo := folder / "demo").mkdir()
    shutil.copy(task / "train.jsonl", demo / "examples.jsonl")
    (demo / "catalog.json").write_text('{"room": ["hall"]}')
    (bot := folder / "native/rasa/financial-demo/data/nlu").mkdir(parents=True)
    (bot / "nlu.yml").write_text("nlu:\n- intent: greet\n  examples: |\n    - hello\n")
    (toy := folder / "nbest/toy/reference").mkdir(parents=True)
    for seed, part in enumerate(("train", "dev", "test")):
        sentences = make_sentences(6, seed)
        (toy.parent / f"{part}.nbest.gz").write_bytes(gzip.compress(bllip_text(sentences).encode()))
        (toy.parent / f"{part}.gold.mrg").write_text(gold_text(sentences))
        for stage in ("1best", "reranked"):
            trees = (parses[0][1] + "\n" for _, parses in sentences)
            (toy / f"{part}.{stage}.mrg").write_text("".join(trees))
    return folder


@pytest.fixture(autouse=True)
def hurried(monkeypatch, data, run):
    """One epoch, no collecting of garbage between timings, and commands run in this process."""
    monkeypatch.syspath_prepend(FOLDER)
    monkeypatch.setattr(Schedule, "epochs_for", lambda *_: 1)
    monkeypatch.setattr("hvparse.app.demo.TIMETABLE", data / "demo")
    monkeypatch.setattr(gc, "collect", int)
    monkeypatch.setattr(gc, "freeze", int)
    costs = importlib.import_module("timing.costs")

    def command(*arguments, **_):
        if list(arguments[: len(costs.HVPARSE)]) == costs.HVPARSE:
            result = run(*arguments[len(costs.HVPARSE) :])
            assert result.exit_code == 0, result.output
        return costs.Cost(1.0, 1.0, 1.0, "")

    monkeypatch.setattr(costs, "command", command)
    level = logging.getLogger("hvparse").level
    with patch.dict(os.environ):
        yield
    logging.getLogger("hvparse").setLevel(level)


def imported(name):
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if error.name.startswith(("hvparse", "timing")):
            raise
        pytest.skip(f"{error.name} is not installed")


def assert_prints_a_table(script, arguments, capsys):
    with patch.object(sys, "argv", [script.__name__, *map(str, arguments)]):
        script.main()
    assert re.search(r"\|[-:|]+\|\n\|.*\d", capsys.readouterr().out)


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_benchmark_runs(name, data, capsys):
    script = imported(name)
    if (arguments := script.tiny_arguments(data)) is None:
        pytest.skip("it cannot run on made-up data")
    assert_prints_a_table(script, arguments, capsys)


@pytest.mark.parametrize("part", PARTS)
def test_a_part_of_the_speed_benchmark_runs(part, data, capsys):
    speed = imported("speed")
    assert imported(f"timing.{part}") and part in (*speed.USUAL, *speed.ON_REQUEST)
    if part not in NOT_RUN:
        _, _, *options = speed.tiny_arguments(data)
        assert_prints_a_table(speed, [data, part, *options], capsys)

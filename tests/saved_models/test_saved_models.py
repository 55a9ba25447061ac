"""Models as a release saved them from model-written data, with the answers that it then gave.

`format-2-*` come from commit 32c8e70, and `format-3-*` from the commit that added them. Their
encoders are tiny, with random weights. Never regenerate one.
"""

import json
from pathlib import Path

import pytest
from saved_answers import answers

import hvparse

MODELS = sorted(Path(__file__).parent.glob("*.hvp"))


def load(path):
    if "encoder" in path.stem:
        pytest.importorskip("onnxruntime")
    return hvparse.load(path)


def assert_answers_as_saved(model, path):
    found = answers(model, version=int(path.stem.split("-")[1]))
    saved = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
    assert [exact for exact, _ in found] == [exact for exact, _ in saved]
    for (_, numbers), (_, saved_numbers) in zip(found, saved, strict=True):
        assert numbers == pytest.approx(saved_numbers, abs=0.005)


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
def test_a_saved_model_gives_the_answers_that_it_gave(path):
    assert_answers_as_saved(load(path), path)


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
def test_it_gives_them_again_once_saved_in_the_current_format(path, tmp_path):
    load(path).save(tmp_path / "again.hvp")
    assert_answers_as_saved(hvparse.load(tmp_path / "again.hvp"), path)

"""A model with an encoder, as the release that began format 2 saved it, and its answers then.

Never regenerate the two files.
"""

import json
from pathlib import Path

import pytest

import hvparse

MODEL = Path(__file__).with_name("format-2-encoder.hvp")
ANSWERS = MODEL.with_suffix(".json")
TEXTS = ["Turn on the attic lamp!", "switch off the porch lamp", "the lamp", "open", "zxq"]


def answers(parser):
    """Each parse's concepts, with their spans; and the numbers that the encoder sways."""
    from hvparse.ml.encoder.pieces import Words

    results = parser.parse_many(TEXTS)
    network = parser._model.encoder.network
    (pieces,), _ = network._cutter.cut(Words(["the", "porch"], [False, True]))
    (scores,) = network._session.run(None, {"pieces": [pieces]})
    return {
        "concepts": [json.loads(hvparse.to_json(result))["concepts"] for result in results],
        "confidences": [round(result.confidence, 3) for result in results],
        "pieces": pieces,
        "scores": [round(score, 3) for score in scores[0, 1].tolist()],
    }


def test_a_model_with_an_encoder_still_gives_the_same_answers():
    pytest.importorskip("onnxruntime")
    found = answers(hvparse.load(MODEL))
    saved = json.loads(ANSWERS.read_text())
    for name in ("confidences", "scores"):
        assert found.pop(name) == pytest.approx(saved.pop(name), abs=0.01)
    assert found == saved

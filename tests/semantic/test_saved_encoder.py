"""A model with an encoder, as the release that began format 2 saved it, and its answers then.

Until that release, `python tests/semantic/test_saved_encoder.py` makes both files again. After it,
never regenerate them.
"""

import contextlib
import json
import string
import sys
import tempfile
from pathlib import Path

import pytest

import hvparse

MODEL = Path(__file__).with_name("format-2-encoder.hvp")
ANSWERS = MODEL.with_suffix(".json")
TEXTS = ["Turn on the attic lamp!", "switch off the porch lamp", "the lamp", "open", "zxq"]


def answers(parser):
    """Each reading's concepts, with their spans; and the numbers that the encoder sways."""
    from hvparse.semantic.encoder.pieces import Phrasing, cut

    results, encoder = parser.parse_many(TEXTS), parser._model.encoder
    (pieces,), _ = cut(encoder._running[0], Phrasing(["the", "porch"], [False, True]))
    return {
        "concepts": [json.loads(hvparse.to_json(result))["concepts"] for result in results],
        "confidences": [round(result.confidence, 3) for result in results],
        "pieces": pieces,
        "scores": [round(score, 3) for score in encoder._scores(pieces)[1].tolist()],
    }


def test_a_model_with_an_encoder_still_gives_the_same_answers():
    pytest.importorskip("onnxruntime")
    found, saved = answers(hvparse.load(MODEL)), json.loads(ANSWERS.read_text())
    for name in ("confidences", "scores"):
        assert found.pop(name) == pytest.approx(saved.pop(name), abs=0.01)
    assert found == saved


def save_tiny_encoder(folder, words):
    """One layer of random weights, and a piece for each of these words and for each letter."""
    import torch
    import transformers

    letters = [start + letter for letter in string.ascii_lowercase for start in ("", "##")]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted({*letters, *words})]
    Path(folder, "vocab.txt").write_text("\n".join(pieces))
    transformers.BertTokenizerFast.from_pretrained(folder).save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "max_position_embeddings": 32}
    config = transformers.BertConfig(
        vocab_size=len(pieces), num_hidden_layers=1, num_attention_heads=1, **sizes
    )
    torch.manual_seed(0)
    transformers.BertModel(config).save_pretrained(folder)


if __name__ == "__main__":
    sys.path.append(str(Path(__file__).parents[1]))
    from corpora import lamps

    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        Path("tiny").mkdir()  # The model keeps this name.
        save_tiny_encoder("tiny", {word for text, _ in lamps() for word in text.split()})
        hvparse.train(lamps(), encoder="tiny", jobs=1).save(MODEL)
    ANSWERS.write_text(json.dumps(answers(hvparse.load(MODEL))) + "\n")

import os
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from corpora import lamps, trips

import hvparse
from hvparse import InputError
from hvparse.formats import model_file
from hvparse.semantic.training import crf as training

TEXTS = ["turn on the lobby lamp", "a train to bern at dusk", "dim to seven", "zxq"]


@pytest.fixture(scope="module")
def parser():
    """With the HVS model mixed in, so that its file has every part."""
    examples = [*lamps(), *trips(), ("dim to 2", "set(to=2)"), ("dim", "set(to=1)"), ("hm", "")]
    with patch.object(training, "tune", lambda rescorer, *_: replace(rescorer, hvs_share=0.2)):
        return hvparse.train(examples, catalog={"room": {"hall": ["lobby"]}})


@pytest.fixture
def path(parser, tmp_path):
    parser.save(tmp_path / "model.hvp")
    return tmp_path / "model.hvp"


def test_a_saved_model_opens_whole(parser, path):
    opened = hvparse.load(path)
    saved = path.read_bytes()
    assert opened.parse_many(TEXTS, nbest=3) == parser.parse_many(TEXTS, nbest=3)
    assert opened.negative_examples() == parser.negative_examples()
    opened.save(path)
    assert path.read_bytes() == saved


@pytest.mark.parametrize("version", [1, 2])
def test_a_model_of_each_format_still_opens(version):
    """Each was saved from the corpus above by the release that began it. Never regenerate one."""
    results = hvparse.load(Path(__file__).with_name(f"format-{version}.hvp")).parse_many(
        TEXTS, min_confidence=0.3
    )
    expected = ['on(room="hall")', "GO(TO(CITY), TIME)", "set(to=7)", ""]
    assert [str(result.meaning) for result in results] == expected


@pytest.mark.parametrize(
    ("version", "text", "spans", "parses"),
    [
        (1, "dim to seven", [(0, 12), (7, 12)], {"set(to=7)": 0.9654, "set": 0.0305}),
        (1, "dim", [(0, 3), (0, 3)], {"set(to=1)": 0.6944, "set": 0.3055}),
        (1, "the lamp", [(0, 8)], {"off": 0.5972, "on": 0.3985}),
        (1, "zxq", [], {"": 0.4353, "set(to=1)": 0.2696}),
        (2, "dim to seven", [(0, 12), (7, 12)], {"set(to=7)": 0.9972, "set(to=1)": 0.0028}),
        (2, "the lamp", [(0, 8)], {"off": 0.4884, "CHAT": 0.1667}),
        (2, "a train to the lobby", [(0, 20), (8, 20)], {"GO(TO)": 0.4183, "GO(TO(CITY))": 0.1469}),
        (
            2,
            "switch the atic lamp",
            [(0, 20), (11, 15)],
            {'off(room="atic")': 0.4244, 'on(room="atic")': 0.3547},
        ),
    ],
)
def test_each_format_gives_its_first_releases_spans_and_confidences(version, text, spans, parses):
    result = hvparse.load(Path(__file__).with_name(f"format-{version}.hvp")).parse(text, nbest=2)
    found = [(result.meaning, result.confidence), *result.alternatives]
    assert {str(meaning): share for meaning, share in found} == pytest.approx(parses, abs=0.005)
    assert [(concept.start, concept.end) for _, concept in result.meaning.walk()] == spans


@pytest.mark.parametrize(
    "damage",
    [
        lambda saved: b"",
        lambda saved: saved[:100],
        lambda saved: saved[:-1],
        lambda saved: saved[:-9] + bytes([saved[-9] ^ 1]) + saved[-8:],
        lambda saved: saved.replace(b"kitchen", b"kitchan"),
        lambda saved: b'{"text": "not a model"}\n',
    ],
)
def test_a_damaged_model_is_refused(path, damage):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=r"model\.hvp: damaged"):
        hvparse.load(path)


def test_a_newer_model_is_refused(parser, path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(model_file, "FORMAT_VERSION", model_file.FORMAT_VERSION + 1)
        parser.save(path)
    with pytest.raises(InputError, match=r"newer hvparse .* upgrade"):
        hvparse.load(path)


@pytest.mark.parametrize(
    "change",
    [
        lambda array: np.full_like(
            array, np.inf if array.dtype.kind == "f" else np.iinfo(array.dtype).max
        ),
        lambda array: array[:-1],
    ],
)
@pytest.mark.parametrize(
    "name",
    [
        "steps",
        "row_starts",
        "contexts",
        "coarser",
        "context_of_column",
        "said",
        "shares",
        "catalog.names",
        "catalog.values",
        "catalog.label_of_value",
        "crf.phrase_classes",
        "crf.counts",
        "crf.places",
        "crf.biases",
        "crf.steps",
        "judge.shares",
    ],
)
def test_arrays_are_checked_even_under_a_right_checksum(path, name, change):
    stored = model_file.read_model(path, {"parser": lambda stored: stored})
    stored.arrays[name] = change(stored.arrays[name])
    model_file.write_model(path, stored)
    with pytest.raises(InputError, match="damaged"):
        hvparse.load(path)


def test_a_failed_save_leaves_the_old_model_and_no_litter(path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    saved = path.read_bytes()
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(InputError, match="No space left"):
        hvparse.train(lamps()).save(path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (saved, [path])


@pytest.mark.parametrize("name", ["vectors", "layers", "by_word", "by_sentence"])
def test_a_network_whose_parts_do_not_fit_is_refused(path, name):
    stored = model_file.read_model(path, {"parser": lambda stored: stored})
    stored.arrays[f"crf.{name}"] = stored.arrays[f"crf.{name}"][..., :-1]
    model_file.write_model(path, stored)
    with pytest.raises(InputError, match="damaged"):
        hvparse.load(path)

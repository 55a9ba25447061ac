"""Word vectors from elsewhere than the package. The words are made up, so only they can help."""

import gzip
import re

import numpy as np
import pytest
from corpora import write_examples

import hvparse

KINDS = {
    "eat": ["blorp", "snarv", "kwipt", "drulm", "föxel"],
    "go": ["tivash", "molqen", "gurbo", "yenzi", "hapslu"],
}
EXAMPLES = [(f"zu {word}", label) for label, words in KINDS.items() for word in words[:3]]
UNSEEN = {f"zu {word}": label for label, words in KINDS.items() for word in words[3:]}


def vector_lines():
    random = np.random.default_rng(0)
    lines = ["zu 0 0 0 0 1", ", 1 1 1 1 1"]
    for axis, words in enumerate(KINDS.values()):
        for word in words:
            vector = np.eye(5)[axis] + random.normal(0, 0.05, 5)
            lines.append(f"{word.title()} {' '.join(map(str, vector))} ")
    return lines


def answers(parser):
    return {text: str(parser.parse(text).meaning) for text in UNSEEN}


@pytest.fixture(scope="module")
def model(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("vectors")
    text = "\r\n".join(["\ufeff12 5", *vector_lines(), ""])
    (folder / "words.vec.gz").write_bytes(gzip.compress(text.encode()))
    data = write_examples(folder / "data.jsonl", EXAMPLES)
    done = run("train", data, "--vectors", folder / "words.vec.gz", "-o", folder / "model.hvp")
    assert done.exit_code == 0, done.stderr
    (folder / "words.vec.gz").unlink()
    return folder / "model.hvp"


def test_a_model_keeps_the_vectors_of_a_file_and_lends_them(model):
    assert answers(hvparse.load(model)) == UNSEEN
    assert answers(hvparse.train(EXAMPLES, vectors=model)) == UNSEEN


def test_a_saved_model_does_not_use_the_packages_table(tmp_path, monkeypatch):
    parser = hvparse.train([("it is freezing", "heat"), ("i am starving", "cook")])
    parser.save(tmp_path / "model.hvp")
    monkeypatch.setattr("hvparse.ml.vectors.english.TABLE", tmp_path / "gone")
    hvparse.ml.vectors.english.english.cache_clear()
    assert hvparse.load(tmp_path / "model.hvp").parse("so hungry") == parser.parse("so hungry")


@pytest.mark.parametrize(
    ("source", "name"), [("auto", None), ("none", None), ("english", "English")]
)
def test_the_english_table_is_for_english_unless_it_is_asked_for(source, name):
    vectors = hvparse.train(EXAMPLES, vectors=source)._model.crf.vectors
    assert (vectors and vectors.name) == name


def test_only_the_commonest_words_and_the_examples_own_are_kept(tmp_path, monkeypatch):
    monkeypatch.setattr("hvparse.formats.vectors_file._COMMONEST", 2)
    (path := tmp_path / "glove.txt").write_text("\n".join(vector_lines()), encoding="utf-8")
    pieces = hvparse.train(EXAMPLES, vectors=path)._model.crf.vectors.pieces
    assert pieces.split() == ["zu", *KINDS["eat"][:3], *KINDS["go"][:3]]


def test_vectors_of_another_language_bring_a_warning(tmp_path, caplog):
    (path := tmp_path / "other.vec").write_text("uno 1 0\ndos 0 1\n")
    hvparse.train(EXAMPLES, vectors=path)
    assert "only 0% of the examples' words" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.vec", "zu 1 2\nblorp 1 2 3", "a.vec:2: the vector has 3 numbers"),
        ("a.vec", "zu 1 2\nblorp 1,5 2", "a.vec:2: '1,5 2' is not only numbers"),
        ("a.vec", "zu 1 2\nblorp nan 2", "a.vec:2: a number is too large, or not a number"),
        ("a.vec", "zu,1,2", "a.vec:1: a vector must have from 2"),
        ("a.vec", "\n", "holds no word vectors"),
        ("a.bin.gz", "", "binary vectors"),
        ("a.vec", None, "a.vec: cannot read it"),
    ],
)
def test_a_bad_file_is_named(tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_text(content)
    with pytest.raises(hvparse.InputError, match=re.escape(message)):
        hvparse.train(EXAMPLES, vectors=tmp_path / name)


def test_the_hvs_model_takes_no_vectors():
    with pytest.raises(hvparse.InputError, match="leave out the method"):
        hvparse.train(EXAMPLES, method="hvs", vectors="english")


def test_an_encoder_gives_its_pieces_in_the_examples_alphabet():
    pytest.importorskip("transformers")
    examples = [("мне холодно", "heat"), ("хочу есть", "cook")]
    parser = hvparse.train(examples, vectors="sentence-transformers/all-MiniLM-L6-v2")
    pieces = parser._model.crf.vectors.pieces.split()
    assert {"х", "##о", "7"} <= set(pieces)
    assert not {"the", "##s", "α"} & set(pieces)

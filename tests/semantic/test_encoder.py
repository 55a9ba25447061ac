"""These need the `encoder` extra, and skip without it. They fetch one small model."""

import dataclasses
import pickle

import pytest
from commands import run_without
from corpora import lamps, write_examples

import hvparse

NAME = "sentence-transformers/all-MiniLM-L6-v2"
DRINKS = ["tea", "coffee", "juice", "milk", "beer", "cider", "soda", "cocoa"]
CITIES = ["paris", "rome", "berlin", "madrid", "vienna", "dublin", "lisbon", "prague"]


@pytest.fixture(scope="module")
def parser():
    pytest.importorskip("transformers")
    examples = [
        (template.format(word), f'want({slot}="{word}")')
        for slot, words in (("drink", DRINKS), ("city", CITIES))
        for word in words
        for template in ("i want {}", "how about {}")
    ]
    return hvparse.train(examples, encoder=NAME, encoder_layers=2, jobs=1)


@pytest.fixture(scope="module")
def path(parser, tmp_path_factory):
    parser.save(path := tmp_path_factory.mktemp("encoder") / "model.hvp")
    return path


def test_it_knows_words_that_training_lacked(parser):
    slots = dict.fromkeys(["wine", "lemonade", "whisky"], "drink")
    slots |= dict.fromkeys(["london", "moscow", "warsaw"], "city")
    found = parser.parse_many(f"i want {word}" for word in slots)
    assert [str(r.meaning) for r in found] == [f'want({s}="{word}")' for word, s in slots.items()]
    assert parser.stages["encoder"].startswith(NAME)


@pytest.mark.parametrize(
    ("examples", "answers"),
    [
        (
            [("i need a doctor", "medical"), ("lend me some money", "loan"), ("zq", "weather")],
            {"my knee hurts": "medical", "can i borrow cash": "loan", "will it rain": "weather"},
        ),
        (
            [
                *[(f"{verb} my room", "cancel, room") for verb in ("cancel", "drop")],
                *[(f"{verb} my room", "book, room") for verb in ("book", "reserve")],
                *[(f"{verb} my dinner", "cancel, meal") for verb in ("cancel", "drop")],
                *[(f"{verb} my dinner", "book, meal") for verb in ("book", "reserve")],
            ],
            {"reserve my lunch": "book, meal", "cancel my bedroom": "cancel, room"},
        ),
    ],
)
def test_whole_utterance_labels_are_known_by_their_examples_and_names(examples, answers, tmp_path):
    """With no word vectors and no doubt, only the encoder can know the new words."""
    pytest.importorskip("transformers")
    options = {"encoder": NAME, "encoder_layers": 2, "vectors": "none", "jobs": 1}
    hvparse.train(examples, **options).save(tmp_path / "model.hvp")
    parser = hvparse.Parser(
        dataclasses.replace(hvparse.load(tmp_path / "model.hvp")._model, doubt=None)
    )
    for text, labels in answers.items():
        assert sorted(root.label for root in parser.parse(text).meaning) == labels.split(", ")
    assert not parser.parse("").meaning


def test_case_punctuation_and_neighbours_change_nothing(parser):
    texts = ["how about wine", "How about... WINE?", "", "i want a long cold glass of something"]
    results = parser.parse_many(texts)
    assert results[0].confidence == results[1].confidence
    assert (
        results
        == list(map(parser.parse, texts))
        == pickle.loads(pickle.dumps(parser)).parse_many(texts)
    )


def test_a_saved_model_parses_with_neither_pytorch_nor_the_hub(parser, path):
    assert hvparse.load(path).parse("i want wine", nbest=3) == parser.parse("i want wine", nbest=3)
    blocked = "torch", "transformers", "onnx", "huggingface_hub"
    assert 'want(drink=\\"wine\\")' in run_without(blocked, "parse", path, "i want wine").stdout
    assert 'pip install ".[onnx]"' in run_without(["onnxruntime"], "parse", path, "tea").stderr


def test_every_word_of_a_text_longer_than_the_window_is_read(parser):
    words = ["xqzvkj"] * 300
    assert parser.align([(" ".join(words), "want")])[0].meaning[0].end == len(" ".join(words))


@pytest.mark.parametrize("part", ["encoder.graph", "encoder.tokenizer", "encoder.steps"])
def test_a_damaged_encoder_is_refused(path, tmp_path, part):
    from hvparse.formats import model_file

    stored = model_file.read_model(path, {"parser": lambda stored: stored})
    stored.arrays[part] = stored.arrays[part][:-1]
    model_file.write_model(tmp_path / "m", stored)
    with pytest.raises(hvparse.InputError, match="damaged"):
        hvparse.load(tmp_path / "m")


@pytest.mark.parametrize(
    ("library", "name"),
    [("tokenizers", "pieces.Tokenizer"), ("onnxruntime", "runtime.open_session")],
)
def test_a_fault_in_a_library_is_not_blamed_on_the_file(path, monkeypatch, library, name):
    monkeypatch.setattr(f"hvparse.ml.encoder.{name}", None)
    with pytest.raises(
        hvparse.InputError, match=rf"{library} \d.* cannot run .*NoneType"
    ) as caught:
        hvparse.load(path)
    assert "damaged" not in str(caught.value)


def test_a_local_folder_serves_and_held_out_examples_are_learnt_too(tmp_path, caplog):
    transformers = pytest.importorskip("transformers")
    caplog.set_level("INFO")
    tokenizer = transformers.AutoTokenizer.from_pretrained(NAME)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 1}
    transformers.BertModel(transformers.BertConfig(num_hidden_layers=1, **sizes)).save_pretrained(
        tmp_path
    )
    tokenizer.save_pretrained(tmp_path)
    rare = [(f"sing verse {word}", word) for word in DRINKS + CITIES]
    parser = hvparse.train([*lamps() * 7, *rare], encoder=tmp_path, jobs=1)
    assert "held-out examples" in caplog.text
    assert set(DRINKS + CITIES) <= set(parser._model.hvs.glossary.words)
    assert hvparse.evaluate(parser, rare)["exact_match"] > 85


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encoder": "."}, "cannot open the encoder '.'"),
        ({"encoder": NAME, "encoder_layers": 7}, "has 6 layers"),
        ({"encoder": NAME, "method": "hvs"}, "leave out the method"),
        ({"encoder_layers": 2}, "no encoder"),
    ],
)
def test_mistakes_are_named(options, message):
    pytest.importorskip("transformers")
    with pytest.raises(hvparse.InputError, match=message):
        hvparse.train(lamps(), **options)


def test_without_the_extra_the_error_gives_the_install_command(tmp_path):
    data = write_examples(tmp_path / "data.jsonl", lamps())
    done = run_without(["torch", "onnx"], "train", data, "--encoder", NAME, "-o", tmp_path / "m")
    assert done.returncode and 'pip install ".[encoder]"' in done.stderr
    assert "Traceback" not in done.stderr

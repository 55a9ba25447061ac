"""These need the `encoder` extra, and skip without it. They fetch one small model."""

import dataclasses
import pickle

import numpy as np
import pytest
from commands import run_without

import hvparse
from hvparse import rerank
from hvparse.formats.model_file import write_model
from hvparse.rerank import NBestList, parse_tree

NAME = "sentence-transformers/all-MiniLM-L6-v2"
ATTACHMENTS = (
    "(S (NP (PRP we)) (VP (VBD ate) (NP (NN rice)) (PP (IN with) (NP (NN {})))))",
    "(S (NP (PRP we)) (VP (VBD ate) (NP (NP (NN rice)) (PP (IN with) (NP (NN {}))))))",
)
PEOPLE = ["mother", "uncle", "sister", "cousin", "teacher", "neighbour", "father", "aunt"]
FOODS = ["chicken", "curry", "butter", "pork", "garlic", "cheese", "salmon", "spinach"]


def nbest(word):
    return NBestList.of([parse_tree(form.format(word)) for form in ATTACHMENTS], [-1.0, -1.0])


def tree(word):
    return nbest(word).trees[int(word in FOODS)]


@pytest.fixture(scope="module")
def reranker():
    pytest.importorskip("transformers")
    words = (PEOPLE + FOODS) * 10
    data = [nbest(word) for word in words], [tree(word) for word in words]
    return rerank.train(*data, dev=data, method="collins", encoder=NAME, encoder_layers=1, jobs=1)


@pytest.fixture(scope="module")
def path(reranker, tmp_path_factory):
    reranker.save(path := tmp_path_factory.mktemp("encoder") / "model.hvp")
    return path


def test_it_knows_words_that_training_lacked(reranker):
    choices = dict.fromkeys(["brother", "grandmother", "nephew"], 0)
    choices |= dict.fromkeys(["beef", "onions", "tuna"], 1)
    assert {word: reranker.rerank(nbest(word)).choice for word in choices} == choices


def test_a_copy_of_the_encoder_is_tuned_and_learns_the_held_out_lists_too(monkeypatch):
    pytest.importorskip("transformers")
    from torch import tensor

    from hvparse.rerank.encoder_training import EncoderSpanTrainer

    monkeypatch.setattr("hvparse.rerank.training.ENOUGH_LISTS", 1)  # So one fold is held out.
    rates = {}
    tune = EncoderSpanTrainer._tune

    def recorded(trainer, positions, rate_scale):
        for position in positions:
            rates.setdefault(position, []).append(rate_scale)
        tune(trainer, positions, rate_scale)

    monkeypatch.setattr(EncoderSpanTrainer, "_tune", recorded)
    encoder = rerank.open_pretrained(NAME, 1)
    before = encoder.sentence_vectors([encoder.cutter.first_window("we ate rice")])
    words = (PEOPLE + FOODS) * 4
    examples = rerank.label_lists(map(nbest, words), map(tree, words))
    reranker = rerank.train_on_examples(examples, method="collins", encoder=encoder, jobs=1)
    assert len(rates) == len(words) and all(max(own) > 0.1 for own in rates.values())
    assert (encoder.sentence_vectors([encoder.cutter.first_window("we ate rice")]) == before).all()
    # The one layer's states are normalised, so tuning shows as a change of direction.
    tuned = reranker.experts["encoder"].encoder.encode(["rice"])[0]
    states = encoder.model(input_ids=tensor([encoder.cutter.first_window("rice")]))[0]
    assert 0.5 < np.corrcoef(tuned, states[0, 1].detach())[0, 1] < 0.995


def test_saving_and_pickling_change_no_answer(reranker, path):
    expected = reranker.rerank(nbest("beef")).probabilities.tolist()
    for copy in (hvparse.load(path), pickle.loads(pickle.dumps(reranker))):
        assert copy.rerank(nbest("beef")).probabilities.tolist() == expected


@pytest.mark.parametrize(
    "text",
    [
        "(NN alone)",
        "(S (NN \u200b) (NN 猫))",
        "(S (VB go) (X (-NONE- *)))",
        "(S " + "(NN many) " * 700 + ")",
    ],
    ids=["no phrase", "no piece", "a trace", "longer than the window"],
)
def test_unusual_trees_are_ranked(reranker, text):
    assert reranker.rerank(NBestList.of([parse_tree(text)], [-1.0])).choice == 0


def test_reranking_needs_neither_pytorch_nor_the_hub(path, tmp_path):
    (lists := tmp_path / "lists").write_text("".join(f"-1\t{t}\n" for t in nbest("beef").trees))
    done = run_without(["torch", "transformers", "huggingface_hub"], "rerank", "apply", path, lists)
    assert done.stdout == ATTACHMENTS[1].format("beef") + "\n"


@pytest.mark.parametrize("part", ["graph", "tokenizer", "projection"])
def test_a_damaged_encoder_is_refused(reranker, tmp_path, part):
    stored = reranker.stored()
    arrays = stored.arrays | {f"encoder.{part}": stored.arrays[f"encoder.{part}"][:-9]}
    write_model(tmp_path / "bad", dataclasses.replace(stored, arrays=arrays))
    with pytest.raises(hvparse.InputError, match="damaged"):
        hvparse.load(tmp_path / "bad")


def test_a_treebank_parser_takes_an_encoder(reranker, run, tmp_path):
    (trees := tmp_path / "trees.mrg").write_text(
        "".join(f"{tree(w)}\n" for w in (PEOPLE + FOODS) * 4)
    )
    options = ["--encoder", NAME, "--encoder-layers", "1", "--grammars", "1", "--jobs", "1"]
    options += ["--dev", tmp_path / "d.mrg"]
    (tmp_path / "d.mrg").write_text(trees.read_text())
    assert run("train", trees, *options, "-o", tmp_path / "model").exit_code == 0
    parser = hvparse.load(tmp_path / "model")
    assert parser.reranker.encoder_name == NAME and "spans" not in parser.reranker.experts
    assert parser.parse("we ate rice with curry").tree == tree("curry")
    assert parser.candidates() > parser.candidates(rerank=False) == 50
    assert NAME in run("inspect", tmp_path / "model").output


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encoder_layers": 2}, "no encoder to keep layers of"),
        ({"encoder": NAME, "rerank": False}, "keep the reranker"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(hvparse.InputError, match=message):
        hvparse.train([tree("curry")], **options)

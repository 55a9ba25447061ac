import subprocess
import sys

from toy_treebank import berkeley_text, make_sentences

from hvparse.app.rerank import train
from hvparse.formats import model_file
from hvparse.rerank import Reranker
from hvparse.rerank.training import DEFAULT_METHOD, METHODS


def test_train_apply_and_score(run, corpus, tmp_path):
    (tmp_path / "heads").write_text("VP left VBD\nNP right NN\n")
    options = ["--method", "MIX", "--head-rules", tmp_path / "heads", "--values", "2"]
    trained = run("rerank", "train", *corpus["train"], "-o", tmp_path / "model", *options)
    assert (trained.exit_code, trained.stdout) == (0, "")
    assert "held-out lists" in trained.stderr
    assert set(Reranker.load(tmp_path / "model").first_stage.head_rules.searches) == {"VP", "NP"}
    parses = run("rerank", "apply", tmp_path / "model", corpus["test"][0]).stdout
    assert parses.replace("(S1 ", "( ") == corpus["test"][1].read_text()


def test_one_failed_parse_keeps_its_place(run, reranker_path, tmp_path):
    first, last = make_sentences(2, seed=9)
    (tmp_path / "lists").write_text(berkeley_text([first]) + "(())\n\n" + berkeley_text([last]))
    result = run("rerank", "apply", reranker_path, tmp_path / "lists")
    assert result.stdout.splitlines() == [first[0], "(())", last[0]]
    assert "lists:5: this list has no parse" in result.stderr


def test_lists_can_come_from_standard_input(reranker_path):
    sentences = make_sentences(2, seed=9)
    command = [sys.executable, "-m", "hvparse", "rerank", "apply", reranker_path, "-"]
    printed = subprocess.check_output(command, input=berkeley_text(sentences), text=True)
    assert printed.splitlines() == [gold for gold, _ in sentences]


def test_inspect_shows_the_words_of_each_hidden_value(run, reranker_path):
    shown = run("inspect", reranker_path).stdout
    assert all(part in shown for part in ("Hidden values: pos", "NN/5", "IN/3", "[with]", "spans"))


def test_a_damaged_or_newer_model_is_refused(
    run, reranker, reranker_path, corpus, tmp_path, monkeypatch
):
    (tmp_path / "cut").write_bytes(reranker_path.read_bytes()[:-10])
    with monkeypatch.context() as patch:
        patch.setattr(model_file, "FORMAT_VERSION", model_file.FORMAT_VERSION + 1)
        reranker.save(tmp_path / "newer")
    for name, cure in [("cut", "damaged"), ("newer", "upgrade hvparse")]:
        result = run("rerank", "apply", tmp_path / name, corpus["test"][0])
        assert result.exit_code == 1 and cure in result.stderr


def test_swapped_files_get_one_message(run, corpus, tmp_path):
    lists, golds = corpus["train"]
    result = run("rerank", "train", golds, lists, "-o", tmp_path / "model")
    assert result.exit_code == 1 and "train.nbest:1: expected a tree" in result.stderr


def test_the_command_offers_the_librarys_methods():
    (option,) = (option for option in train.params if option.name == "method")
    assert (list(option.type.choices), option.default) == (list(METHODS), DEFAULT_METHOD)

import dataclasses
import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from random_trees import deep_text
from toy_treebank import berkeley_text, make_sentences

import hvparse
from hvparse import rerank
from hvparse.errors import InputError
from hvparse.formats.model_file import write_model
from hvparse.rerank import (
    NBestList,
    RankingExample,
    Reranker,
    Tree,
    parse_tree,
    read_nbest,
    read_trees,
    training,
)
from hvparse.scoring.matches import Matches


def exact_match(reranker, lists, golds):
    chosen = [ranking.best for ranking in reranker.rerank_many(read_nbest(lists))]
    return rerank.score_trees(read_trees(golds), chosen).exact.percent


def probabilities(rankings):
    return [ranking.probabilities.tolist() for ranking in rankings]


@pytest.mark.parametrize("method", training.METHODS)
def test_every_method_learns_what_the_first_stage_misses(corpus, method):
    reranker = rerank.train(*corpus["train"], dev=corpus["dev"], method=method)
    assert reranker.held_out_f["first stage"] < 97
    assert exact_match(reranker, *corpus["test"]) >= 95


def test_each_expert_of_the_default_is_right_alone(reranker, corpus):
    for column in range(2, len(reranker.weights)):
        weights = np.zeros_like(reranker.weights)
        weights[[0, column]] = 0.2, 1
        assert exact_match(dataclasses.replace(reranker, weights=weights), *corpus["test"]) >= 90


@pytest.mark.parametrize("enough_held_out", [1, 250])
def test_without_dev_the_model_learns_from_every_list(monkeypatch, enough_held_out):
    """Each pair of neighbours has a word of its own, which no other list has."""
    monkeypatch.setattr(training, "ENOUGH_LISTS", enough_held_out)

    def example(sentence, prefix):
        gold, parses = sentence
        trees = [parse_tree(tree.replace("a) (NN ", f"a) (NN {prefix}")) for _, tree in parses]
        right = trees[[tree for _, tree in parses].index(gold)]
        return next(rerank.label_lists([NBestList.of(trees)], [right]))

    def margin(example):
        scores = reranker.evidence([example.nbest])[0][:2, -1]
        return scores[example.errors.argmin()] - scores.mean()

    sentences = list(enumerate(make_sentences(50, seed=0)))
    examples = [example(sentence, number) for number, sentence in sentences for _ in range(2)]
    reranker = rerank.train_on_examples(examples, method="collins")
    for number, sentence in sentences:
        assert margin(example(sentence, number)) > margin(example(sentence, "unseen"))


def test_lists_without_scores_are_ranked_by_their_order(tmp_path, corpus, reranker):
    unscored = tmp_path / "lists"
    unscored.write_text(berkeley_text(make_sentences(120, 0), scored=False) + "\n\n")
    by_order = rerank.train(unscored, corpus["train"][1], method="collins")
    assert exact_match(by_order, *corpus["test"]) >= 95
    with pytest.raises(InputError, match="lists:1: this list has no scores"):
        reranker.rerank(next(read_nbest(unscored)))


def test_candidates_need_nothing_from_the_penn_treebank():
    def example(word, city):
        leaves = Tree("cue word", word=word), Tree("a city", word=city)
        trees = [Tree(role, leaves, head=1) for role in ("from-city", "to-city")]
        right = np.array([word == "leaving", word == "reaching"], np.int64)
        return RankingExample(
            NBestList.of(trees, [-1, -1.1]), Matches(right, *np.ones((2, 2), np.int64))
        )

    cities = [f"town{number}" for number in range(20)]
    examples = [example(word, city) for city in cities for word in ("leaving", "reaching")]
    reranker = rerank.train_on_examples(examples, examples[:10])
    assert reranker.rerank(example("reaching", "Oslo").nbest).best.label == "to-city"
    assert reranker.rerank(example("leaving", "Oslo").nbest).best.label == "from-city"


@pytest.mark.parametrize(
    ("method", "noun", "is_kept"),
    [("mix+", "table", True), ("mix+", "Tisch", False), ("mix", "Tisch", True)],
)
def test_the_default_has_a_supersense_expert_only_for_english(method, noun, is_kept):
    trees = [parse_tree(f"({label} (ART x) (NN {noun}))") for label in ("NP", "PP")]
    right = Matches(np.array([0, 1]), *np.ones((2, 2), np.int64))
    examples = [RankingExample(NBestList.of(trees, [-1, -1.1]), right)] * 10
    reranker = rerank.train_on_examples(examples, examples, method=method, jobs=1)
    assert ("supersense" in reranker.experts) == is_kept
    assert reranker.rerank(examples[0].nbest).best.label == "PP"


def test_probabilities_and_posteriors(reranker, corpus):
    nbest = next(read_nbest(corpus["test"][0]))
    ranking = reranker.rerank(nbest)
    assert ranking.probabilities.sum() == pytest.approx(1)
    assert ranking.best == nbest.trees[ranking.probabilities.argmax()]
    domains = reranker.hidden_values(nbest, ranking.choice)
    assert set(domains["pos"][1]) == {("VBD", number) for number in range(1, 6)}
    lexical = rerank.train(*corpus["train"], dev=corpus["dev"], method="lexical")
    domains |= lexical.hidden_values(nbest, ranking.choice)
    assert set(domains["lexical"][0]) == {("she", number) for number in range(1, 4)}
    assert all(name.startswith("verb.") for name, _ in domains["supersense"][1])
    for words in domains.values():
        assert [sum(posterior.values()) for posterior in words] == pytest.approx([1] * 8)


def test_one_value_leaves_nothing_hidden(corpus):
    reranker = rerank.train(*corpus["train"], dev=corpus["dev"], method="mix", values=1)
    domains = reranker.hidden_values(next(read_nbest(corpus["test"][0])), 0)
    assert {len(posterior) for words in domains.values() for posterior in words} == {1}


@pytest.mark.parametrize(
    "texts",
    [
        ["(ÖBEK (İSİM kedi) (FİİL uyur))", "(ÖBEK (X (İSİM kedi)) (FİİL uyur))"],
        ["(NN alone)"],
        ["(S (NP (-NONE- *)) (VB go) (X (-NONE- *) (-NONE- *)))", "(S (VP-1 (VB go)))"],
        [deep_text(2000), deep_text(1999)],
        ["(S " + "(NN many) " * 3000 + ")"],
    ],
)
def test_unknown_labels_traces_and_huge_trees_are_ranked(reranker, texts):
    ranking = reranker.rerank(NBestList.of(map(parse_tree, texts), [-1.0] * len(texts)))
    assert ranking.probabilities.sum() == pytest.approx(1)
    assert str(ranking.best) == texts[ranking.choice].replace(" )", ")")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda golds: golds[:2] + golds[3:], r"train\.nbest:17: sentence 3 is out of step"),
        (lambda golds: golds[:-1], "sentence 120 has no gold tree"),
        (lambda golds: [*golds, golds[0]], "sentence 121 has no n-best list"),
    ],
)
def test_gold_trees_out_of_step_are_refused(corpus, change, message):
    lists, golds = corpus["train"]
    with pytest.raises(InputError, match=message):
        rerank.train(lists, change(read_trees(golds)))


def test_a_example_that_does_not_fit_its_list_is_refused(corpus):
    example = next(rerank.label_lists(*corpus["dev"]))
    with pytest.raises(InputError, match="over the candidates' words"):
        dataclasses.replace(example, gold=NBestList.of([parse_tree("(NN tea)")]).trees)
    with pytest.raises(InputError, match="one count of matches for each"):
        dataclasses.replace(example, nbest=NBestList.of([example.nbest.trees[0]]))


def test_empty_lists_are_counted_and_too_few_are_refused(corpus, caplog):
    lists = list(read_nbest(corpus["dev"][0]))[:3]
    golds = read_trees(corpus["dev"][1])[:3]
    lists[1] = NBestList.of([], origin="the second")
    assert rerank.train(lists, golds).rerank(lists[1]).choice is None
    assert "no parse: 1, first at the second" in caplog.text
    with pytest.raises(InputError, match="only 1 of the training lists"):
        rerank.train(lists[:2], golds[:2])


def test_saving_changes_no_answer(reranker, reranker_path, corpus):
    lists = list(read_nbest(corpus["test"][0]))
    loaded = hvparse.load(reranker_path)
    assert probabilities(loaded.rerank_many(lists)) == probabilities(reranker.rerank_many(lists))
    assert loaded.usage == reranker.usage


def test_the_model_bytes_depend_on_the_seed_alone(reranker_path, corpus, tmp_path):
    arguments = [*corpus["train"], "--dev", *corpus["dev"], "-o", tmp_path / "again", "--jobs", "3"]
    command = [sys.executable, "-m", "hvparse", "rerank", "train", *arguments]
    subprocess.run(command, check=True, env=os.environ | {"PYTHONHASHSEED": "77"})
    assert (tmp_path / "again").read_bytes() == reranker_path.read_bytes()
    rerank.train(*corpus["train"], dev=corpus["dev"], seed=1).save(tmp_path / "other")
    assert (tmp_path / "other").read_bytes() != reranker_path.read_bytes()


@pytest.mark.parametrize("room", [0, 50_000])
def test_lists_that_do_not_fit_the_cache_teach_the_same(reranker, corpus, monkeypatch, room):
    monkeypatch.setattr("hvparse.rerank.sparse._CACHE_BYTES", room)
    again = rerank.train(*corpus["train"], dev=corpus["dev"], jobs=1)
    for name, array in reranker.stored().arrays.items():
        np.testing.assert_array_equal(again.stored().arrays[name], array)


def test_no_span_counts_for_more_than_the_largest_logit(reranker):
    expert = reranker.experts["spans"]
    sure = expert.parameters | {"output_bias": expert.parameters["output_bias"] + 1000}
    sure = dataclasses.replace(expert, parameters=sure)
    nbest = NBestList.of(map(parse_tree, ["(S (NN a) (NN b))", "(S (NP (NN a)) (NN b))"]))
    (scores,) = sure.score([nbest], [reranker.first_stage.contexts(nbest)])
    assert scores.tolist() == [expert.largest_logit, 2 * expert.largest_logit]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("kind", ["threads", "fork", "spawn"])
def test_threads_and_processes_answer_as_in_series(reranker, corpus, kind):
    lists = list(read_nbest(corpus["test"][0]))
    expected = probabilities(map(reranker.rerank, lists))
    if kind == "threads":
        pool = ThreadPoolExecutor(8)
    elif kind in multiprocessing.get_all_start_methods():
        pool = ProcessPoolExecutor(2, multiprocessing.get_context(kind))
    else:
        pytest.skip(f"this system cannot {kind}")
    with pool:
        assert probabilities(pool.map(reranker.rerank, lists, chunksize=20)) == expected
    in_series = probabilities(reranker.rerank_many(lists, jobs=1))
    assert probabilities(reranker.rerank_many(lists, jobs=8)) == in_series
    np.testing.assert_allclose(in_series, expected, atol=1e-4)


def test_any_array_that_does_not_fit_is_refused(reranker, tmp_path):
    stored = reranker.stored()
    faults = [(name, array[:-1]) for name, array in stored.arrays.items()]
    faults += [("pos.keys", stored.arrays["pos.keys"][::-1])]
    faults += [("pos.keys", stored.arrays["pos.keys"].astype(np.int64))]
    faults += [("pos.weights", stored.arrays["pos.weights"] * np.nan)]
    for name, array in faults:
        write_model(
            tmp_path / "bad", dataclasses.replace(stored, arrays=stored.arrays | {name: array})
        )
        with pytest.raises(InputError, match="damaged"):
            Reranker.load(tmp_path / "bad")


@pytest.mark.parametrize(
    "fault",
    [
        {"values": 0},
        {"values": 2.5},
        {"classes": []},
        {"classes": ["side"]},
        {"pair_templates": ["x"]},
    ],
)
def test_a_domain_that_could_mislead_a_kernel_is_refused(reranker, tmp_path, fault):
    stored = reranker.stored()
    dict(stored.fields["experts"])["pos"]["domain"].update(fault)
    write_model(tmp_path / "bad", stored)
    with pytest.raises(InputError, match="damaged"):
        Reranker.load(tmp_path / "bad")

import dataclasses
import multiprocessing
import unicodedata
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest
from made_up_treebank import make_trees
from random_trees import deep_text

import hvparse
from hvparse import syntax
from hvparse.errors import InputError
from hvparse.formats.penn import parse_tree
from hvparse.runtime.progress import Warnings
from hvparse.syntax import first_stage, training
from hvparse.syntax.cleaning import clean
from hvparse.trees.tree import Tree

SENTENCE = "She lifted the kite with a crayon ."
TREE = (
    "(TOP (S (NP (PRP She)) (VP (VBD lifted) (NP (DT the) (NN kite)) "
    "(PP (IN with) (NP (DT a) (NN crayon)))) (. .)))"
)


def quickly(*texts, **options):
    return syntax.train(map(parse_tree, texts), grammars=1, rerank=False, jobs=1, **options)


def long_sentence(length):
    return [*(SENTENCE.replace(".", "and ") * length).split()[: length - 1], "."]


def test_the_reranker_learns_an_attachment_that_only_the_words_decide(parser):
    scores = syntax.evaluate(parser, make_trees(60, 2), jobs=1)
    assert scores["labelled_f"] > 99 and scores["first_stage_f"] > 95 and scores["tagging"] == 100
    assert (scores.sentences, scores.fallbacks) == (60, 0)


def test_the_first_stage_keeps_its_accuracy_on_real_trees(data):
    trees = hvparse.read(data / "nbest" / "wsj-sample" / "train.gold.mrg")
    parser = hvparse.train(trees[:600], grammars=2, rerank=False)
    scores = hvparse.evaluate(parser, trees[-150:])
    assert scores["labelled_f"] > 73 and scores["oracle_f"] > 84 and scores.fallbacks <= 1


def test_a_string_and_its_tokens_parse_alike(parser):
    parse = parser.parse(f"  {SENTENCE}\t")
    assert str(parse.tree) == TREE and parse.confidence > 0.8 and not parse.fallback
    assert parser.parse(SENTENCE.split()) == parse
    assert parser.parse("She lifted the kite with a crayon.", raw=True) == parse


@pytest.mark.parametrize("rerank", [True, False])
def test_alternatives_are_distinct_and_in_order(parser, rerank):
    parse = parser.parse(long_sentence(20), nbest=4, rerank=rerank)
    parses = [parse, *parse.alternatives]
    confidences = [each.confidence for each in parses]
    assert len({each.tree for each in parses}) == 4
    assert confidences == sorted(confidences, reverse=True) and sum(confidences) <= 1


def test_unknown_words_are_tagged(parser):
    tree = parser.parse("She vlorped the zxq .").tree
    assert [leaf.label for leaf in tree.leaves()] == ["PRP", "VBD", "DT", "NN", "."]


@pytest.mark.parametrize(
    "word", ["f(x)", ":-)", "[sic]", "(", "-NONE-", "TOP", "दिल्ली", "🎉", "%s"]
)
def test_any_token_is_written_and_read_back_unchanged(parser, word):
    words = ["She", "lifted", "the", word, "."]
    assert parse_tree(str(parser.parse(words).tree)).words == words


@pytest.mark.parametrize("quotes", ['""', "“”"])
def test_quotes_as_people_type_them_parse_as_the_treebanks_do(parser, quotes):
    words = [quotes[0], "She", "lifted", "a", "kite", quotes[1], "."]
    typed = parser.parse(words)
    usual = parser.parse("`` She lifted a kite '' .")
    assert typed.tree.words == words and typed.score == usual.score
    assert [node.label for node in typed.tree.nodes()] == [n.label for n in usual.tree.nodes()]


def test_accent_forms_are_one_word():
    parser = quickly("(S (A café) (B cafe))", "(S (B cafe) (A café))")
    word = unicodedata.normalize("NFD", "café")
    assert str(parser.parse([word, "cafe"]).tree) == f"(S (A {word}) (B cafe))"


def test_every_sentence_keeps_its_place_and_its_words(parser):
    limit = parser.first_stage.most_words
    sentences = [[], *map(long_sentence, (limit - 1, limit, limit + 1, 100 * limit)), ["."]]
    parses = parser.parse_many([*sentences, SENTENCE], jobs=1)
    assert [parse.tree.words for parse in parses[:-1]] == sentences
    assert parses[0] == syntax.Parse(Tree("")) and str(parses[-1].tree) == TREE
    assert ["limit of 300" in parse.fallback for parse in parses[1:5]] == [False, False, True, True]
    assert parses[5] == syntax.Parse(
        parse_tree("(TOP (S (. .)))"), fallback="the treebank's rules allow no parse"
    )


def test_a_forest_that_outgrows_its_room_is_pruned_harder(parser, monkeypatch):
    words = long_sentence(16)
    roomy = parser.first_stage.k_best(words, 1000)
    monkeypatch.setattr(first_stage, "_MOST_EDGES", 64)
    cramped = parser.first_stage.k_best(words, 1000)
    assert 0 < len(cramped) < len(roomy) and cramped.trees[0].words == words


def test_fallbacks_are_counted_and_scored(parser):
    scores = syntax.evaluate(parser, [parse_tree(TREE), parse_tree("(TOP (X (. .)))")])
    assert (scores.sentences, scores.fallbacks) == (2, 1)


def test_any_labels_serve_and_the_root_is_the_treebanks_own():
    text = "(věta (IN:名詞 (Ncfs-n kočka)) (X (X (X spí))))"
    assert str(quickly(text).parse("kočka spí").tree) == text
    assert str(quickly("( (A (B b)) (C c))").parse("b c").tree) == "( (A (B b)) (C c))"
    assert str(quickly("(NN alone)").parse("other").tree) == "(NN other)"


def test_function_tags_are_kept_on_request():
    text = "(S (NP-SBJ-1 (N she)) (VP=2 (V left) (NP (-NONE- *-1))))"
    assert str(quickly(text).parse("she left").tree) == "(S (NP (N she)) (VP (V left)))"
    kept = quickly(text, function_tags=True).parse("she left").tree
    assert str(kept) == "(S (NP-SBJ (N she)) (VP (V left)))"


def test_a_very_deep_tree_is_learnt():
    assert str(quickly(deep_text(2000)).parse("floor").tree) == deep_text(2000)


def test_a_few_trees_give_a_first_stage_and_a_warning():
    warnings = Warnings()
    parser = syntax.train([Tree(""), *make_trees(5, 0)], grammars=1, progress=warnings)
    assert parser.reranker is None and parser.parse(SENTENCE).tree.words == SENTENCE.split()
    assert "no words: 1" in warnings.messages[0] and "only its first stage" in warnings.messages[1]


def test_no_training_list_comes_from_a_parser_that_saw_its_tree():
    """Each tree has a label of its own, which no other tree has."""
    trees = [parse_tree(f"(S (P{number} (A a) (B b)) (C c))") for number in range(20)]
    folds = training.folds_of_runs(len(trees), 5, 20, 0)
    parsed = [training._parse_fold(trees, 1, 0, fold) for fold in folds]
    examples = training._in_order(parsed, Warnings())
    assert [example.gold[0] for example in examples] == trees
    assert all(
        len(own.nbest) == 16 and own.gold[0] not in list(own.nbest.trees) for own in examples
    )


def test_threads_change_no_byte_of_the_model(treebank, model, tmp_path):
    syntax.train(treebank, dev=make_trees(30, 1), grammars=2, jobs=3).save(tmp_path / "again.hvp")
    assert (tmp_path / "again.hvp").read_bytes() == model.read_bytes()


def test_saving_threads_and_processes_change_no_answer(parser, model):
    sentences = [tree.words for tree in make_trees(40, 3)]
    expected = parser.parse_many(sentences, nbest=2, jobs=1)
    assert syntax.TreebankParser.load(model).parse_many(sentences, nbest=2, jobs=8) == expected
    with ThreadPoolExecutor(8) as pool:
        assert [own.tree for own in pool.map(parser.parse, sentences)] == [e.tree for e in expected]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert parser.parse_many(sentences, nbest=2, executor=pool) == expected


def test_cross_validation_scores_every_tree_once():
    trees = make_trees(30, 0)
    scores = syntax.cross_validate(trees, 2, grammars=1, rerank=False)
    assert scores.sentences == 30 and 70 < scores["labelled_f"] < 100


def test_without_the_reranker_the_first_stage_chooses(parser):
    contrary = dataclasses.replace(parser.reranker, weights=-parser.reranker.weights)
    perverse = dataclasses.replace(parser, reranker=contrary)
    trees = make_trees(20, 4)
    alone, reranked = (syntax.evaluate(perverse, trees, rerank=rerank) for rerank in (False, True))
    assert reranked["labelled_f"] < reranked["first_stage_f"] == alone["labelled_f"]
    assert perverse.parse(SENTENCE, rerank=False) == parser.parse(SENTENCE, rerank=False)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda parser: parser.parse_many(SENTENCE), "one string"),
        (lambda parser: parser.parse(["a", ""]), "non-empty strings"),
        (lambda parser: parser.parse(None), "as a string"),
        (lambda parser: parser.parse("a", nbest=0), "from 1 to 1,000"),
        (lambda parser: syntax.train([]), "no trees"),
        (lambda parser: syntax.train([TREE]), "not all trees"),
        (lambda parser: syntax.train([clean(parse_tree(TREE))], grammars=0), "1 or more"),
        (lambda parser: syntax.cross_validate(make_trees(2, 0), 3), "cannot cut"),
    ],
)
def test_mistakes_are_named(parser, mistake, message):
    with pytest.raises(InputError, match=message):
        mistake(parser)

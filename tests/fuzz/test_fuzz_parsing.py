"""Any text and any list gets an answer that holds together. CI checks bounds here."""

import os
from pathlib import Path

import numpy as np
import pytest
from fuzzing import model_with_every_part, rounds

import hvparse
from hvparse import Utterance
from hvparse.formats.names import RESULT_FORMATS
from hvparse.formats.result_forms import in_form
from hvparse.rerank import NBestList, parse_tree
from hvparse.trees.forest import Forest
from hvparse.trees.tree import Tree

TESTS = Path(__file__).parents[1]
NOWS = [None, "2028-02-29", "0001-01-01T00:00", "9999-12-31T23:59-11:00"]
CONTEXTS = [None, 'timer(name="x", seconds=1)', "request(level)", "book(people(a=1), people=null)"]
PIECES = [
    *("turn on ", "the ", "lobby ", "lamp", "dim to ", "a train to ", "bern ", "minus ", "point "),
    *("seven ", "hundred ", "and ", "3", "7:30", "1e9", "9" * 400, "٣", "²", "½", "$", "-", "."),
    *' \n\t\r\0()[]"\\#,\u0301\u200d\u00ad\ufe0f\ufdfa\u2028\ud83c\ufeff\x1cİßŉ中ก한🎉',
    *("timer for ", " minutes", " hours", "tomorrow ", "at ", " EST", " euros", "a table for "),
    *("Ann ", "O'", "Lee", "de ", "by ", "um ", "not ", "tabel ", "31 February ", " to "),
    *("-NONE-", "-LRB-", "n't", "kite "),
]


@pytest.mark.skipif(os.environ.get("NUMBA_BOUNDSCHECK") != "1", reason="bounds are not checked")
def test_bounds_checks_take_effect():
    forest = Forest.of([Tree("NN", word="kite")])
    with pytest.raises(IndexError):
        forest.count(np.array([1]), kind_count=1)


def texts(chance):
    return ["".join(chance.choices(PIECES, k=chance.choice([1, 2, 5, 30]))) for _ in range(4)]


@pytest.mark.parametrize("version", [1, 2, 3])
def test_any_text_gets_spans_within_it(version):
    saved = TESTS / "semantic" / f"format-{version}.hvp"
    parser = model_with_every_part() if version == 3 else hvparse.load(saved)
    for seed, chance in rounds(40):
        print("round", seed)
        given = texts(chance)
        said = [
            Utterance(
                text, chance.choice(NOWS), chance.choice(CONTEXTS), chance.choice([None, text])
            )
            for text in given[1:]
        ]
        heard = Utterance(hypotheses=given)
        results = parser.parse_many([heard, *said], nbest=chance.choice([1, 5]), jobs=1)
        assert [result.text for result in results] == given
        for result in results:
            assert 0 <= result.confidence <= 1
            for form in RESULT_FORMATS:
                in_form(result, form, parser.schema, alternatives=True)
            for _, (_, _, start, end, _) in result.meaning.walk():
                assert start is None or 0 <= start < end <= len(result.spanned_text)


def test_any_sentence_gets_a_tree_over_its_words():
    parser = hvparse.load(TESTS / "syntax" / "format-1.hvp")
    for seed, chance in rounds(15):
        print("round", seed)
        given = texts(chance)
        raw = chance.random() < 0.5
        for text, parse in zip(given, parser.parse_many(given, raw=raw, jobs=1), strict=True):
            assert parse.tree.words == parser.tokens(text, raw=raw)


def tree_over(words, chance):
    """With traces, phrases that hold only traces, long chains and wide phrases."""
    row = [Tree(chance.choice(["NN", "VBD", ","]), word=word) for word in words]
    for _ in range(chance.choice([0, 3, 200])):
        start = chance.randrange(len(row))
        end = start + chance.choice([1, 1, 2, 300])
        if chance.random() < 0.3:
            row.insert(start, Tree("-NONE-", word="*"))
        else:
            row[start:end] = [Tree(chance.choice(["NP", "VP", "-NONE-"]), tuple(row[start:end]))]
    return parse_tree(str(Tree("S", tuple(row))))


@pytest.mark.filterwarnings("ignore:overflow")
def test_any_list_gets_probabilities():
    reranker = hvparse.load(TESTS / "rerank" / "format-1.hvp")
    for seed, chance in rounds(15):
        print("round", seed)
        words = chance.choices(["kite", ",", "lifted", "("], k=chance.choice([1, 2, 9, 150]))
        trees = [tree_over(words, chance) for _ in range(chance.choice([1, 2, 7]))]
        scores = chance.choices([0, -1, 1e308, -1e308, float("-inf")], k=len(trees))
        ranking = reranker.rerank(NBestList.of(trees, scores))
        assert ranking.probabilities.sum() == pytest.approx(1)

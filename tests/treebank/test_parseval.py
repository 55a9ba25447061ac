from collections import Counter
from random import Random

import pytest
from random_trees import deep_text, random_tree

from hvparse.errors import InputError
from hvparse.formats.penn import parse_tree
from hvparse.scoring.parseval import match_brackets, score_tree_files, score_trees
from hvparse.trees.forest import Forest

OWLS = "(S (NP (NNS Owls)) (VP (VBP hoot)))"
FROGS = "(S (NP (NNS Frogs)) (VP (VBP croak) (ADVP (RB loudly))))"


def counts(matches):
    return list(zip(matches.matched, matches.gold, matches.test, strict=True))


@pytest.mark.parametrize("root", ["TOP", "ROOT", "S1", ""])
def test_roots_traces_function_tags_and_punctuation_do_not_count(root):
    gold = "( (S (NP-SBJ=1 (-NONE- *)) (VP-HLN (VB Get) (PRT (RP up))) (. !)))"
    test = f"({root} (S (VP (VB Get) (ADVP (RB up)) (NN !))))"
    assert counts(score_trees([parse_tree(gold)], [parse_tree(test)])) == [(3, 3, 3)]


@pytest.mark.parametrize("failure", ["(())", "", "  "])
def test_a_failed_parse_keeps_its_place(write, failure):
    gold = write("gold", OWLS, FROGS, OWLS, FROGS)
    test = write("test", OWLS, failure, OWLS, failure, "")
    assert counts(score_tree_files(gold, test)) == [(3, 3, 3), (0, 4, 0)] * 2


def test_blank_lines_between_a_full_set_of_trees_are_layout(write):
    test = write("test", "", OWLS, "", FROGS.replace(" (VP", "\n  (VP"), "")
    assert score_tree_files(write("gold", OWLS + FROGS), test).f.percent == 100


@pytest.mark.parametrize(
    ("parses", "message"),
    [
        ([OWLS, OWLS], r"test:2: sentence 2 is out of step with .*gold:2: word 1 is 'Owls'"),
        ([OWLS], r"gold:2: sentence 2 has no parse"),
        ([OWLS, FROGS, OWLS], r"test:3: sentence 3 has no gold tree"),
    ],
)
def test_files_out_of_step_are_refused(write, parses, message):
    with pytest.raises(InputError, match=message):
        score_tree_files(write("gold", OWLS, FROGS), write("test", *parses))


def test_other_spellings_of_a_token_are_in_step():
    gold = parse_tree(r"(S (`` ``) (CD 1\/2) (-LRB- -LSB-))")
    test = parse_tree('(S (`` ") (CD 1/2) (-LRB- [))')
    assert score_trees([gold], [test]).f.percent == 100


@pytest.mark.parametrize("test", ["(X (NNS Owls) (VBP hoot))", "(())"])
def test_nothing_in_common_scores_zero(test):
    matches = score_trees([parse_tree(OWLS)], [parse_tree(test)])
    assert matches.f.percent == matches.precision.percent == matches.recall.percent == 0


def test_a_very_deep_tree_is_scored(write):
    matches = score_tree_files(write("gold", deep_text(2000)), write("test", deep_text(1500)))
    assert counts(matches) == [(1500, 2000, 1500)]


def test_counts_equal_a_plain_recursive_count():
    random = Random(0)
    words = list("abcde")

    def brackets(tree, kept):
        covered = tuple(word for word in tree.words if word in kept)
        own = Counter([(tree.label, covered)] if tree.children and covered else [])
        return sum((brackets(child, kept) for child in tree.children), own)

    for _ in range(40):
        gold, *tests = (random_tree(random, words, "AB", ["NN", "NN", ","]) for _ in range(8))
        kept = {leaf.word for leaf in gold.leaves() if leaf.label != ","}
        wanted = brackets(gold, kept)
        found = [brackets(test, kept) for test in tests]
        expected = [((wanted & bag).total(), wanted.total(), bag.total()) for bag in found]
        assert counts(match_brackets(Forest.of([gold]), Forest.of(tests))) == expected


@pytest.mark.parametrize(
    ("corpus", "system", "f_score"),
    [
        ("craft", "1best", 82.37),
        ("craft", "reranked", 85.48),
        ("wsj-sample", "1best", 84.26),
        ("wsj-sample", "reranked", 87.09),
    ],
)
def test_bllip_scores_as_recorded(data, corpus, system, f_score):
    folder = data / "nbest" / corpus
    matches = score_tree_files(folder / "dev.gold.mrg", folder / f"reference/dev.{system}.mrg")
    assert round(matches.f.percent, 2) == f_score

import pytest

from hvparse.errors import InputError
from hvparse.formats.head_rules import collins_head_rules, read_head_rules
from hvparse.formats.penn import parse_tree
from hvparse.trees.forest import Forest
from hvparse.trees.tree import Tree


def head_of(tree, rules):
    forest = Forest.of([tree])
    return tree.children[rules.heads(forest)[forest.roots[0]]]


@pytest.mark.parametrize(
    "text",
    [
        "(S (NP (NN a)) (VP (VB HEAD)) (. .))",
        "(S-TPC=2 (NP-SBJ (NN a)) (VP-1 (VB HEAD)))",
        "(VP (VP (VB a)) (MD HEAD) (MD b))",
        "(NP (DT a) (NN b) (NNS HEAD) (JJ c))",
        "(NP (NN a) (POS HEAD))",
        "(NP (NP (NN HEAD)) (PP (IN a)) (NP (NN b)))",
        "(NP (DT a) (VBG HEAD) (, ,))",
        "(PP (IN a) (IN HEAD) (NP (NN b)))",
        "(VP (VB HEAD) (VP (-NONE- *)))",
        "(SBAR (WHNP (-NONE- 0)) (S (VB HEAD)))",
        "(CAPTION (-LRB- -LRB-) (NN HEAD) (NN a))",
        "(KOORD (X a) (KOORD (X HEAD)) (KOORD (X b)))",
    ],
)
def test_collins_rules_and_the_default_for_unknown_labels(text):
    assert head_of(parse_tree(text), collins_head_rules()).words == ["HEAD"]


def test_a_marked_head_beats_the_rules():
    children = (Tree("DT", word="HEAD"), Tree("NN", word="a"))
    assert head_of(Tree("NP", children, head=0), collins_head_rules()).word == "HEAD"


@pytest.mark.parametrize(
    ("lines", "word"),
    [
        (["P left B A"], "b1"),
        (["P right B A"], "b2"),
        (["P leftmost B A"], "a1"),
        (["# Turkish", "", "Q P  RIGHTMOST  B A"], "a2"),
        (["P left Z", "P right B"], "b2"),
        (["P left Z", "P right"], "c"),
    ],
)
def test_a_rules_file(write, lines, word):
    tree = parse_tree("(P (C d) (A a1) (B b1) (B b2) (A a2) (C c))")
    assert head_of(tree, read_head_rules(write("rules", *lines))).word == word


@pytest.mark.parametrize(
    ("line", "message"), [("VP VB", "rules:1: .* not a head rule"), ("", "no head rules")]
)
def test_a_bad_rules_file_is_refused(write, line, message):
    with pytest.raises(InputError, match=message):
        read_head_rules(write("rules", line))

import gzip
import pickle
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from random_trees import deep_text, random_tree

from hvparse.errors import InputError
from hvparse.formats.penn import parse_tree, read_trees
from hvparse.trees.forest import Forest
from hvparse.trees.tree import Tree, category

TREEBANK = """\
*x* A banner (unbalanced *x*

( (S (NP-SBJ-1 (NNS Otters) )
     (VP (VBP like)
\t(S (NP-SBJ (-NONE- *-1)) (VP (TO to) (VP (VB swim)))))

     (. .)) )
<S ID=2>
((FRAG(NN Tromsø)))(ROOT (UH Oh))
(())
"""


def test_a_treebank_is_read_as_it_stands(write):
    trees = read_trees(write("bank.mrg", TREEBANK))
    assert [str(tree) for tree in trees] == [
        "( (S (NP-SBJ-1 (NNS Otters)) (VP (VBP like) (S (NP-SBJ (-NONE- *-1)) "
        "(VP (TO to) (VP (VB swim))))) (. .)))",
        "( (FRAG (NN Tromsø)))",
        "(ROOT (UH Oh))",
        "(())",
    ]
    assert trees[0].words == ["Otters", "like", "to", "swim", "."]


def test_line_ends_a_byte_order_mark_and_compression_change_nothing(write, tmp_path):
    saved = tmp_path / "windows.mrg.gz"
    saved.write_bytes(gzip.compress(TREEBANK.replace("\n", "\r\n").encode("utf-8-sig")))
    assert read_trees(saved) == read_trees(write("bank.mrg", TREEBANK))


@pytest.mark.parametrize("text", ["(())", "()", "(TOP)", "( (S1 ) )"])
def test_a_tree_with_at_most_a_label_is_a_failed_parse(text):
    assert parse_tree(text) == Tree("")


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("(S (NN ) (VB go))", 2, "is empty"),
        ("(S (NN ))", 2, "is empty"),
        ("(S (NN tea)\n (VB ))", 3, "is empty"),
        ("(S (NN tea)))", 2, r"one \) too many"),
        ("(S (NN tea)\n(S (NN milk))", 2, "never closed"),
        ("(S (NN green tea))", 2, "no bracket to itself"),
        ("(S (NN f(x)))", 2, "-LRB-"),
        ("(S (NN tea) milk)", 2, "no bracket to itself"),
        ("plain words", 2, "expected a tree"),
    ],
)
def test_a_malformed_tree_is_refused_with_its_line(write, text, line, cause):
    with pytest.raises(InputError, match=rf"bad\.mrg:{line}: .*{cause}"):
        read_trees(write("bad.mrg", "(S (NN fine))", text))


@pytest.mark.parametrize("word", ["f(x)", ":-)", "[sic]", "(", "10\u00a0000", "上海"])
def test_a_word_is_written_and_read_back_unchanged(word):
    tree = Tree("S", (Tree("-LRB-", word=word),))
    assert parse_tree(str(tree)) == tree


def test_a_very_deep_tree_is_read_compared_printed_and_pickled():
    tree = parse_tree(deep_text(2000))
    assert str(tree) == deep_text(2000)
    assert {pickle.loads(pickle.dumps(tree))} == {tree}


@given(st.text("() \nab", max_size=30))
def test_any_text_is_refused_or_read_without_loss(text):
    try:
        tree = parse_tree(text)
    except InputError:
        return
    if tree.words:
        assert "".join(str(tree).split()) == "".join(text.split())


def test_a_forest_gives_back_its_trees_and_stores_each_subtree_once():
    random = Random(0)
    trees = [random_tree(random, list("abab")) for _ in range(200)]
    forest = Forest.of(trees)
    assert list(forest) == trees

    def placed(tree, start):
        yield start, tree
        for child in tree.children:
            yield from placed(child, start)
            start += len(child.words)

    assert len(forest.nodes) == len({node for tree in trees for node in placed(tree, 0)})


def test_an_impossible_tree_is_refused():
    leaf = Tree("NN", word="tea")
    with pytest.raises(InputError, match="no child 1"):
        Tree("NP", (leaf,), head=1)
    with pytest.raises(InputError, match="a word and children"):
        Tree("NP", (leaf,), word="milk")
    with pytest.raises(InputError, match="no word and no children"):
        Forest.of([Tree("NP", (leaf, Tree("PP")))])


def test_category():
    labels = ["NP-SBJ-1", "NP=2", "-LRB-", "-NONE-", "PRP$", ""]
    assert [category(label) for label in labels] == ["NP", "NP", "-LRB-", "-NONE-", "PRP$", ""]


def test_real_treebanks_are_read_whole(data):
    for path in (data / "native" / "penn").glob("*.[mt]r*"):
        printed = "".join(str(tree) for tree in read_trees(path))
        assert "".join(printed.split()) == "".join(path.read_text(encoding="utf-8").split())

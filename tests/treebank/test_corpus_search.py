"""Treebanks in the CorpusSearch convention, and head rules for labels that are not Penn's."""

import pytest

import hvparse
from hvparse import InputError, rerank
from hvparse.formats.head_rules import collins_head_rules
from hvparse.formats.penn import holds_trees, parse_tree, read_trees
from hvparse.rerank.head_rules import find_head_rules, has_penn_tags
from hvparse.trees.forest import Forest

TREEBANK = """/*
  A made-up text (with one bracket too many: (
*/
( (CODE <P_1>) (ID TALE,1.1))

/~* the owl that we saw *~/
( (IP-MAT (META (N narrator))
          (NP-SBJ;*SBJ* (D the) (N owl)
                  (CP-REL (WNP-1 0) (C 0) (IP-SUB (NP-OB1 *T*-1) (NP-SBJ *pro*) (VBD saw))))
          (NP (CODE <font>))
          (VBD ate)
          (NP-OB1 (NUM 0) (SYM *) (NS well-fed)))
  (ID TALE,1.2))
// The next has no name.
( (FRAG (INTJ oh)))
"""
AS_PENN = [
    "( (IP-MAT (NP-SBJ (D the) (N owl) (CP-REL (WNP-1 (-NONE- 0)) (C (-NONE- 0)) (IP-SUB (NP-OB1 "
    "(-NONE- *T*-1)) (NP-SBJ (-NONE- *pro*)) (VBD saw)))) (VBD ate) (NP-OB1 (NUM 0) (SYM *) "
    "(NS well-fed))))",
    "( (FRAG (INTJ oh)))",
]


def read(tmp_path, text, name="tale.psd"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return read_trees(tmp_path / name)


@pytest.mark.parametrize("name", ["tale.psd", "tale.mrg", "tale.txt"])
def test_only_words_are_read_as_words(tmp_path, name):
    trees = read(tmp_path, TREEBANK, name)
    assert list(map(str, trees)) == AS_PENN
    assert trees[0].words == ["the", "owl", "saw", "ate", "0", "*", "well-fed"]
    assert holds_trees(tmp_path / name)


def test_a_folder_of_such_files_is_a_treebank(tmp_path):
    trees = read(tmp_path, TREEBANK)
    assert hvparse.read(tmp_path) == trees


def test_parses_are_scored_against_its_sentences(tmp_path):
    read(tmp_path, TREEBANK)
    read(tmp_path, f"{AS_PENN[0]}\n(())\n", "parses.mrg")
    assert hvparse.score(tmp_path / "tale.psd", tmp_path / "parses.mrg")["exact_match"] == 50


def test_lemmas_are_cut_off(tmp_path):
    (tree,) = read(
        tmp_path,
        "( (VERSION (FORMAT dash)))\n( (IP-MAT (NP-SBJ *exp*) (VBDI flew-fly) (, ---) "
        "(NPR-N North-Stars-north-star) (. .-.)) (ID 1))",
    )
    assert tree.words == ["flew", "-", "North-Stars", "."]


def test_a_penn_treebank_keeps_its_asterisks_and_its_code(tmp_path):
    text = "( (CODE (SYM Speaker) (X *) (ID 0)))"
    assert list(map(str, read(tmp_path, text, "talk.mrg"))) == [text]


def test_a_comment_that_never_ends_is_an_error(tmp_path):
    with pytest.raises(InputError, match=r"tale\.psd, line 2|tale\.psd:2"):
        read(tmp_path, "( (FRAG (INTJ oh)))\n/* Unfinished\n( (FRAG (INTJ ah)))")


HEAD_FINAL = [
    parse_tree(f"( (CL {text} (PU .)))")
    for text in (
        "(KP (NG (A red) (NO fox)) (K ga)) (KP (NG (NO hen)) (K wo)) (V chase)",
        "(KP (NG (NO hen)) (K ga)) (ADV soon) (V sleep)",
        "(KP (NG (A old) (NO farm) (NO dog)) (K ga)) (V bark) (T ta)",
        "(ADV soon) (V go)",
    )
]


def test_head_rules_are_found_from_the_trees():
    forest = Forest.of(HEAD_FINAL[2:3])
    heads = find_head_rules(HEAD_FINAL).heads(forest)[forest.members(0)]
    nodes = zip(HEAD_FINAL[2].nodes(), heads, strict=True)
    found = [str(node.children[head]) for node, head in nodes if len(node.children) > 1]
    assert found == ["(NO dog)", "(K ga)", "(V bark)"]


@pytest.mark.parametrize("penn", [False, True])
def test_a_reranker_takes_collinss_rules_only_for_penns_tags(penn):
    trees = [parse_tree("(S (NP (NNS Owls)) (VP (VBP hoot)) (. .))")] * 4 if penn else HEAD_FINAL
    lists = [rerank.NBestList.of([tree]) for tree in trees]
    rules = rerank.train(lists, trees, method="collins", jobs=1).first_stage.head_rules
    assert has_penn_tags(trees) == (rules is collins_head_rules()) == penn
    assert ("KP" in rules.searches) != penn

from pathlib import Path

import pytest

import hvparse
from hvparse.rerank import NBestList, parse_tree

TREES = [
    "(S1 (S (NP (PRP She)) (VP (VBD lifted) (NP (NP (DT the) (NN kite)) (PP (IN with) (NP (DT"
    " a) (NN crayon))))) (. .)))",
    "(S1 (S (NP (PRP She)) (VP (VBD lifted) (NP (DT the) (NN kite)) (PP (IN with) (NP (DT a) "
    "(NN crayon)))) (. .)))",
]


def test_a_reranker_of_format_1_still_gives_the_same_evidence():
    """The file was saved by the first release, from the toy treebank. Never regenerate it."""
    reranker = hvparse.load(Path(__file__).with_name("format-1.hvp"))
    (evidence,) = reranker.evidence([NBestList.of(map(parse_tree, TREES), scores=[-20.0, -21.0])])
    expected = [-0.4424, -1.0, 12.1322, 4.2643, 3.2237, 2.9418, 3.6383]
    assert evidence[1] - evidence[0] == pytest.approx(expected, abs=1e-3)

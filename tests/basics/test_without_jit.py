"""With NUMBA_DISABLE_JIT=1, kernels run as Python, and give what they give when compiled."""

import json
import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import pytest

import hvparse
from hvparse import rerank
from hvparse.semantic.crf.configs import Schedule

TESTS = Path(__file__).parents[1]
EXAMPLES = [("hall on", 'on(room="hall")'), ("off", "off")]
TREES = ["(S (NP (NNS Owls)) (VP (VBP hoot)))", "(S (NP (NNS Owls) (NN hoot)))"]


def numbers():
    """A few from training, parsing and reranking, by each kind of model."""
    with patch.object(Schedule, "epochs_for", lambda *_: 1):
        parsers = [hvparse.train(EXAMPLES, method=method, jobs=1) for method in ("crf", "hvs")]
    parsers.append(hvparse.load(TESTS / "saved_models/format-2-crf-small.hvp"))
    found = [parser.parse("hall on").confidence for parser in parsers]
    parse = hvparse.load(TESTS / "saved_models/format-2-treebank.hvp").parse("She saw the kite .")
    trees = list(map(rerank.parse_tree, TREES))
    nbest = rerank.NBestList.of(trees, [-1.0, -1.5])
    reranker = rerank.train([nbest] * 3, trees[1:] * 3, dev=([nbest], trees[1:]), method="pos")
    return [*found, parse.confidence, *reranker.evidence([nbest])[0][:, -1].tolist()]


def test_training_parsing_and_reranking_run_as_python():
    interpreted = subprocess.run(
        [sys.executable, __file__],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        stdout=subprocess.PIPE,
        check=True,
    )
    assert json.loads(interpreted.stdout) == pytest.approx(numbers(), abs=0.005)


if __name__ == "__main__":
    print(json.dumps(numbers()))

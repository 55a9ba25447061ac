import pytest
from made_up_treebank import make_trees

from hvparse import syntax


@pytest.fixture(scope="session")
def treebank(tmp_path_factory):
    path = tmp_path_factory.mktemp("treebank") / "treebank.mrg"
    path.write_text("".join(f"{tree}\n" for tree in make_trees(150, 0)))
    return path


@pytest.fixture(scope="session")
def parser(treebank):
    return syntax.train(treebank, dev=make_trees(30, 1), grammars=2, jobs=1)


@pytest.fixture(scope="session")
def model(parser, treebank):
    path = treebank.parent.parent / "treebank.hvp"
    parser.save(path)
    return path

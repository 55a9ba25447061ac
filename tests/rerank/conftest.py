import pytest
from toy_treebank import bllip_text, gold_text, make_sentences

from hvparse import rerank


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """For train, dev and test: the paths of the lists and of the gold trees."""
    folder = tmp_path_factory.mktemp("treebank")
    paths = {}
    for seed, (part, count) in enumerate({"train": 120, "dev": 250, "test": 40}.items()):
        sentences = make_sentences(count, seed)
        paths[part] = folder / f"{part}.nbest", folder / f"{part}.mrg"
        paths[part][0].write_text(bllip_text(sentences))
        paths[part][1].write_text(gold_text(sentences))
    return paths


@pytest.fixture(scope="session")
def reranker(corpus):
    return rerank.train(*corpus["train"], dev=corpus["dev"], jobs=1)


@pytest.fixture(scope="session")
def reranker_path(reranker, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "reranker.hvp"
    reranker.save(path)
    return path

"""The hidden-variable reranker of Koo and Collins (2005), mixed with two other experts.

reranker = train("train.nbest", "train.mrg")
for ranking in reranker.rerank_many(read_nbest("new.nbest")):
    print(ranking.best)
"""

from hvparse.formats.head_rules import read_head_rules
from hvparse.formats.nbest import read_nbest
from hvparse.formats.penn import parse_tree, read_trees
from hvparse.ml.encoder import open_pretrained
from hvparse.rerank.examples import RankingExample
from hvparse.rerank.reranker import Ranking, Reranker
from hvparse.rerank.training import train_on_examples
from hvparse.rerank.treebank import apply, label_lists, train
from hvparse.scoring.parseval import score_trees
from hvparse.trees.nbest import NBestList
from hvparse.trees.tree import Tree

# The names under which these were released.
Lesson = RankingExample
train_on_lessons = train_on_examples

__all__ = [
    "Lesson",
    "NBestList",
    "Ranking",
    "RankingExample",
    "Reranker",
    "Tree",
    "apply",
    "label_lists",
    "open_pretrained",
    "parse_tree",
    "read_head_rules",
    "read_nbest",
    "read_trees",
    "score_trees",
    "train",
    "train_on_examples",
    "train_on_lessons",
]

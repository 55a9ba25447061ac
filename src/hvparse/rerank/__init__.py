"""The hidden-variable reranker.

reranker = train("train.nbest", "train.mrg")
for ranking in reranker.rerank_many(read_nbest("new.nbest")):
    print(ranking.best)
"""

from hvparse.formats.head_rules import read_head_rules
from hvparse.formats.nbest import read_nbest
from hvparse.formats.penn import parse_tree, read_trees
from hvparse.rerank.applying import apply
from hvparse.rerank.lessons import Lesson
from hvparse.rerank.reranker import Ranking, Reranker
from hvparse.rerank.training import train_on_lessons
from hvparse.rerank.treebank import judge, train
from hvparse.scoring.parseval import score_trees
from hvparse.trees.nbest import NBestList
from hvparse.trees.tree import Tree

__all__ = [
    "Lesson",
    "NBestList",
    "Ranking",
    "Reranker",
    "Tree",
    "apply",
    "judge",
    "parse_tree",
    "read_head_rules",
    "read_nbest",
    "read_trees",
    "score_trees",
    "train",
    "train_on_lessons",
]

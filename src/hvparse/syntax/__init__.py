"""The treebank parser: a k-best parser with latent annotations, and its reranker.

parser = train("treebank.mrg")
print(parser.parse("Owls hoot .").tree)
"""

from hvparse.syntax.evaluation import TreebankScores, cross_validate, evaluate
from hvparse.syntax.parser import Parse, TreebankParser
from hvparse.syntax.training import train

__all__ = ["Parse", "TreebankParser", "TreebankScores", "cross_validate", "evaluate", "train"]

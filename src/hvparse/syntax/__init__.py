"""The treebank parser."""

"""How the training examples use words: which go with which concept, and how often one is new."""

from dataclasses import dataclass, fields

import numpy as np

from hvparse.formats.model_file import Arrays, require
from hvparse.runtime.kernel import Floats, Ints
from hvparse.semantic.data.symbols import Inventory
from hvparse.semantic.doubt.roles import ROLES
from hvparse.semantic.doubt.rows import row_count, rows_of_stacks

# Columns of `Usage.entries`.
ENTRY_ROW, ENTRY_WORD, ENTRY_COUNT = range(3)
# Columns of `Usage.openings`.
OPENS, CONTINUES = range(2)


@dataclass(frozen=True)
class Usage:
    words: list[str]
    """Those outside copied values."""
    entries: Ints
    """[entry, column]: how many of a row's examples have a word. By row, commonest first."""
    examples: Ints
    """[row]"""
    contexts: Ints
    """Keys of the bigrams, and of the cues in their contexts, that each row has had."""
    rates: Floats
    """[row, role]: how often a content word, a bigram, or an example's cue is new to the row."""
    openings: Ints
    """[word, column]: how often it opens a request, and how often it only goes on with one after
    a connective or a pause."""
    phrases: Ints
    """The lexicon's entries. A model keeps its own, so that its answers never move."""

    def to_arrays(self) -> Arrays:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        spelling = "\n".join(self.words).encode(errors="surrogatepass")
        return arrays | {"words": np.frombuffer(spelling, np.uint8)}

    @classmethod
    def from_arrays(cls, arrays: Arrays, inventory: Inventory) -> "Usage":
        spelling = arrays["words"].tobytes().decode(errors="surrogatepass")
        words = spelling.split("\n") if spelling else []
        rows = row_count(rows_of_stacks(inventory))
        entries = require(arrays["entries"], np.int32, (len(arrays["entries"]), 3), 2**30)
        require(entries[:, ENTRY_ROW], np.int32, (len(entries),), rows - 1)
        require(entries[:, ENTRY_WORD], np.int32, (len(entries),), len(words) - 1)
        require(entries[:, ENTRY_COUNT] - 1, np.int32, (len(entries),), 2**30)
        if (np.diff(entries[:, ENTRY_ROW]) < 0).any() or not (arrays["rates"] > 0).all():
            raise ValueError("the words of the concepts are out of order, or a rate is zero")
        return cls(
            words,
            entries,
            require(arrays["examples"], np.int32, (rows,), 2**30),
            require(arrays["contexts"], np.int32, (len(arrays["contexts"]),)),
            require(arrays["rates"], np.float32, (rows, ROLES), 1),
            require(arrays["openings"], np.int32, (len(words), 2), 2**30),
            require(arrays["phrases"], np.int64, (len(arrays["phrases"]), 2)),
        )

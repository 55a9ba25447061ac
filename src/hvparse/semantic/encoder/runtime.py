"""A fine-tuned encoder, as parsing runs it."""

import functools
import os
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from hvparse.errors import InputError
from hvparse.formats.model_file import Arrays, Fields, require
from hvparse.lattice.moves import PARTS
from hvparse.runtime.kernel import Floats
from hvparse.semantic.data.sentences import Sentences
from hvparse.semantic.data.symbols import Inventory
from hvparse.semantic.data.units import Units
from hvparse.semantic.encoder.pieces import LONGEST_WINDOW, Phrasing, cut, phrasings


@dataclass(frozen=True)
class Encoder:
    name: str
    tokenizer: bytes
    """As JSON."""
    graph: bytes
    """In ONNX: from pieces [1, piece] to their scores [1, piece, unit x part]."""
    quantised: bool
    transitions: Floats
    share: float
    """Its weight in the first stage; the CRF's own scorers have the rest."""

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @functools.cached_property
    def _running(self) -> tuple[Tokenizer, Any]:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # The parser's own threads share out the texts.
        options.log_severity_level = 4
        # A graph may name files to take weights from; ours do not, so none can be found.
        nowhere = "session.model_external_initializers_file_folder_path", os.devnull
        options.add_session_config_entry(*nowhere)
        session = onnxruntime.InferenceSession(self.graph, options, ["CPUExecutionProvider"])
        tokenizer = Tokenizer.from_str(self.tokenizer.decode())
        tokenizer.no_padding()
        window = (tokenizer.truncation or {})["max_length"]
        tokenizer.enable_truncation(min(window, LONGEST_WINDOW))
        return tokenizer, session

    def score(self, sentences: Sentences, units: int) -> Floats:
        """[word, unit, part]. Each text runs alone: quantising would let its neighbours sway it."""
        scores = [self._word_scores(said) for said in phrasings(sentences) if said.words]
        none = np.empty((0, units * PARTS), np.float32)
        return np.concatenate([none, *scores]).reshape(-1, units, PARTS)

    def _word_scores(self, phrasing: Phrasing) -> Floats:
        """[word, unit x part]. A graph is a program, so loading cannot vouch for every text."""
        try:
            windows, pooling = cut(self._running[0], phrasing)
            scores = pooling @ np.concatenate(list(map(self._scores, windows)))
            return np.asarray_chkfinite(scores, np.float32)
        except (KeyboardInterrupt, SystemExit, MemoryError):
            raise
        except BaseException as error:  # The tokenizer's panics are not even an `Exception`.
            raise InputError("the model's encoder is damaged; copy it again or retrain") from error

    def _scores(self, pieces: list[int]) -> Floats:
        (scores,) = self._running[1].run(None, {"pieces": np.array([pieces], np.int64)})
        return np.asarray(scores[0])

    def to_stored(self) -> tuple[Fields, Arrays]:
        arrays = {
            name: np.frombuffer(getattr(self, name), np.uint8) for name in ("tokenizer", "graph")
        }
        described = {"name": self.name, "quantised": self.quantised, "share": self.share}
        return described, arrays | {"steps": self.transitions}

    @classmethod
    def from_stored(cls, described: Fields, arrays: Arrays, inventory: Inventory) -> "Encoder":
        encoder = cls(
            str(described["name"]),
            arrays["tokenizer"].tobytes(),
            arrays["graph"].tobytes(),
            bool(described["quantised"]),
            require(arrays["steps"], np.float32, (2, inventory.stacks.state_count)),
            float(described["share"]),
        )
        require(np.array(encoder.share), np.float64, (), 1)
        scores = encoder._word_scores(Phrasing(["a", "test"], [False, True]))
        require(scores, np.float32, (2, Units(inventory).count * PARTS))
        return encoder

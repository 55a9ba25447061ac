"""The expert that scores spans with a network; and arcs too, if it reads a pretrained encoder."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from hvparse.errors import needing_extra
from hvparse.formats.typed_json import typed
from hvparse.ml.hash_table import index_of, positions_of
from hvparse.rerank import network, parts
from hvparse.rerank.contexts import Contexts
from hvparse.rerank.network import Architecture, Batch, Parameters
from hvparse.rerank.words import WORD_ATTRIBUTES
from hvparse.runtime.kernel import Floats, Ints
from hvparse.runtime.simd import WIDE
from hvparse.trees.nbest import NBestList

if TYPE_CHECKING:
    from hvparse.ml.encoder.runtime import WordEncoder

NETWORKS = ("spans", "encoder")  # The names of this expert, without an encoder and with one.
_INPUTS = np.array(
    [WORD_ATTRIBUTES.index(name) for name in ("word", "tag", "stem", "suffix", "shape", "sense1")]
)
UNKNOWN = np.arange(len(_INPUTS))  # The first embeddings stand for each input's unseen values.
_MOST_WIDTH = 1024
_PLAIN_SUM = {"largest_logit": 1e30, "arc_weight": 1.0}  # For a model that lacks these fields.


@dataclass(frozen=True, eq=False)
class SpanExpert:
    inputs: Ints  # The keys that have embeddings, ascending.
    labels: Ints  # The keys of the known labels, ascending. Output 0 is for any other.
    width: int
    encoder: "WordEncoder | None"
    parameters: Parameters
    # Parts that are all but certain count alike, so that no one of them outvotes the other experts.
    largest_logit: float = 3.0
    arc_weight: float = 0.3  # Beside a span's.

    @functools.cached_property
    def _input_table(self) -> Ints:
        return index_of(self.inputs)

    @functools.cached_property
    def _label_table(self) -> Ints:
        return index_of(self.labels)

    @property
    def has_arcs(self) -> bool:
        return self.encoder is not None

    @property
    def architecture(self) -> Architecture:
        return Architecture(
            embeddings=len(self.inputs) + len(UNKNOWN),
            labels=len(self.labels) + 1,
            width=self.width,
            has_arcs=self.has_arcs,
            encoder_width=self.encoder.width if self.encoder else 0,
        )

    def outputs(self, labels: Ints) -> Ints:
        """The network's output for each label's key."""
        return positions_of(self._label_table, labels) + 1

    def rows(self, keys: Ints) -> Ints:
        """[word, input]: the embeddings for a sentence's keys."""
        found = positions_of(self._input_table, keys)
        return np.where(found < 0, UNKNOWN, found + len(UNKNOWN))

    def score(self, lists: Sequence[NBestList], contexts: Sequence[Contexts]) -> list[Floats]:
        bounds, starts = lay_out([len(own.sentence) for own in contexts])
        found = [parts.find_parts(own, self.has_arcs) for own in contexts]
        placed = [parts.shifted(own.rows, start) for own, start in zip(found, starts, strict=True)]
        rows, row_of = parts.distinct(np.concatenate(placed))
        labels = [own.labels()[each.nodes] for own, each in zip(contexts, found, strict=True)]
        words = self.rows(input_keys(np.concatenate([own.sentence for own in contexts])))
        encoded = None
        if self.encoder:
            encoded = np.concatenate([self.encoder.encode(nbest.trees.words()) for nbest in lists])
        logits, _ = network.forward(self.parameters, Batch(words, bounds, rows, encoded))
        weights = np.where(rows[row_of, 0] == parts.ARC, self.arc_weight, 1.0)
        chosen = logits[row_of, self.outputs(np.concatenate(labels))]
        scores = weights * chosen.clip(-self.largest_logit, self.largest_logit)
        by_list = np.split(scores, np.cumsum([len(own) for own in labels[:-1]], dtype=np.int64))
        return list(map(parts.Parts.totals, found, contexts, by_list))

    def stored(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        fields: dict[str, Any] = {
            "width": self.width,
            "largest_logit": self.largest_logit,
            "arc_weight": self.arc_weight,
        }
        arrays = {name: array.astype(np.float16) for name, array in self.parameters.items()}
        if self.encoder:
            fields["encoder"] = {"name": self.encoder.name, "width": self.encoder.width}
            arrays |= self.encoder.network.to_arrays()
        return fields, {"inputs": self.inputs, "labels": self.labels, **arrays}

    @classmethod
    def from_stored(cls, fields: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> "SpanExpert":
        fields = _PLAIN_SUM | fields
        inputs = arrays["inputs"]
        labels = arrays["labels"]
        width = fields["width"]
        if not 0 < width <= _MOST_WIDTH or width % WIDE:
            raise ValueError("the network's width is out of range")
        encoder = None
        if "encoder" in fields:
            with needing_extra("onnx"):
                from hvparse.ml.encoder.runtime import WordEncoder
            encoder = WordEncoder.from_stored(fields["encoder"], arrays)
        scoring = (typed(float, fields[name]) for name in ("largest_logit", "arc_weight"))
        expert = cls(inputs, labels, width, encoder, {}, *scoring)
        shapes = expert.architecture.shapes()
        if any(keys.dtype != np.int64 or keys.ndim != 1 for keys in (inputs, labels)) or any(
            arrays[name].shape != shape for name, shape in shapes.items()
        ):
            raise ValueError("the network's arrays do not fit together")
        expert.parameters.update({name: arrays[name].astype(np.float32) for name in shapes})
        return expert


def lay_out(lengths: list[int]) -> tuple[Ints, Ints]:
    """Put sentences end to end: the bounds of each word's sentence, and where each one starts."""
    ends = np.cumsum(lengths)
    starts = ends - lengths
    return np.repeat(np.column_stack([starts, ends]), lengths, axis=0), starts


def input_keys(sentence: Ints) -> Ints:
    """[word, input]. Adding the column keeps a short word apart from its own stem and suffix."""
    return np.ascontiguousarray(sentence[:, _INPUTS] + _INPUTS)

"""A fine-tuned encoder's scores, as parsing uses them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hvparse.formats.model_file import Arrays, Fields, require
from hvparse.lattice.moves import PARTS
from hvparse.ml.encoder.pieces import Words
from hvparse.ml.encoder.runtime import OnnxEncoder
from hvparse.runtime.kernel import Floats
from hvparse.semantic.crf.model import Crf
from hvparse.semantic.data.sentences import Sentences

_SUREST = -1e-13  # A log probability whose log-odds are still finite.


class EncoderScores(NamedTuple):
    emissions: Floats
    """[word, unit, part]"""
    root_logits: Floats
    """[sentence, class], for the classes of the CRF's root classifier."""


@dataclass(frozen=True)
class Encoder:
    name: str
    network: OnnxEncoder
    """For each piece, it gives emissions and then root logits. Those with no share are absent."""
    quantised: bool
    transitions: Floats
    share: float
    """Its weight in the emissions and transitions; the CRF's own scorers have the rest."""
    root_share: float
    """Its weight in the roots' logits; the CRF's root classifier has the rest."""

    def score(self, sentences: Sentences, crf: Crf) -> EncoderScores:
        units = crf.network.by_word.shape[1] // PARTS if self.share else 0
        classes = len(crf.classifier.labels) if crf.classifier and self.root_share else 0
        split = units * PARTS
        starts = sentences.starts
        emissions = np.empty((starts[-1], split), np.float32)
        root_logits = np.zeros((len(starts) - 1, classes), np.float32)
        for number, text in enumerate(encoder_inputs(sentences)):
            if text.words:
                outputs = self.network.word_outputs(text, split + classes)
                emissions[starts[number] : starts[number + 1]] = outputs[:, :split]
                root_logits[number] = outputs[:, split:].mean(axis=0)
        return EncoderScores(emissions.reshape(len(emissions), units, PARTS), root_logits)

    def mix_roots(self, logits: Floats, log_probabilities: Floats, crf: Crf) -> Floats:
        """Log probabilities [sentence, class], from its `logits` and the root classifier's own."""
        if not (crf.classifier and self.root_share):
            return log_probabilities
        share = self.root_share
        if crf.classifier.exclusive:
            mixed = share * logits + (1 - share) * log_probabilities
            return np.asarray(mixed - np.logaddexp.reduce(mixed, axis=1, keepdims=True))
        log_odds = log_probabilities - np.log(-np.expm1(np.minimum(log_probabilities, _SUREST)))
        mixed = share * logits + (1 - share) * log_odds
        return np.asarray(np.minimum(-np.logaddexp(0, -mixed), _SUREST))

    def to_stored(self) -> tuple[Fields, Arrays]:
        fields = {
            "name": self.name,
            "quantised": self.quantised,
            "share": self.share,
            "root_share": self.root_share,
        }
        return fields, self.network.to_arrays() | {"steps": self.transitions}

    @classmethod
    def from_stored(cls, fields: Fields, arrays: Arrays, crf: Crf) -> "Encoder":
        encoder = cls(
            name=str(fields["name"]),
            network=OnnxEncoder.from_arrays(arrays),
            quantised=bool(fields["quantised"]),
            transitions=require(arrays["steps"], np.float32, crf.transitions.shape),
            share=float(fields["share"]),
            root_share=float(fields.get("root_share", 0)),
        )
        require(np.array([encoder.share, encoder.root_share]), np.float64, (2,), 1)
        encoder.score(Sentences.of(["a test"]), crf)  # Fail now, not later.
        return encoder


def encoder_inputs(sentences: Sentences) -> list[Words]:
    """The encoder sees folded words too, so case and punctuation still change nothing."""
    starts, ends = sentences.offsets
    spaced = (starts != np.roll(ends, 1)).tolist()
    firsts = sentences.starts.tolist()
    return [
        Words(words, spaced[first : first + len(words)])
        for words, first in zip(sentences.literal_words(), firsts, strict=False)
    ]

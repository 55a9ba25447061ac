"""A fine-tuned encoder's emissions and transitions, as parsing uses them."""

from dataclasses import dataclass

import numpy as np

from hvparse.formats.model_file import Arrays, Fields, require
from hvparse.lattice.moves import PARTS
from hvparse.ml.encoder.pieces import Words
from hvparse.ml.encoder.runtime import OnnxEncoder
from hvparse.runtime.kernel import Floats
from hvparse.semantic.data.sentences import Sentences
from hvparse.semantic.data.symbols import Inventory
from hvparse.semantic.data.units import Units


@dataclass(frozen=True)
class Encoder:
    name: str
    tagger: OnnxEncoder
    """Its outputs are emissions [piece, unit x part]."""
    quantised: bool
    transitions: Floats
    share: float
    """Its weight in the first stage; the CRF's own scorers have the rest."""

    def score(self, sentences: Sentences, units: int) -> Floats:
        """Emissions [word, unit, part]."""
        texts = encoder_inputs(sentences)
        emissions = [self.tagger.word_outputs(text, units * PARTS) for text in texts if text.words]
        none = np.empty((0, units * PARTS), np.float32)
        return np.concatenate([none, *emissions]).reshape(-1, units, PARTS)

    def to_stored(self) -> tuple[Fields, Arrays]:
        fields = {"name": self.name, "quantised": self.quantised, "share": self.share}
        return fields, self.tagger.to_arrays() | {"steps": self.transitions}

    @classmethod
    def from_stored(cls, fields: Fields, arrays: Arrays, inventory: Inventory) -> "Encoder":
        encoder = cls(
            name=str(fields["name"]),
            tagger=OnnxEncoder.from_arrays(arrays),
            quantised=bool(fields["quantised"]),
            transitions=require(arrays["steps"], np.float32, (2, inventory.stacks.state_count)),
            share=float(fields["share"]),
        )
        require(np.array(encoder.share), np.float64, (), 1)
        encoder.score(Sentences.of(["a test"]), Units(inventory).count)  # Fail now, not later.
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

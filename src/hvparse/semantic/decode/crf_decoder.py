"""The first stage of the default parser: the CRF's emissions, and beam search over them.

A path scores (1 - e) CRF + e encoder + h HVS, where e and h are zero for a model that lacks them.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hvparse.lattice.moves import PARTS, Lattice
from hvparse.lattice.parses import (
    BeamSettings,
    Parses,
    add_parses,
    room_for_parses,
    without_spare_room,
)
from hvparse.runtime.kernel import Flags, Floats, Ints, kernel
from hvparse.semantic.crf.model import Crf
from hvparse.semantic.crf.scoring import (
    CrfInputs,
    Scorer,
    batch_features,
    end_of_group,
    find_inputs,
    score_group,
    score_words,
    zero_emissions,
)
from hvparse.semantic.data.sentences import LITERAL, Sentences
from hvparse.semantic.decode.decoder import SearchSpace
from hvparse.semantic.decode.utterance_labels import UtteranceLabels, with_utterance_labels
from hvparse.semantic.hvs.model import Hvs

if TYPE_CHECKING:
    from hvparse.semantic.encoder.runtime import Encoder

# A network that has had a large corpus to itself shows its evidence early enough for a narrow beam.
_NARROW = BeamSettings(5.5, 4.0, 24)
_WIDE = BeamSettings(8.0, 5.0, 24)


class Observed(NamedTuple):
    """The inputs that only Python can work out. Each is empty unless the model has that part."""

    inputs: CrfInputs
    encoded: Floats
    """[word, unit, part], from an encoder."""
    columns: Floats
    """[word, column], from the HVS model."""


_NOT_ENCODED = np.empty((0, 0, PARTS), np.float32)
_NO_COLUMNS = np.empty((0, 0), np.float32)


class CrfTables(NamedTuple):
    """The model's arrays, as `decode_with_crf` takes them."""

    scorer: Scorer
    lattice: Lattice
    stack_flags: Ints
    ordered: bool
    utterance_labels: UtteranceLabels


class CrfDecoder:
    def __init__(
        self,
        space: SearchSpace,
        crf: Crf,
        listed: Ints,
        encoder: "Encoder | None",
        hvs: Hvs,
        hvs_share: float,
    ) -> None:
        """`listed` holds the slots that take only their catalog's entries."""
        self.space = space
        is_network_alone = len(crf.network.layers) and not (len(crf.linear.cells) or encoder)
        self.beam_settings = _NARROW if is_network_alone else _WIDE
        self._crf = crf
        self._encoder = encoder
        self._hvs = hvs
        self._hvs_share = np.float32(hvs_share)

        encoder_share = encoder.share if encoder else 0.0
        self.hvs_transitions = hvs.transitions * self._hvs_share
        self.transitions = self.hvs_transitions + crf.transitions * (1 - encoder_share)
        if encoder:
            self.transitions += encoder.transitions * encoder_share
        scorer = Scorer.of(crf, space.inventory, listed, encoder_share)
        labels = UtteranceLabels.of(crf.classifier, space.inventory)
        self.tables = CrfTables(scorer, space.lattice, space.stack_flags, space.ordered, labels)

    def observe(self, sentences: Sentences) -> Observed:
        inputs = find_inputs(self._crf, sentences)
        encoded = _NOT_ENCODED
        if self._encoder:
            encoded, root_logits = self._encoder.score(sentences, self._crf)
            roots = self._encoder.mix_roots(root_logits, inputs.root_log_probabilities, self._crf)
            inputs = inputs._replace(root_log_probabilities=roots)
        columns = _NO_COLUMNS
        if self._hvs_share:
            columns, _ = self._hvs.score(sentences)
            columns *= self._hvs_share
        return Observed(inputs, encoded, columns)

    def score(self, sentences: Sentences) -> tuple[Floats, Floats]:
        """The CRF's emissions [word, unit, part], and the HVS model's [word, column]."""
        observed = self.observe(sentences)
        emissions = score_words(
            self.tables.scorer,
            sentences.forms,
            sentences.starts,
            observed.inputs,
            observed.encoded,
        )
        return emissions, observed.columns


@kernel
def decode_with_crf(
    tables: CrfTables,
    starts: Ints,
    offsets: Ints,
    forms: Ints,
    observed: Observed,
    transitions: Floats,
    beam_settings: BeamSettings,
) -> tuple[Parses, Ints, Flags]:
    """The k-best parses of some `Sentences`, their phrase matches, and their unknown words.

    Each few sentences are searched as soon as they are scored, so that their emissions, which
    take far more memory than anything else, never leave the cache.
    """
    scorer = tables.scorer
    features = batch_features(scorer, forms, starts, observed.inputs)
    parses = room_for_parses(len(starts) - 1, beam_settings.paths)
    first = 0
    while first < len(starts) - 1:
        last = end_of_group(starts, first)
        emissions = zero_emissions(scorer, starts[last] - starts[first])
        score_group(scorer, features, observed.inputs, observed.encoded, first, last, emissions)
        parses = add_parses(
            parses,
            first,
            last,
            tables.lattice,
            transitions,
            emissions,
            observed.columns,
            forms[LITERAL],
            offsets,
            starts,
            tables.stack_flags,
            tables.ordered,
            beam_settings,
        )
        first = last
    parses = without_spare_room(parses)
    if len(tables.utterance_labels.labels):
        parses = with_utterance_labels(
            parses,
            tables.utterance_labels,
            observed.inputs.root_log_probabilities,
            transitions,
            starts,
            offsets,
            beam_settings,
        )
    return parses, features.matches, features.new_words

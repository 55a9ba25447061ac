"""From texts to results: batching, ranking readings, and refusing."""

import itertools
import logging
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np

from hvparse.errors import InputError, excerpt
from hvparse.lattice.decoding import IGNORED, RESOLVED, VERBATIM, Lattice, decode
from hvparse.semantic.building import Brackets, MeaningBuilder
from hvparse.semantic.model import Model
from hvparse.semantic.novelty import novelty
from hvparse.semantic.settings import MAX_WORDS
from hvparse.semantic.symbols import Kind
from hvparse.semantic.word_model import word_weights
from hvparse.text.tokens import Tokens, tokenize
from hvparse.trees.examples import Reading, Result
from hvparse.trees.meaning import Meaning, outline
from hvparse.work.pool import ordered_map

_log = logging.getLogger("hvparse")
_NOTHING = Meaning()
_WEIGHTS_A_BATCH = 1 << 19
_WORDS_A_BATCH = 2048  # In larger batches, scratch lists live long enough to slow the collector.


class Decoder:
    """Holds no state that parsing changes, so threads can share it."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._builder = MeaningBuilder(model)
        wordings = [
            IGNORED if slot is None else VERBATIM if model.values.is_verbatim(slot) else RESOLVED
            for slot in self._builder.slots
        ]
        self.lattice = model.habits.lattice(
            model.inventory, model.settings, model.hvs.step_weights, wordings
        )

    def parse(
        self,
        texts: Iterable[str],
        nbest: int = 1,
        min_confidence: float = 0.0,
        roots: Collection[str] | None = None,
        jobs: int | None = None,
    ) -> Iterator[Result]:
        lattice = self.lattice if roots is None else self._with_roots(roots)

        def results(batch: Sequence[tuple[str, Tokens]]) -> list[Result]:
            return self._results(batch, lattice, nbest, min_confidence)

        return itertools.chain.from_iterable(ordered_map(results, self._batches(texts), jobs))

    def _with_roots(self, roots: Collection[str]) -> Lattice:
        """The lattice in which only these labels, or nothing in scope, can be roots."""
        inventory = self.model.inventory
        root_of = [inventory.tops[path[min(1, len(path) - 1)]] for path in inventory.stacks.paths]
        known = sorted({root.label for root in root_of if root.kind != Kind.NOTHING})
        if unknown := [root for root in roots or [""] if root not in known]:
            raise InputError(f"{excerpt(unknown[0])} is not a root; choose from {', '.join(known)}")
        allowed = np.array([root.kind == Kind.NOTHING or root.label in roots for root in root_of])
        weights = self.lattice.step_weights * allowed[inventory.stacks.stack_of_state]
        return self.lattice._replace(step_weights=weights)

    def _batches(self, texts: Iterable[str]) -> Iterator[list[tuple[str, Tokens]]]:
        """Tokenised texts, as many at a time as keep their word weights in the cache."""
        batch: list[tuple[str, Tokens]] = []
        size, words_a_batch = 0, _WEIGHTS_A_BATCH // (2 * len(self._builder.slots))
        for text in texts:
            if not isinstance(text, str):
                raise InputError(f"cannot parse a {type(text).__name__}; give texts as strings")
            tokens = tokenize(text)
            if len(tokens.words) > MAX_WORDS:
                _log.warning(f"refused {excerpt(text)}: it has over {MAX_WORDS} words; split it")
                tokens = Tokens([], [], [])
            batch.append((text, tokens))
            size += len(tokens.words) + 1
            if size >= min(words_a_batch, _WORDS_A_BATCH):
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    def _results(
        self,
        batch: Sequence[tuple[str, Tokens]],
        lattice: Lattice,
        nbest: int,
        min_confidence: float,
    ) -> list[Result]:
        observed = self.model.lexicon.observe([tokens.words for _, tokens in batch])
        weights = word_weights(self.model.hvs.words, observed.outcomes)
        found = decode(lattice, weights, observed.identities, observed.starts, nbest - 1)
        brackets, cuts = found.brackets.tolist(), found.bracket_starts.tolist()
        rows = list(
            zip(
                map(brackets.__getitem__, map(slice, cuts, cuts[1:])),
                found.probabilities.tolist(),
                found.summed.tolist(),
                strict=True,
            )
        )
        new, starts = observed.new.tolist(), observed.starts.tolist()
        bounds, build = found.reading_starts.tolist(), self._builder.build
        results = []
        for number, (text, tokens) in enumerate(batch):
            candidates = rows[bounds[number] : bounds[number + 1]]
            new_words = new[starts[number] : starts[number + 1]]
            if not candidates or self._is_novel(new_words, candidates[0][0]):
                results.append(Result(text, _NOTHING, 0.0))
                continue
            best, probability, _ = candidates[0]
            result = Result(text, build(text, tokens, best), probability)
            if len(candidates) > 1:
                self._add_readings(result, tokens, candidates[1:], nbest)
            if result.confidence < min_confidence:
                refused = (Reading(result.meaning, result.confidence), *result.alternatives)
                result = Result(text, _NOTHING, 0.0, refused[: nbest - 1])
            results.append(result)
        return results

    def _is_novel(self, new: list[bool], brackets: Brackets) -> bool:
        limit = self.model.novelty_limit
        if sum(new) <= limit * len(new):
            return False
        slots = [(self._builder.slots[stack], (start, end)) for stack, start, end in brackets]
        return novelty(new, [span for slot, span in slots if slot and not slot.closed]) > limit

    def _add_readings(
        self,
        result: Result,
        tokens: Tokens,
        others: Sequence[tuple[Brackets, float, bool]],
        nbest: int,
    ) -> None:
        """Spans that differ but give the same values make one reading."""
        ordered = self.lattice.ordered
        merged = {
            outline(result.meaning, ordered=ordered): Reading(result.meaning, result.confidence)
        }
        for brackets, probability, summed in others:
            if summed or len(merged) < nbest:
                meaning = self._builder.build(result.text, tokens, brackets)
                key = outline(meaning, ordered=ordered)
                if key not in merged:
                    merged[key] = Reading(meaning, probability)
                elif summed:
                    merged[key] = Reading(merged[key].meaning, merged[key].confidence + probability)
        best, *alternatives = merged.values()
        alternatives.sort(key=lambda reading: -reading.confidence)
        result.confidence = min(best.confidence, 1.0)
        result.alternatives = tuple(
            Reading(meaning, min(confidence, result.confidence))
            for meaning, confidence in alternatives[: nbest - 1]
        )

"""From texts to results: batching, building the best readings, and refusing."""

import functools
import itertools
import logging
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np

from hvparse.errors import InputError, excerpt
from hvparse.semantic.model import Model
from hvparse.semantic.reader import Reader, Weighed
from hvparse.semantic.sentences import Sentences
from hvparse.semantic.settings import excess
from hvparse.trees.examples import Reading, Result
from hvparse.trees.meaning import Meaning, outline
from hvparse.work.kernel import Floats, Ints, kernel
from hvparse.work.pool import ordered_map

_log = logging.getLogger("hvparse")
_NOTHING = Meaning()
_LETTERS_A_BATCH = 6000  # Their scores stay in the cache, and their lists die young.
_LEAST_TWIN = 0.01


class Candidates:
    """A batch's readings, whose meanings are built only when they are asked for."""

    def __init__(self, reader: Reader, texts: Sequence[str], weighed: Weighed) -> None:
        self._build, self._texts = reader.builder.build, texts
        self._ordered = reader.model.settings.ordered
        self.readings, self.shares = weighed.readings, weighed.shares.tolist()
        self.trust: dict[int, float] = {}
        """For each sentence, the factor on confidence of the first of its meanings to be built."""
        self._cuts = self.readings.bracket_starts.tolist()

    def meaning(self, sentence: int, reading: int) -> Meaning:
        brackets = self.readings.brackets[self._cuts[reading] : self._cuts[reading + 1]]
        meaning, trust = self._build(self._texts[sentence], brackets.tolist())
        self.trust.setdefault(sentence, trust)
        return meaning

    def ranked(self, sentence: int) -> list[int]:
        own = range(*self.readings.starts[sentence : sentence + 2].tolist())
        return sorted(own, key=self.shares.__getitem__, reverse=True)

    def best_of_twins(self, sentence: int, best: int) -> Reading:
        """Among the readings that may turn out to mean what the `best` does."""
        keys, likely = self.readings.keys[:, 1], self.ranked(sentence)
        alike = (r for r in likely if keys[r] == keys[best] and self.shares[r] >= _LEAST_TWIN)
        return max(self.merged(sentence, alike).values(), key=lambda reading: reading.confidence)

    def merged(
        self, sentence: int, readings: Iterable[int], most: int | None = None
    ) -> dict[object, Reading]:
        """Up to `most` meanings, by outline: spans that give the same values make one reading."""
        merged: dict[object, Reading] = {}
        for reading in readings:
            meaning = self.meaning(sentence, reading)
            key = outline(meaning, ordered=self._ordered)
            if key not in merged and len(merged) == most:
                break
            first, share = merged.get(key, (meaning, 0.0))
            merged[key] = Reading(first, share + self.shares[reading])
        return merged


class Decoder:
    """Holds no state that parsing changes, so threads can share it."""

    def __init__(self, model: Model) -> None:
        self.reader = Reader(model)

    def parse(
        self,
        texts: Iterable[str],
        nbest: int = 1,
        min_confidence: float = 0.0,
        roots: Collection[str] | None = None,
        jobs: int | None = None,
    ) -> Iterator[Result]:
        steps = None if roots is None else self.reader.steps_within(roots)
        results = functools.partial(self.results, nbest=nbest, least=min_confidence, steps=steps)
        return itertools.chain.from_iterable(ordered_map(results, _batches(texts), jobs))

    def results(
        self, texts: Sequence[str], nbest: int, least: float, steps: Floats | None
    ) -> list[Result]:
        reader, judge = self.reader, self.reader.model.judge
        sentences = Sentences.of_texts(list(map(within_limits, texts)))
        scores = reader.score(sentences, steps)
        weighed = reader.weigh(sentences, scores, reader.effort())
        found = Candidates(reader, texts, weighed)
        if nbest > 1:  # A search of its own, so that asking for alternatives changes no answer.
            wider = reader.weigh(sentences, scores, reader.effort(nbest - 1))
            others = Candidates(reader, texts, wider)
        readings, results = weighed.readings, []
        bests, twins = _best_and_twins(readings.starts, readings.keys, weighed.shares).tolist()
        for number, novelty in enumerate(weighed.novelties.tolist()):
            best = bests[number]
            if best < 0 or novelty > reader.novelty_limit:
                results.append(Result(texts[number], _NOTHING, 0.0))
                continue
            if twins[number]:
                meaning, share = found.best_of_twins(number, best)
            else:
                meaning, share = found.meaning(number, best), found.shares[best]
            confidence = judge.confidence(share, novelty) if judge else min(share, 1.0)
            result = Result(texts[number], meaning, confidence * found.trust[number])
            if nbest > 1:
                result.alternatives = self._alternatives(result, share, others, number, nbest)
            if result.confidence < least:
                refused = (Reading(result.meaning, result.confidence), *result.alternatives)
                result = Result(texts[number], _NOTHING, 0.0, refused[: nbest - 1])
            results.append(result)
        return results

    def _alternatives(
        self, result: Result, share: float, others: Candidates, number: int, nbest: int
    ) -> tuple[Reading, ...]:
        """They share the doubt that calibration leaves, and none passes the best."""
        merged = others.merged(number, others.ranked(number), nbest)
        merged.pop(outline(result.meaning, ordered=self.reader.model.settings.ordered), None)
        rest = max(1 - share, sum(reading.confidence for reading in merged.values()), 1e-300)
        scale = min(result.confidence / max(share, 1e-300), (1 - result.confidence) / rest)
        ranked = sorted(merged.values(), key=lambda reading: -reading.confidence)[: nbest - 1]
        return tuple(
            Reading(meaning, min(own * scale, result.confidence)) for meaning, own in ranked
        )


def within_limits(text: str) -> str:
    """The text, or nothing if it is too long."""
    if not isinstance(text, str):
        raise InputError(f"cannot parse a {type(text).__name__}; give texts as strings")
    if reason := excess(text):
        _log.warning(f"refused {excerpt(text)}: {reason}")
        return ""
    return text


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    batch, size = [], 0
    for text in texts:
        batch.append(text)
        size += len(text) + 8 if isinstance(text, str) else 0
        if size >= _LETTERS_A_BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


@kernel
def _best_and_twins(starts: Ints, keys: Ints, shares: Floats) -> Ints:
    """[2, sentence]: its best reading, or -1; and how many others may turn out to mean the same."""
    found = np.zeros((2, len(starts) - 1), np.int64)
    for sentence in range(len(starts) - 1):
        best = -1
        for reading in range(starts[sentence], starts[sentence + 1]):
            best = reading if best < 0 or shares[reading] > shares[best] else best
        found[0, sentence] = best
        for reading in range(starts[sentence], starts[sentence + 1]):
            alike = keys[reading, 1] == keys[best, 1] and shares[reading] >= _LEAST_TWIN
            found[1, sentence] += alike and reading != best
    return found

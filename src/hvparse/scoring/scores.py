"""Scoring a system's output, and comparing two systems, on meanings or on treebank trees."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from hvparse.errors import InputError, PathLike, excerpt
from hvparse.formats.files import rereadable
from hvparse.formats.reading import holds_examples, read
from hvparse.scoring.meanings import MeaningScores
from hvparse.scoring.parseval import score_tree_files
from hvparse.scoring.significance import Ratio, shuffling_test, sign_test
from hvparse.trees.examples import Example, Examples, as_examples

Source = PathLike | Examples

_SPELLINGS = {
    "intent_f_macro": "intent F1, macro",
    "intent_f_weighted": "intent F1, weighted",
    "confidence_auroc": "confidence AUROC",
}


class Scores(Mapping[str, float]):
    """Percentages by name, such as `scores["exact_match"]`."""

    def __init__(self, measures: Mapping[str, Ratio]) -> None:
        self.measures = dict(measures)
        self.sentences = len(self.measures["exact_match"].numerators)

    def __getitem__(self, name: str) -> float:
        return self.measures[name].percent

    def __iter__(self) -> Iterator[str]:
        return iter(self.measures)

    def __len__(self) -> int:
        return len(self.measures)

    def __repr__(self) -> str:
        return f"Scores({', '.join(f'{name}={value:.2f}' for name, value in self.items())})"


@dataclass(frozen=True)
class Difference:
    """Two systems' percentages on one measure, and the p-value of their difference."""

    a: float
    b: float
    p_value: float


def spelt(name: str) -> str:
    """A measure's name as a table shows it."""
    if name in _SPELLINGS:
        return _SPELLINGS[name]
    return name.replace("slot_value", "slot-value").replace("_f", " F").replace("_", " ")


def score(gold: Source, test: Source, *, ordered: bool = False) -> Scores:
    """Score results or examples, given as such or as files; or two files of Penn trees."""
    return _score_each(gold, [test], ordered)[0]


def compare(
    gold: Source,
    a: Source,
    b: Source,
    *,
    test: str = "shuffle",
    trials: int = 1_000_000,
    seed: int = 0,
    ordered: bool = False,
) -> dict[str, Difference]:
    """Test each measure with the stratified shuffling test, or with the sign test."""
    if test not in ("shuffle", "sign"):
        raise InputError(f"there is no test {excerpt(test)}; use 'shuffle' or 'sign'")
    if trials < 1:
        raise InputError(f"cannot run {trials} trials; give 1 or more")
    first, second = (scores.measures for scores in _score_each(gold, [a, b], ordered))
    differences = {}
    for name, ours in first.items():
        theirs = second[name]
        if test == "sign":
            p_value = sign_test(ours, theirs).p_value
        else:
            p_value = shuffling_test(ours, theirs, trials, seed)
        differences[name] = Difference(ours.percent, theirs.percent, p_value)
    return differences


def _score_each(gold: Source, tests: list[Source], ordered: bool) -> list[Scores]:
    gold = rereadable(gold) if isinstance(gold, str | os.PathLike) else gold
    if isinstance(gold, str | os.PathLike) and not holds_examples(gold):
        if not all(isinstance(test, str | os.PathLike) for test in tests):
            raise InputError(f"{gold} holds trees; give the parses as a file of trees too")
        found = [score_tree_files(gold, test) for test in tests]  # type: ignore[arg-type]
        return [Scores({"exact_match": m.exact} | m.measures("labelled")) for m in found]
    examples = _examples(gold)
    return [
        Scores(MeaningScores(examples, _examples(t), ordered=ordered).measures()) for t in tests
    ]


def _examples(source: Source) -> list[Example]:
    return read(source) if isinstance(source, str | os.PathLike) else as_examples(source)

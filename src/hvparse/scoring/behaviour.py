"""Behavioural tests: change a parser's right and sure answers, and see what it makes of them.

These are the invariance and directional tests of CheckList (Ribeiro et al., 2020, "Beyond
Accuracy"). A negation, an exception or a condition must be noticed; two commands joined must both
be found; politeness and hesitation must change nothing. The wordings are in `wordings.toml`.
"""

import functools
import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from hvparse.trees.examples import Example, Result
from hvparse.trees.meaning import Meaning, outline
from hvparse.trees.utterance import Utterance

SURE = 0.8
"""Only right answers of this confidence or more are changed."""
DOUBTED = 0.5
"""An answer under this confidence is not acted on."""
MAX_SAMPLES = 200
_TRIED_PER_SAMPLE = 5
_MAX_LETTERS = 300  # Longer texts are left out, which with the sample size bounds the time.
_FINAL_MARKS = " .!?。！？।"

Parse = Callable[[list[Utterance]], Sequence[Result]]


class Trial(NamedTuple):
    """A changed text, the meaning of the text or texts that it was made from, and the answer."""

    utterance: Utterance
    original: Meaning
    result: Result


class Check(NamedTuple):
    """What a kind of change should bring about, and the trials on which it did not."""

    change: str
    wanted: str
    trials: int
    failures: list[Trial]

    @property
    def percent(self) -> float:
        return 100 * (1 - len(self.failures) / self.trials)


@dataclass(frozen=True)
class Behaviour:
    """The checks that could be made. If there are none, `note` says why."""

    checks: tuple[Check, ...] = ()
    note: str = ""

    @classmethod
    def of_folds(cls, folds: Sequence["Behaviour"]) -> "Behaviour":
        """The trials of several parsers, taken together."""
        checks: dict[tuple[str, str], Check] = {}
        for change, wanted, trials, failures in (c for fold in folds for c in fold.checks):
            known = checks.get((change, wanted), Check(change, wanted, 0, []))
            checks[change, wanted] = known._replace(
                trials=known.trials + trials, failures=known.failures + failures
            )
        return cls(tuple(checks.values())) if checks else folds[0]

    def percent(self, change: str, wanted: str) -> float:
        """Such as `percent("negation", "noticed")` or `percent("joined", "both right")`."""
        return {(c.change, c.wanted): c.percent for c in self.checks}[change, wanted]

    def as_json(self) -> dict[str, Any]:
        checks = [
            {"change": c.change, "wanted": c.wanted, "trials": c.trials, "percent": c.percent}
            for c in self.checks
        ]
        return {"checks": checks} | ({"note": self.note} if self.note else {})


def measure_behaviour(
    parse: Parse,
    examples: Sequence[Example],
    language: str = "en",
    *,
    samples: int = MAX_SAMPLES,
    seed: int = 0,
    ordered: bool = False,
) -> Behaviour:
    """Change up to `samples` of the examples that `parse` gets right and is sure of, in each way.

    A change is noticed if the answer has another meaning, none, or a confidence under 0.5. Another
    meaning does not excuse two joined commands, as a wrong blend of them would be acted on.
    """
    wordings = _wordings().get(language.replace("_", "-").partition("-")[0].lower())
    if not language:
        return Behaviour(note="the model does not record its language; name it with --language")
    if wordings is None:
        known = ", ".join(sorted(_wordings()))
        return Behaviour(note=f"there are no wordings for the language {language}, only {known}")
    rng = random.Random(seed)
    originals = _right_and_sure(parse, examples, samples, ordered, rng)
    if not originals:
        return Behaviour(note=f"no answer was both right and sure ({SURE} or more)")

    def is_same(trial: Trial) -> bool:
        return trial.result.meaning.matches(trial.original, ordered=ordered)

    def is_doubted(trial: Trial) -> bool:
        return not trial.result.meaning or trial.result.confidence < DOUBTED

    def is_unchanged(trial: Trial) -> bool:
        return is_same(trial) and not is_doubted(trial)

    noticed = {"noticed": lambda trial: not is_unchanged(trial)}
    tests: dict[str, dict[str, Callable[[Trial], bool]]] = {
        "negation": noticed,
        "exception": noticed,
        "condition": noticed,
        "joined": {
            "both right": is_same,
            "right or noticed": lambda trial: is_same(trial) or is_doubted(trial),
        },
        "politeness": {"unchanged": is_unchanged},
        "hesitation": {"unchanged": is_unchanged},
    }
    checks = []
    for change, wanted in tests.items():
        make = _joined if change == "joined" else _reworded
        changed = list(make(originals, wordings[change], rng))
        if not changed:
            continue
        results = parse([item.utterance for item in changed])
        trials = [
            Trial(item.utterance, item.meaning, result)
            for item, result in zip(changed, results, strict=True)
        ]
        for name, passes in wanted.items():
            failures = [trial for trial in trials if not passes(trial)]
            checks.append(Check(change, name, len(trials), failures))
    return Behaviour(tuple(checks))


@functools.cache
def _wordings() -> dict[str, dict[str, list[str]]]:
    import tomllib  # Here, as loading any model imports this module.

    return tomllib.loads(Path(__file__).with_name("wordings.toml").read_text("utf-8"))


class _Understood(NamedTuple):
    utterance: Utterance
    meaning: Meaning


def _right_and_sure(
    parse: Parse, examples: Sequence[Example], samples: int, ordered: bool, rng: random.Random
) -> list[_Understood]:
    """A random sample of such answers, with the parser's own spans."""
    usable = [e for e in examples if e.meaning and len(e.text) <= _MAX_LETTERS]
    tried = rng.sample(usable, min(len(usable), samples * _TRIED_PER_SAMPLE))
    found: list[_Understood] = []
    for start in range(0, len(tried), samples):
        batch = tried[start : start + samples]
        # A recogniser's other hypotheses would still hold the text as it was.
        utterances = [example.utterance._replace(hypotheses=()) for example in batch]
        found += [
            _Understood(utterance, result.meaning)
            for example, utterance, result in zip(batch, utterances, parse(utterances), strict=True)
            if result.confidence >= SURE
            and result.meaning.matches(example.meaning, ordered=ordered)
        ]
        if len(found) >= samples:
            break
    return found[:samples]


def _reworded(
    originals: list[_Understood], wordings: list[str], rng: random.Random
) -> Iterator[_Understood]:
    """`{text}` stands for a whole text, and `{head}` and `{tail}` for the two sides of a gap."""
    for utterance, meaning in originals:
        text = utterance.text.rstrip(_FINAL_MARKS)
        gaps = _gaps_outside_slots(text, meaning)
        wording = rng.choice([w for w in wordings if gaps or "{text}" in w])
        gap = rng.choice(gaps) if gaps else 0
        if not wording.startswith(("{text}", "{head}")):
            text = _uncapitalised(text)
        changed = wording.format(text=text, head=text[:gap], tail=text[gap + 1 :])
        yield _Understood(utterance._replace(text=changed + utterance.text[len(text) :]), meaning)


def _joined(
    originals: list[_Understood], wordings: list[str], rng: random.Random
) -> Iterator[_Understood]:
    """Each command with a different one that has the same time, context and prompt."""
    alike: dict[Utterance, list[_Understood]] = defaultdict(list)
    for original in originals:
        alike[original.utterance._replace(text="")].append(original)
    for commands in alike.values():
        outlines = [outline(command.meaning) for command in commands]
        for first, own in zip(commands, outlines, strict=True):
            others = [c for c, other in zip(commands, outlines, strict=True) if other != own]
            if not others:
                continue
            second = rng.choice(others)
            text = rng.choice(wordings).format(
                first=first.utterance.text.rstrip(_FINAL_MARKS),
                second=_uncapitalised(second.utterance.text),
            )
            both = Meaning((*first.meaning, *second.meaning))
            yield _Understood(first.utterance._replace(text=text), both)


def _gaps_outside_slots(text: str, meaning: Meaning) -> list[int]:
    slots = [
        range(concept.start, concept.end)
        for path, concept in meaning.walk()
        if concept.start is not None
        and concept.end is not None
        and (len(path) > 1 or concept.value is not None)
    ]
    spaces = (position for position, letter in enumerate(text) if letter == " ")
    return [space for space in spaces if not any(space in slot for slot in slots)]


def _uncapitalised(text: str) -> str:
    """The text as it would be written in mid-sentence. "I" and "TV" stay as they are."""
    lower = text[:1].lower()
    return lower + text[1:] if text[1:2].islower() and len(lower) == 1 else text

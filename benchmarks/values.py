"""`find_values` beside Duckling: accuracy on phrases, recall in sentences, and speed.

    python benchmarks/values.py DATA [--split test]

Duckling is the package pyduckling-native-phihos. Neither system is trained: each gives its default
reading. Speed is CPU time for one pass over the sentences, with nothing remembered at the start;
loading a language is timed apart.
"""

import argparse
import datetime
import gc
import json
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import duckling

import hvparse
from hvparse.values import Grammar, find_values

PHRASE_TASKS = {f"values-{language}": language for language in ("en", "de", "fr", "es")}
SENTENCE_TASKS = ("sgd-restaurants", "nlupp-hotels")
DEFAULT_NOW = datetime.datetime(2013, 2, 12, 4, 30)

Finder = Callable[[str, str, datetime.datetime, str], list]
"""The values of one type in a text, as the tasks write them."""


def written(value, kind: str):
    if kind == "duration":
        return value.total_seconds()
    if kind == "time":
        return value.strftime("%H:%M")
    return value.strftime("%Y-%m-%d") if kind == "date" else value


def hvparse_values(text: str, language: str, now: datetime.datetime, kind: str) -> list:
    return [written(one.value, kind) for one in find_values(text, language, now, [kind])]


class Duckling:
    def __init__(self) -> None:
        self.zones = duckling.load_time_zones("/usr/share/zoneinfo")
        names = ["number", "ordinal", "time", "duration", "amount-of-money"]
        self.dimensions = duckling.parse_dimensions(names)

    def context(self, language: str, now: datetime.datetime):
        moment = int(now.replace(tzinfo=datetime.UTC).timestamp())
        locale = duckling.default_locale_lang(duckling.parse_lang(language.upper()))
        return duckling.Context(duckling.parse_ref_time(self.zones, "UTC", moment), locale)

    def values(self, text: str, language: str, now: datetime.datetime, kind: str) -> list:
        """Both ends of an interval count, and a time only if it is finer than a day."""
        dimension = "time" if kind == "date" else kind
        wanted = duckling.parse_dimensions([dimension])
        found = []
        for entity in duckling.parse(text, self.context(language, now), wanted, False):
            value = entity["value"]
            if dimension == "duration":
                found.append(value["normalized"]["value"])
            elif dimension != "time":
                found.append(value["value"])
            else:
                found += [
                    written(moment, kind)
                    for moment, grain in moments_of(value)
                    if kind == "date" or grain in ("hour", "minute", "second")
                ]
        return found


def moments_of(value: dict) -> Iterator[tuple[datetime.datetime, str]]:
    """Duckling ends a range one grain after the time that was said."""
    ends = [value] if "value" in value else [value[key] for key in ("from", "to") if key in value]
    for number, end in enumerate(ends):
        moment = datetime.datetime.fromisoformat(end["value"])
        if number == 1 and end["grain"] in ("day", "hour", "minute"):
            moment -= datetime.timedelta(**{end["grain"] + "s": 1})
        yield moment, end["grain"]


def examples_of(data: Path, task: str, split: str) -> list[tuple[str, datetime.datetime, list]]:
    """Each text, its `now`, and its concepts that have a value."""
    path = data / "tasks" / task / f"{split}.jsonl"
    rows = map(json.loads, path.read_text().splitlines()) if path.exists() else []
    examples = []
    for row in rows:
        now = datetime.datetime.fromisoformat(row["now"]) if "now" in row else DEFAULT_NOW
        concepts = [concept for _, concept in hvparse.parse_meaning(row["meaning"]).walk()]
        examples.append((row["text"], now, [one for one in concepts if one.value is not None]))
    return examples


def phrase_accuracy(find: Finder, language: str, examples: list) -> float:
    """A text is a type and a phrase, and the one value of that type must be right."""
    right = 0
    for text, now, (slot,) in examples:
        kind, phrase = text.split(": ", 1)
        right += find(phrase, language, now, kind) == [slot.value]
    return right / len(examples)


def sentence_recall(find: Finder, examples: list) -> float:
    """The share of the gold dates and times that are among the default readings."""
    hits = []
    for text, now, slots in examples:
        for slot in slots:
            kind = slot.label.removesuffix("_from").removesuffix("_to")
            if kind in ("date", "time") and str(slot.value)[:1].isdecimal():
                hits.append(slot.value in find(text, "en", now, kind))
    return sum(hits) / max(len(hits), 1)


def texts_a_second(parse: Callable, inputs: list[tuple]) -> float:
    gc.collect()  # Or whichever runs first would pay for loading the data.
    start = time.process_time()
    for arguments in inputs:
        parse(*arguments)
    return len(inputs) / max(time.process_time() - start, 1e-9)


def tiny_arguments(data: Path) -> list:
    rows = {
        "values-en": {"text": "number: a dozen", "meaning": "number(value=12)"},
        "nlupp-hotels": {"text": "a table at 7 pm", "meaning": 'time="19:00"'},
    }
    for task, row in rows.items():
        (data / "tasks" / task).mkdir(parents=True, exist_ok=True)
        (data / "tasks" / task / "test.jsonl").write_text(json.dumps(row))
    return [data]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", default="test")
    arguments = parser.parse_args()
    peer = Duckling()
    sentences = {
        task: examples_of(arguments.data, task, arguments.split) for task in SENTENCE_TASKS
    }
    print("| | hvparse | Duckling |\n|---|--:|--:|")

    start = time.process_time()
    Grammar.of("en")
    print(f"| loading English, seconds | {time.process_time() - start:.2f} | |")
    everything = [example for examples in sentences.values() for example in examples]
    ours = texts_a_second(find_values, [(text, "en", now) for text, now, _ in everything])
    inputs = [
        (text, peer.context("en", now), peer.dimensions, False) for text, now, _ in everything
    ]
    theirs = texts_a_second(duckling.parse, inputs)
    print(f"| sentences a second ({ours / theirs:.1f} times) | {ours:,.0f} | {theirs:,.0f} |")

    finders = (hvparse_values, peer.values)
    for task, language in PHRASE_TASKS.items():
        if examples := examples_of(arguments.data, task, arguments.split):
            scores = [phrase_accuracy(find, language, examples) for find in finders]
            print(f"| {task}, right | {100 * scores[0]:.1f} | {100 * scores[1]:.1f} |")
    for task, examples in sentences.items():
        if examples:
            scores = [sentence_recall(find, examples) for find in finders]
            print(f"| {task}, recall | {100 * scores[0]:.1f} | {100 * scores[1]:.1f} |")


if __name__ == "__main__":
    main()

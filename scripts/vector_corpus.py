"""The texts on which the English word vectors imitate their teacher. None is from a benchmark.

WordNet gives examples and definitions. It has few questions or requests, and few of the words
of the web, so more texts are made by filling the frames below (model-written) at random.
"""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

OPENINGS = [
    *[""] * 24, "please", "please", "hi,", "hello,", "hey", "ok", "yes,", "no,", "well,", "um",
    "sorry,", "thanks,", "so", "and", "but", "actually", "yeah", "good morning,", "excuse me,",
]  # fmt: skip
REQUESTS = [
    *[""] * 8, "can you", "could you", "will you", "would you", "can i", "may i", "should i",
    "i want to", "i need to", "i'd like to", "i would like to", "i have to", "we want to",
    "let's", "how do i", "how can i", "how to", "where can i", "when should i", "when will you",
    "why can't i", "why did you", "do i need to", "do you", "did i", "is it possible to",
    "is there a way to", "help me", "don't", "do not", "never", "i can't", "i don't want to",
    "i didn't", "i forgot to", "i am trying to", "how long does it take to", "who can",
    "how much does it cost to", "how often should i", "what happens if i", "tell me how to",
]  # fmt: skip
CLAUSES = [
    *["{request} {verb} {thing}"] * 14, *["{request} {verb} {thing} {preposition} {thing}"] * 4,
    "{request} {verb}", "{request} {verb} it", "{request} {verb} {particle} {thing}",
    "{request} {verb} {thing} {particle}", "{request} {verb} me {thing}", "{request} {verb} that",
    "what is {thing}", "what's {thing}", "what are your {noun}", "what is the {noun} of {thing}",
    "what {noun} do you {verb}", "which {noun} is {adjective}", "what does {word} mean",
    "what kind of {noun} is this", "where is {thing}", "where are you {preposition} {thing}",
    "when is {thing}", "who is {thing}", "why is {thing} {adjective}", "how is {thing}",
    "how much is {thing}", "how many {noun} do i have", "how {adjective} is {thing}",
    "how {adjective} are you", "is {thing} {adjective}", "is it {adjective}", "are you {thing}",
    "is there {thing} {preposition} {thing}", "are there any {noun}", "do you have {thing}",
    "does {thing} {verb}", "has {thing} been {adjective}", "will it be {adjective}",
    "tell me about {thing}", "tell me {thing}", "show me {thing}", "give me {thing}",
    "i want {thing}", "i need {thing}", "i have {thing}", "i like {thing}", "i am {adjective}",
    "i'm looking for {thing}", "i want to know {thing}", "let me know if {thing} is {adjective}",
    "{thing} is {adjective}", "{thing} is not {adjective}", "{thing} doesn't {verb}",
    "{thing} was too {adjective}", "that is {adjective}", "what about {thing}", "no {noun}",
    "{noun} {noun}", "{adjective} {noun}", "{noun} {preposition} {noun}", "{noun} or {noun}",
]  # fmt: skip
THINGS = [
    *["{determiner} {noun}"] * 6, *["{determiner} {adjective} {noun}"] * 2,
    *["{determiner} {noun} {noun}"] * 2, *["{word}"] * 2, "{determiner} {word}", "{number} {noun}",
]  # fmt: skip
ENDINGS = [
    *[""] * 36, "please", "for me", "now", "right now", "today", "tomorrow", "tonight", "again",
    "yesterday", "at {number}", "at {number} pm", "at {number}:30 am", "in {number} minutes",
    "for {number} days", "next week", "last month", "this year", "on {weekday}", "instead",
    "here", "thank you", "for ${number}", "in {word}", "to {word}",
]  # fmt: skip
CLOSED_CLASSES = {
    "determiner": "the the the the a a my my my your your this that some any all our more",
    "preposition": "in in on on at to to for for of from with about by near without after",
    "particle": "on off up down out back over",
    "weekday": "monday tuesday wednesday thursday friday saturday sunday",
    "number": "0 1 2 3 4 5 6 7 8 9 10 11 12 15 20 30 50 100 one two three four ten",
}
PARTS_OF_SPEECH = {"1": "noun", "2": "verb", "3": "adjective", "5": "adjective"}
LONGEST_TEXT = 12  # Words.


def wordnet_texts(folder: Path) -> tuple[list[str], list[str]]:
    """Its examples and its definitions, cut short."""
    examples = []
    definitions = []
    for part in ("noun", "verb", "adj", "adv"):
        for line in (folder / f"data.{part}").read_text().splitlines():
            if not line.startswith(" "):  # Those are the licence.
                gloss = line.partition("| ")[2]
                examples += map(_shortened, re.findall('"([^"]+)"', gloss))
                definitions.append(_shortened(re.sub(r"\(.*?\)", "", gloss).partition(";")[0]))
    return examples, definitions


def made_texts(folder: Path, words: Sequence[str], count: int, seed: int) -> list[str]:
    """Random requests and questions. Any of the `words` may stand in them; the first, most."""
    draw = random.Random(seed)
    weights = _open_classes(folder, set(words))
    weights["word"] = {word: (rank + 2000) ** -0.5 for rank, word in enumerate(words)}
    weights |= {name: Counter(choices.split()) for name, choices in CLOSED_CLASSES.items()}
    weights |= {"request": Counter(REQUESTS), "thing": Counter(THINGS)}
    tables = {name: (list(own), list(accumulate(own.values()))) for name, own in weights.items()}

    def filled(frame: str) -> str:
        return re.sub(r"{(\w+)}", lambda gap: filled(drawn(gap[1])), frame)

    def drawn(name: str) -> str:
        choices, running_totals = tables[name]
        return draw.choices(choices, cum_weights=running_totals)[0]

    frames = (" ".join(map(draw.choice, (OPENINGS, CLAUSES, ENDINGS))) for _ in range(count))
    return [" ".join(filled(frame).split()) for frame in frames]


def _open_classes(folder: Path, words: set[str]) -> dict[str, dict[str, float]]:
    """Nouns, verbs and adjectives, weighted by a root of their counts in WordNet's tagged text."""
    counts: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for part, name in ("noun", "noun"), ("verb", "verb"), ("adj", "adjective"):
        for line in (folder / f"index.{part}").read_text().splitlines():
            lemma = line.partition(" ")[0]
            if lemma in words and len(lemma) > 2:
                counts[name][lemma] = 0.5
    for line in (folder / "cntlist.rev").read_text().splitlines():
        sense, _, count = line.split()
        lemma, _, kind = sense.partition("%")
        own = counts[PARTS_OF_SPEECH.get(kind[0], "")]
        if lemma in own and lemma != "be":
            own[lemma] += int(count)
    for noun, count in list(counts["noun"].items()):
        if f"{noun}s" in words:
            counts["noun"][f"{noun}s"] = count / 4
    return {
        name: {lemma: count**0.6 for lemma, count in counts[name].items()}
        for name in ("noun", "verb", "adjective")
    }


def _shortened(text: str) -> str:
    return " ".join(text.lower().split()[:LONGEST_TEXT])

"""A made-up language in which only the words say where a prepositional phrase attaches."""

import json
from random import Random

VERBS = ("sketched", "carried", "polished", "lifted")
THINGS = ("vase", "lantern", "bench", "kite", "drum")
TOOLS = ("crayon", "rope", "cloth")  # These attach to the verb.
MARKS = ("stripe", "dent", "handle")  # These attach to the noun.


def make_sentences(count, seed):
    """(gold tree, [(score, tree)]) in brackets. The parser's favourite is right half the time."""
    random = Random(seed)
    sentences = []
    for _ in range(count):
        verb, thing, other = map(random.choice, (VERBS, THINGS, TOOLS + MARKS))
        start = f"(S1 (S (NP (PRP She)) (VP (VBD {verb})"
        noun = f"(NP (DT the) (NN {thing}))"
        phrase = f"(PP (IN with) (NP (DT a) (NN {other})))"
        high = f"{start} {noun} {phrase}) (. .)))"
        low = f"{start} (NP {noun} {phrase})) (. .)))"
        odd = f"{start} (ADJP (DT the) (JJ {thing})) {phrase}) (. .)))"
        trees = [*random.sample([high, low], 2), odd]
        scores = [-20.0, -20 - random.random(), -25.0]
        sentences.append((high if other in TOOLS else low, list(zip(scores, trees, strict=True))))
    return sentences


def gold_text(sentences):
    return "".join(gold.replace("(S1 ", "( ") + "\n" for gold, _ in sentences)


def bllip_text(sentences):
    return "".join(
        f"{len(parses)}\tstory.{number}\n"
        + "".join(f"{score}\n{tree}\n" for score, tree in parses)
        + "\n"
        for number, (_, parses) in enumerate(sentences)
    )


def berkeley_text(sentences, scored=True):
    return "".join(
        "".join(f"{score}\t{tree}\n" if scored else f"{tree}\n" for score, tree in parses) + "\n"
        for _, parses in sentences
    )


def json_text(sentences):
    return "".join(
        json.dumps({"candidates": [{"tree": tree, "score": score} for score, tree in parses]})
        + "\n"
        for _, parses in sentences
    )

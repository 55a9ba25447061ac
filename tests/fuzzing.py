"""What the fuzzers share. They are seeded; `FUZZ_ROUNDS=100` runs a hundred times as many."""

import json
import os
import random

ODD_VALUES = [
    *(None, True, False, 0, 1, -1, 2, 7, 300, 70_000, 2**31, 2**63, 10**400, 0.5, -0.5, 1e308),
    *("", " ", "x", "a b", "(", '"', "#", "##", "1", "[]", "$regex", "#/$defs/a", "\0", "é中"),
    *([], [[]], [None], [0], [""], ["x", 1], [{}], {}, {"": None}, {"x": 1}, {"x": []}),
]


def rounds(usual):
    """A source of randomness for each round. A failure names its round, which is its seed."""
    for seed in range(round(usual * float(os.environ.get("FUZZ_ROUNDS", 1)))):
        yield seed, random.Random(seed)


def mutate_json(content, chance):
    """A copy with one change. Each level is as likely to get it, however many items it has."""
    if not (isinstance(content, list | dict) and content) or chance.random() < 0.12:
        return _replacement(content, chance)
    copy = content.copy()
    keys = list(copy) if isinstance(copy, dict) else range(len(copy))
    key = chance.choice(keys)
    other = chance.choice(keys)
    roll = chance.random()
    if roll < 0.06:
        del copy[key]
    elif roll < 0.12:
        copy[key] = copy[other]
    elif roll < 0.16 and isinstance(copy, dict):
        copy[str(chance.choice(ODD_VALUES))] = copy.pop(key)
    elif roll < 0.16:
        copy.append(copy[key])
    else:
        copy[key] = mutate_json(copy[key], chance)
    return copy


def _replacement(content, chance):
    """Half the time of the same type, which gets past checks of types."""
    alike = [odd for odd in ODD_VALUES if type(odd) is type(content)]
    if type(content) is int:
        alike += [content - 1, content + 1] * 3
    return json.loads(json.dumps(chance.choice(chance.choice([alike, ODD_VALUES]))))

"""What the fuzzers share. They are seeded; `FUZZ_ROUNDS=100` runs a hundred times as many."""

import functools
import json
import os
import random

import hvparse
from hvparse import Utterance
from hvparse.trees.schema import Schema

ODD_VALUES = [
    *(None, True, False, 0, 1, -1, 2, 7, 300, 70_000, 2**31, 2**63, 10**400, 0.5, -0.5, 1e308),
    *("", " ", "x", "a b", "(", '"', "#", "##", "1", "[]", "$regex", "#/$defs/a", "\0", "é中"),
    *([], [[]], [None], [0], [""], ["x", 1], [{}], {}, {"": None}, {"x": 1}, {"x": []}),
]
PIECES = [
    *(bytes([byte]) for byte in b'()[]{}"\\,:;=#|*&!-\t\n\r \x00\x1c\xff019'),
    *map(str.encode, ["\n\n", "\\ud83c", "\\U00110000", "²", "İ", "\ufeff", "\u0301", "\x85"]),
    *(b"NaN", b"-inf", b"1e999", b"[IN:", b"[SL:", b" ] ", b"(())", b"\n- ", b"&a ", b"*a", b"? "),
]


def rounds(usual):
    """A source of randomness for each round. A failure names its round, which is its seed."""
    for seed in range(round(usual * float(os.environ.get("FUZZ_ROUNDS", 1)))):
        yield seed, random.Random(seed)


@functools.cache
def model_with_every_part():
    """Of format 3: typed slots, names, a catalog, a schema, dialogue, hypotheses and vectors."""
    examples = []
    for n, name in enumerate(["Rice", "Eggs", "Soup", "Tea"], start=5):
        timer = f'timer(name="{name}", seconds={60 * n})'
        longer = f'timer(name="{name}", seconds={120 * n})'
        table = Utterance(f"a table for {n - 3} tomorrow at {n}", "2026-03-10")
        heard = Utterance(hypotheses=[f"dim to {n}", f"dim two {n}"], context="request(level)")
        examples += [
            (f"set a {name} timer for {n} minutes", timer),
            (Utterance(f"make it {2 * n} minutes", context=timer, prompt="Done."), longer),
            (table, f'book(people={n - 3}, day="2026-03-11", time="{n + 12}:00")'),
            (f"send {n}.50 euros", f'pay(amount={n}.5, currency="EUR")'),
            (f"wait {n} hours 20 minutes in the hall", f'wait(h={n}, m=20, room="hall")'),
            (heard, f"dim(level={n})"),
        ]
    level = {"type": "integer", "maximum": 100}
    schema = Schema({"dim": {"properties": {"level": level}, "required": ["level"]}})
    catalog = {"room": {"hall": ["lobby"]}}
    return hvparse.train(examples, catalog=catalog, schema=schema, vectors="english", jobs=1)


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


def as_bytes(content):
    text = content if isinstance(content, str) else "\n".join(map(json.dumps, content))
    return text.encode()


def mutate_bytes(content, chance):
    start = chance.randrange(len(content) + 1)
    end = start + chance.choice([0, 0, 1, 1, 2, 5, 20])
    piece = chance.choice(PIECES)
    elsewhere = content[chance.randrange(len(content) + 1) :][:20]
    (times,) = chance.choices([2, 150, 5000], weights=[30, 10, 1])
    many = chance.choice([piece, content[start:end]]) * times
    return content[:start] + chance.choice([b"", piece, piece, elsewhere, many]) + content[end:]


def mutate_file(content, chance):
    if not isinstance(content, str) and chance.random() < 0.6:
        return as_bytes([mutate_json(record, chance) for record in content])
    content = as_bytes(content)
    for _ in range(chance.randint(1, 3)):
        content = mutate_bytes(content, chance)
    return content

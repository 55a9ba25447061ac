"""What the fuzzers share. They are seeded; `FUZZ_ROUNDS=100` runs a hundred times as many."""

import json
import os
import random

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

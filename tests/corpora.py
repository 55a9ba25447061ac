"""Small model-written corpora."""

import itertools
import json

ROOMS = ["kitchen", "hall", "attic", "cellar", "study", "living room"]


def lamps():
    examples = []
    for room in ROOMS:
        slot = f'room="{room}"'
        examples += [
            (f"turn on the {room} lamp", f"on({slot})"),
            (f"switch on the lamp in the {room}", f"on({slot})"),
            (f"turn off the {room} lamp", f"off({slot})"),
            (f"switch off the lamp in the {room} please", f"off({slot})"),
            (f"open the blinds in the {room}", f"open({slot})"),
        ]
    return [*examples, *[("open the blinds", "open"), ("turn off the lamp", "off")] * 2]


def trips():
    """Abstract trees, as in the paper."""
    cities = ["oslo", "bern", "riga", "kyiv", "nice"]
    times = ["noon", "dawn", "dusk"]
    examples = [(f"a train at {time}", "GO(TIME)") for time in times]
    examples += [("a train", "GO"), ("a train to where", "GO(TO)")] * 2
    for city, time in itertools.product(cities, times):
        examples.append((f"a train to {city} at {time}", "GO(TO(CITY), TIME)"))
    for city, other in itertools.permutations(cities, 2):
        examples.append((f"a train from {city} to {other}", "GO(FROM(CITY), TO(CITY))"))
    return [*examples, ("how lovely is oslo", "CHAT")]


def write_examples(path, examples):
    lines = (json.dumps({"text": t, "meaning": m}, ensure_ascii=False) + "\n" for t, m in examples)
    path.write_text("".join(lines), encoding="utf-8")
    return path


def spans(item):
    """The words of each concept, by label."""
    return {
        c.label: item.text[c.start : c.end] for _, c in item.meaning.walk() if c.start is not None
    }

"""Train on Home Assistant's templates and a catalog of names, with no examples, beside hassil."""

import argparse
import json
import re
import tempfile
from pathlib import Path

import hassil
import home_assistant_intents
from tasks import print_header, print_row, timed

import hvparse
from hvparse.trees.meaning import comparable

_OPEN_LISTS = ("name", "area", "floor")


def names_in(examples):
    """What a home would list: its devices, areas and floors. A timer's name is free text."""
    catalog = {label: {} for label in _OPEN_LISTS}
    for example in examples:
        for (intent, *_), concept in example.meaning.walk():
            if concept.label in catalog and (concept.label != "name" or "Timer" not in intent):
                catalog[concept.label][concept.value] = None
    return {label: list(names) for label, names in catalog.items()}


def mistyped(text):
    """Without the middle letter of its longest word."""
    word = max(re.finditer(r"[^\W\d_]+", text), key=lambda match: len(match[0]))
    middle = (word.start() + word.end()) // 2
    return text[:middle] + text[middle + 1 :]


def is_right(gold, intent, slots):
    """The gold lists only some slots: it often leaves out those that a template implies."""
    (root,) = gold.meaning
    found = {(label, comparable(value)) for label, value in slots}
    return intent == root.label and all(
        (c.label, comparable(c.value)) in found for c in root.children
    )


def our_answers(parser, texts):
    for result in parser.parse_many(texts, jobs=1):
        root = result.meaning[0] if len(result.meaning) == 1 else hvparse.Concept("")
        yield root.label, [(c.label, c.value) for c in root.children if c.value is not None]


def hassils_answers(templates, catalog, texts):
    """Names have no device type here, so hassil is spared the templates' demands for one."""
    templates = json.loads(json.dumps(templates))
    for intent in templates["intents"].values():
        for block in intent["data"]:
            block.pop("requires_context", None)
            block.pop("excludes_context", None)
    intents = hassil.Intents.from_dict(templates)
    lists = {label: hassil.TextSlotList.from_strings(names) for label, names in catalog.items()}
    for text in texts:
        match = hassil.recognize_best(text, intents, lists, best_slot_name="name")
        slots = [(e.name, e.value) for e in match.entities_list] if match else []
        whole = [(k, int(v) if isinstance(v, float) and v.is_integer() else v) for k, v in slots]
        yield match.intent.name if match else "", whole


def trained(templates, catalog):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "templates.json")
        path.write_text(json.dumps(templates), encoding="utf-8")
        return hvparse.train(hvparse.read(path), catalog=catalog, jobs=1)


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("data", type=Path, help="the folder that holds tasks/")
    arguments.add_argument("--on-dev", action="store_true", help="for tuning: train and dev")
    arguments.add_argument("--intents", nargs="*", help="default: all")
    given = arguments.parse_args()
    folder = given.data / "tasks" / "hass-en"
    gold = hvparse.read(folder / "train.jsonl", folder / "dev.jsonl")
    test = gold if given.on_dev else hvparse.read(folder / "test.jsonl")
    catalog = names_in(gold + test)
    templates = home_assistant_intents.get_intents("en")
    if given.intents:
        templates["intents"] = {name: templates["intents"][name] for name in given.intents}
    parser, seconds = timed(lambda: trained(templates, catalog), 1)
    systems = {
        "hvparse": lambda texts: our_answers(parser, texts),
        "hassil": lambda texts: hassils_answers(templates, catalog, texts),
    }
    print_header("system", "as written %", "a letter dropped %", "training, CPU s")
    for name, answers in systems.items():
        shares = []
        for texts in ([e.text for e in test], [mistyped(e.text) for e in test]):
            right = [is_right(e, *answer) for e, answer in zip(test, answers(texts), strict=True)]
            shares.append(100 * sum(right) / len(right))
        print_row(name, *shares, f"{seconds:.0f}" if name == "hvparse" else "")


def tiny_arguments(data):
    (folder := data / "tasks" / "hass-en").mkdir()
    line = json.dumps({"text": "start the Mop", "meaning": 'HassVacuumStart(name="Mop")'})
    for part in ("train", "dev", "test"):
        (folder / f"{part}.jsonl").write_text(line)
    return [data, "--intents", "HassVacuumStart"]


if __name__ == "__main__":
    main()

"""The evaluation tasks, and the few facts about each that a user would give on the command line."""

import argparse
import gc
import time
from pathlib import Path
from typing import NamedTuple

import hvparse

_FACTS = {"hhtt": {"ordered": True, "language": "cs"}, "cs-restaurant": {"language": "cs"}}


class Task(NamedTuple):
    name: str
    train: list
    dev: list | None
    test: list
    options: dict
    tune: list | None = None
    """For choosing the product's own settings. It is never given to `train`."""

    @property
    def texts(self):
        return [example.text for example in (*self.test, *(self.dev or ()), *self.train)]


def task_arguments(description):
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("data", type=Path, help="the folder that holds tasks/")
    arguments.add_argument("tasks", nargs="*", help="default: all")
    return arguments


def read_tasks(data, names):
    for name in names or sorted(folder.name for folder in (data / "tasks").iterdir()):
        folder = data / "tasks" / name
        options = dict(_FACTS.get(name, {}))
        if (folder / "catalog.json").exists():
            options["catalog"] = folder / "catalog.json"
        parts = ("train", "dev", "test", "tune")
        train, dev, test, tune = (folder / f"{part}.jsonl" for part in parts)
        yield Task(
            name,
            hvparse.read(train),
            hvparse.read(dev) if dev.exists() else None,
            hvparse.read(test),
            options,
            hvparse.read(tune) if tune.exists() else None,
        )


def timed(work, repeats=3, patience=20):
    """The result, and the fewest CPU seconds. Work that takes long is done once."""
    seconds = []
    while len(seconds) < repeats and sum(seconds) < patience:
        gc.collect()  # Or one timing would pay for another's objects.
        started = time.process_time()
        result = work()
        seconds.append(time.process_time() - started)
    return result, min(seconds)


def print_header(*columns):
    print_row(*columns)
    print("|" + "---|" * len(columns))


def print_row(*cells):
    """Markdown, as the docs hold it."""
    texts = (f"{cell:,.1f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)

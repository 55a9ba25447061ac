"""From the start of a process to its exit after one answer, once the kernels are compiled."""

import sys

import spacy

from hvparse.app.cli import main
from timing.costs import HVPARSE, PEER, command, print_race, print_race_header

_IN_PYTHON = "import sys, {0}; {0}.load(sys.argv[1]){1}(sys.argv[2])"


def run(bench):
    task = bench.task
    model = bench.model(task)
    text = task.test[0].text
    one = bench.texts(task, 1)
    print_race_header()
    helps = [_cpu(*HVPARSE, name, "--help") for name in main.commands]
    print_race(
        "`--help`",
        "the slowest command; spaCy's",
        max(helps),
        _cpu(sys.executable, "-m", "spacy", "--help"),
    )
    ours = _cpu(*HVPARSE, "parse", model, text)
    theirs = _cpu(*PEER, "parse", bench.peer_model(task), one)
    print_race("`hvparse parse`", f"{task.name}; CRFsuite", ours, theirs)
    ours = _cpu(sys.executable, "-c", _IN_PYTHON.format("hvparse", ".parse"), model, text)
    pipeline = bench.made(f"{task.name}.spacy", lambda path: _save_pipeline(task, path))
    theirs = _cpu(sys.executable, "-c", _IN_PYTHON.format("spacy", ""), pipeline, text)
    print_race("Python: `load` and `parse`", f"{task.name}; spaCy", ours, theirs)


def _cpu(*arguments):
    return command(*arguments, repeats=3).cpu


def _save_pipeline(task, path):
    """Its default classifier and entity recogniser. Untrained weights load as fast as any."""
    pipeline = spacy.blank("en")
    roots = pipeline.add_pipe("textcat")
    slots = pipeline.add_pipe("ner")
    for labels in {labels for example in task.train for labels, _ in example.meaning.walk()}:
        (roots if len(labels) == 1 else slots).add_label(labels[-1])
    pipeline.initialize()
    pipeline.to_disk(path)

"""A first run rehearses parsing in a process whose errors go unheard, so it is tried here."""

import contextlib

from corpora import lamps

import hvparse
from hvparse.semantic.training import crf


def test_the_rehearsal_parses_an_example(monkeypatch):
    rehearsed = []

    def in_this_process(rehearsal, jobs):
        rehearsed.append(rehearsal())
        return contextlib.nullcontext()

    monkeypatch.setattr(crf, "compiling_ahead", in_this_process)
    hvparse.train(lamps()[:5], jobs=1)
    assert [len(parsed.lengths) for parsed in rehearsed] == [1]

"""`hvparse parse` with a treebank parser."""

import itertools
import math
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import click

from hvparse.app.streaming import as_they_come, deferring_faults, is_live
from hvparse.app.terminal import TerminalProgress, printable
from hvparse.app.treebank import FORMS, given_options
from hvparse.errors import OnFault
from hvparse.formats.nbest import berkeley_list, bllip_list
from hvparse.formats.penn import holds_trees, read_treebank
from hvparse.formats.results import write_json
from hvparse.formats.texts import read_lines
from hvparse.runtime.executors import cluster
from hvparse.syntax.parser import CANDIDATES, Parse, Sentence, TreebankParser

_MOST_WARNINGS = 10


def parse(parser: TreebankParser, texts: Sequence[str]) -> None:
    settings = given_options("source", "form", "nbest", "jobs", "scheduler")
    form = settings.pop("form", "penn")
    scheduler = settings.pop("scheduler", None)
    if form not in (*FORMS, "jsonl"):
        raise click.UsageError(f"trees cannot be written as {form}; use penn, bllip or jsonl")
    if form == "bllip":
        settings.setdefault("nbest", CANDIDATES)
    is_reranked = bool(parser.reranker and settings.get("rerank", True))
    source = settings.pop("source", None if texts else "-")
    is_awaited = is_live(source) and not scheduler
    progress = TerminalProgress()
    on_terminal = sys.stdout.isatty()
    fallbacks = 0
    number = 0
    with deferring_faults() as on_fault, cluster(scheduler) as (executor, workers):
        sentences = itertools.chain(texts, _read_sentences(source, on_fault) if source else ())
        settings = {"jobs": workers, "executor": executor} | settings
        for batch in as_they_come(sentences) if is_awaited else [sentences]:
            parses = parser.parse_stream(batch, **settings)
            for found in parses if is_awaited or on_terminal else progress.track(parses, "Parsing"):
                number += 1
                text = _written(found, number, form, "nbest" in settings, is_reranked)
                sys.stdout.write(printable(text.expandtabs()) if on_terminal else text)
                fallbacks += bool(found.fallback)
                if found.fallback and fallbacks <= _MOST_WARNINGS:
                    kind = "a flat" if found.tree.children else "no"
                    progress.warn(f"sentence {number:,} has {kind} tree, as {found.fallback}")
            sys.stdout.flush()
        if fallbacks:
            progress.note(f"Sentences with only a fallback tree: {fallbacks:,} of {number:,}.")


def _read_sentences(source: str, on_fault: OnFault) -> Iterator[Sentence]:
    if holds_trees(source):
        return (tree.words for tree in read_treebank(source))
    return read_lines(source, on_fault)


def _written(best: Parse, number: int, form: str, as_list: bool, is_reranked: bool) -> str:
    if form == "jsonl":
        record = {"words": best.tree.words, **_record(best), "fallback": best.fallback or None}
        others = {"alternatives": list(map(_record, best.alternatives))} if as_list else {}
        return write_json(record | others) + "\n"
    if not as_list:
        return f"{best.tree}\n"
    parses = [best, *best.alternatives] if best.tree.words else []
    # A reranked list has two log scores for each parse, the reranker's first.
    logs = [
        [math.log(max(own.confidence, sys.float_info.min))] * is_reranked + [own.score]
        for own in parses
    ]
    if form == "bllip":
        return bllip_list(str(number), [own.tree for own in parses], logs)
    return berkeley_list([own.tree for own in parses], [own[0] for own in logs])


def _record(parse: Parse) -> dict[str, Any]:
    return {
        "tree": str(parse.tree),
        "confidence": round(parse.confidence, 6),
        "score": round(parse.score, 6),
    }

"""`hvparse parse` and `hvparse align`."""

import itertools
import sys
from collections.abc import Iterable
from typing import Any

import click

from hvparse.app import options, treebank
from hvparse.app.streaming import as_they_come, deferring_faults, is_live
from hvparse.formats.names import RESULT_FORMATS

_SUSPECTS_SHOWN = 5
_format = click.option(
    "--format",
    "form",
    type=click.Choice([*RESULT_FORMATS, "tree", *treebank.FORMS]),
    callback=lambda context, option, form: form or ("tree" if sys.stdout.isatty() else "jsonl"),
    help="JSON Lines, meanings only, TOP brackets, Rasa's reply, tool calls, the meaning as a JSON "
    "object, or drawn trees.  [default: tree on a terminal, else jsonl]  For a treebank: penn (the "
    "default), bllip or jsonl.",
)


@click.command()
@click.argument("model")
@click.argument("texts", metavar="[TEXT]...", nargs=-1)
@click.option(
    "-i",
    "--input",
    "source",
    metavar="FILE",
    help="One text a line, or an examples file; - is standard input.  [default: - if no TEXT]",
)
@_format
@click.option(
    "--nbest",
    metavar="K",
    type=click.IntRange(1, 1000),
    help="Give up to K parses: the best, and its alternatives.",
)
@click.option(
    "--min-confidence",
    metavar="P",
    type=click.FloatRange(0, 1),
    help="Refuse a text whose best meaning is less sure than this.  "
    "[default: 0; with --format rasa, the bot's fallback threshold]",
)
@options.more_catalog
@click.option("--roots", metavar="A,B", help="Allow only these root concepts.")
@click.option(
    "--max-roots",
    metavar="N",
    type=click.IntRange(min=1),
    help="The most commands to find in a text.  [default: as many as were said]",
)
@click.option("--now", metavar="TIME", help="An ISO 8601 date or time.  [default: the clock]")
@click.option("--context", metavar="MEANING", help="The dialogue's state, such as the last call.")
@click.option("--prompt", metavar="TEXT", help="What the system just said.")
@treebank.options("--raw", "--no-rerank")
@options.jobs
@options.scheduler
def parse(
    model: str,
    texts: tuple[str, ...],
    source: str | None,
    form: str,
    now: str | None,
    context: str | None,
    prompt: str | None,
    catalog: str | None,
    jobs: int | None,
    scheduler: str | None,
    **settings: Any,
) -> None:
    """Find the meaning of each text, or with a treebank model its tree.

    --now, --context and --prompt hold for each text that does not give its own.
    """
    from hvparse import Parser, Utterance, api
    from hvparse.app.bulk import Printer, rasa_warnings, usual_options, with_defaults
    from hvparse.app.terminal import TerminalProgress, print_tree
    from hvparse.formats.utterances import utterance_of
    from hvparse.runtime.executors import cluster
    from hvparse.runtime.progress import QUIET

    parser = api.load_any_parser(model)
    if not isinstance(parser, Parser):
        from hvparse.app import treebank_parse

        treebank_parse.parse(parser, texts)
        return
    treebank.refuse_options()
    if catalog:
        parser = parser.with_catalog(catalog)
    for warning in rasa_warnings(parser) if form == "rasa" else ():
        TerminalProgress().warn(warning)
    source = source or (None if texts else "-")
    given = {name: value for name, value in settings.items() if value is not None}
    settings = usual_options(parser, form) | given
    printer = Printer(parser, form, "nbest" in given, settings)
    fields = {"text": "", "now": now, "context": context, "prompt": prompt}
    defaults = utterance_of(fields, parser.schema)
    is_awaited = is_live(source) and not scheduler
    progress = QUIET if is_awaited or sys.stdout.isatty() else TerminalProgress()
    with deferring_faults() as on_fault, cluster(scheduler) as (executor, workers):
        lines: Iterable[str | Utterance] = texts
        if source:
            from hvparse.formats.texts import read_texts  # It imports every format's reader.

            lines = itertools.chain(texts, read_texts(source, on_fault))
        if defaults != Utterance(""):
            lines = (with_defaults(line, defaults) for line in lines)
        jobs = jobs or workers
        for batch in as_they_come(lines) if is_awaited else [lines]:
            if form == "tree":
                for result in parser.parse_stream(batch, jobs=jobs, executor=executor, **settings):
                    print_tree(result)
            else:
                sys.stdout.writelines(
                    progress.track(printer.stream(batch, jobs, executor), "Parsing")
                )
            sys.stdout.flush()


@click.command()
@click.argument("model")
@click.argument("data", nargs=-1, required=True)
@_format
@click.option(
    "--suspects",
    is_flag=True,
    help="Instead, list the examples whose meanings are most likely wrong, worst first.",
)
@options.reading
def align(
    model: str,
    data: tuple[str, ...],
    form: str,
    suspects: bool,
    source_format: str | None,
    split: str | None,
) -> None:
    """Mark the words of each concept in examples whose meanings are known."""
    from hvparse import api
    from hvparse.app.bulk import Printer
    from hvparse.app.terminal import TerminalProgress, print_tree, printable
    from hvparse.formats.reading import read

    treebank.refuse_options()
    parser = api.load_parser(model)
    progress = TerminalProgress()
    examples = read(
        *data, format=source_format, split=split, language=parser.language, progress=progress
    )
    doubted = parser.suspects(examples, progress=progress)
    if suspects:
        for suspect in doubted:
            print(suspect.as_json() if form == "jsonl" else printable(str(suspect)))
        return
    printer = Printer(parser, form, alternatives=False, options={})
    for example in parser.align(examples, progress=progress):
        if form == "tree":
            print_tree(example)
        else:
            sys.stdout.write(printer.line(example, example.now))
    sys.stdout.flush()
    if doubted:
        heading = f"The parser doubts {len(doubted):,} meanings; --suspects lists them all."
        progress.note("\n".join([heading, *map(str, doubted[:_SUSPECTS_SHOWN])]))

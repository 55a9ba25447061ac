"""`hvparse demo`."""

import time
from pathlib import Path

import click

TIMETABLE = Path(__file__).with_name("timetable")
# None of these is among the examples, and only the catalog knows Tromsø and Ghent.
TEXTS = (
    "is there anything going to Prague around four?",
    "Hello, how much is a first class ticket from Vienna to Tromsø?",
    "book three seats on the night train to Ghent via Cologne on Friday",
    "no, when does the express from Berlin get in?",
    "who won the cup final",
)


@click.command()
@click.argument("texts", metavar="[TEXT]...", nargs=-1)
def demo(texts: tuple[str, ...]) -> None:
    """Train on the bundled, model-written timetable examples, and parse some texts."""
    from hvparse import api
    from hvparse.app.terminal import TerminalProgress, print_tree

    progress = TerminalProgress()
    started = time.perf_counter()
    examples = api.read(TIMETABLE / "examples.jsonl")
    progress.note(
        f"Training on {len(examples)} model-written timetable questions, with no marked spans."
    )
    parser = api.train(examples, catalog=TIMETABLE / "catalog.json", progress=progress)
    results = parser.parse_many(texts or TEXTS)
    progress.note(f"Trained and parsed in {time.perf_counter() - started:.1f} s.\n")
    for result in results:
        print_tree(result)
    progress.note('Try your own: hvparse demo "which platform for the sleeper to Rome?"')

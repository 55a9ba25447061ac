"""`hvparse demo`."""

import datetime
import time
from pathlib import Path

import click

TIMETABLE = Path(__file__).with_name("timetable")
# None of these is among the examples, and only the catalog knows Tromsø and Ghent.
CONVERSATIONS = {
    "Nested concepts, and a station's other name": (
        "is there anything going to Praha around four?",
    ),
    "Two roots": ("Hello, how much is a first class ticket from Vienna to Tromsø?",),
    "A date, and then a follow-up": (
        "book three seats on the night train to Ghent on Friday",
        "actually, make it four",
    ),
    "A request that it doubts": ("do not book the sleeper to Rome",),
    "One that it refuses": ("who won the cup final",),
}
TEXTS = [text for turns in CONVERSATIONS.values() for text in turns]


@click.command()
@click.argument("texts", metavar="[TEXT]...", nargs=-1)
def demo(texts: tuple[str, ...]) -> None:
    """Train on the bundled, model-written timetable examples, and parse some texts.

    Several texts are the turns of one conversation.
    """
    from hvparse import api
    from hvparse.app.terminal import TerminalProgress, console, print_tree
    from hvparse.scoring.behaviour import DOUBTED

    progress = TerminalProgress()
    started = time.perf_counter()
    examples = api.read(TIMETABLE / "examples.jsonl")
    progress.note(
        f"Training on {len(examples)} model-written timetable questions, with no marked spans."
    )
    parser = api.train(examples, catalog=TIMETABLE / "catalog.json", progress=progress)
    seconds = time.perf_counter() - started
    progress.note(f"Trained in {seconds:.1f} s. Today is {datetime.date.today():%A %Y-%m-%d}.\n")
    for title, turns in ({"": texts} if texts else CONVERSATIONS).items():
        if title:
            console().print(f"# {title}", style="dim")
        context = None
        for text in turns:
            result = parser.parse(text, context=context)
            print_tree(result)
            if result.meaning and result.confidence >= DOUBTED:
                context = result.meaning
    progress.note('Try your own: hvparse demo "a train to Rome tomorrow" "how much is that?"')

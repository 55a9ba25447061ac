"""`hvparse inspect`."""

from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from hvparse.rerank import Reranker
    from hvparse.semantic.parser import Parser
    from hvparse.syntax import TreebankParser

_MOST_TAGS = 8
_MOST_CLASSES = 6


@click.command()
@click.argument("model")
@click.option(
    "--words",
    metavar="N",
    type=click.IntRange(min=1),
    default=8,
    help="How many words to show in a row.  [default: 8]",
)
def inspect(model: str, words: int) -> None:
    """Show what a parser or a reranker has learnt."""
    import hvparse

    opened = hvparse.load(model)
    if isinstance(opened, hvparse.Parser):
        _print_parser(opened, words)
    elif isinstance(opened, hvparse.syntax.TreebankParser):
        _print_treebank_parser(opened, words)
    else:
        _print_reranker(opened, words)


def _print_parser(parser: "Parser", count: int) -> None:
    from hvparse.app.terminal import console, print_table

    print_table("Stages", ["stage", "as trained"], list(parser.stages.items()))
    if types := parser.slot_types:
        print_table("Typed slots", ["slot", "type, form and conventions"], list(types.items()))
    print_table(
        "The likeliest words of each concept",
        ["concept", "words"],
        [
            (concept, ", ".join(f"{word} {share:.0%}" for word, share in words))
            for concept, words in parser.likeliest_words(count).items()
        ],
    )
    negatives = parser.negative_examples()
    if not negatives:
        console().print("Training used no negative examples.")
        return
    print_table(
        "Negative examples",
        ["concept", "count", "the commonest"],
        [(concept, len(words), ", ".join(words[:count])) for concept, words in negatives.items()],
    )


def _print_treebank_parser(parser: "TreebankParser", words: int) -> None:
    from hvparse.app.terminal import console, print_table

    stage = parser.first_stage
    rules = stage.rules
    print_table(
        "First stage",
        ["what", "count"],
        [
            ("training words", int(rules.symbol_counts[rules.first_tag :].sum())),
            ("phrase labels", rules.first_part - 1),
            ("tags", len(rules.labels) - rules.first_tag),
            ("binarised rules", len(rules.counts)),
            ("grammars", len(stage.grammars)),
            ("words in the longest sentence that it parses", stage.most_words),
        ],
    )
    counts = dict(zip(rules.labels, rules.symbol_counts.tolist(), strict=True))
    commonest = sorted(parser.tag_states, key=lambda tag: -counts.get(tag, 0))[:_MOST_TAGS]
    print_table(
        "The commonest latent states of the commonest tags, in the first grammar",
        ["state", "%", "words"],
        [
            (f"{tag}/{number}", 100 * share, " ".join(typical[:words]))
            for tag in commonest
            for number, (share, typical) in enumerate(parser.tag_states[tag][:5], start=1)
        ],
    )
    if parser.reranker:
        _print_reranker(parser.reranker, words)
    else:
        console().print("This model has no reranker.")


def _print_reranker(reranker: "Reranker", words: int) -> None:
    """Its held-out scores, its mixture, and the hidden values of the commonest classes."""
    from hvparse.app.terminal import console, print_table

    scores = sorted(reranker.held_out_f.items(), key=lambda entry: entry[1])
    print_table(f"Reranker ({reranker.method}) on its held-out lists", ["system", "F1"], scores)
    names = [*reranker.first_stage.COLUMNS, *reranker.experts]
    print_table("Mixture", ["score", "weight"], zip(names, reranker.weights.tolist(), strict=True))
    if reranker.encoder_name:
        console().print(f"The encoder is {reranker.encoder_name}.")
    for domain, usages in reranker.usage.items():
        shown = list(dict.fromkeys(usage.word_class for usage in usages))[:_MOST_CLASSES]
        rows = (
            (
                f"{usage.word_class}/{usage.number}",
                100 * usage.share,
                " ".join(usage.words[:words]),
                usage.example,
            )
            for usage in usages
            if usage.word_class in shown
        )
        print_table(f"Hidden values: {domain}", ["value", "%", "words", "surest use"], rows)

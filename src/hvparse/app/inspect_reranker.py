"""What `hvparse inspect` shows of a reranker."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hvparse.rerank import Reranker


def print_reranker(reranker: "Reranker", words: int = 5, classes: int = 6) -> None:
    """Its held-out scores, its mixture, and the hidden values of the commonest classes."""
    from hvparse.app.terminal import print_table

    scores = sorted(reranker.held_out_f.items(), key=lambda entry: entry[1])
    print_table(f"Reranker ({reranker.method}) on its held-out lists", ["system", "F1"], scores)
    names = [*reranker.first_stage.COLUMNS, *reranker.experts]
    print_table("Mixture", ["score", "weight"], zip(names, reranker.weights.tolist(), strict=True))
    for domain, usages in reranker.usage.items():
        shown = list(dict.fromkeys(usage.word_class for usage in usages))[:classes]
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

"""The report of Sekine and Collins's evalb, with its quirks kept.

Each tree is filtered by its own tags, and a sentence whose words then differ leaves every total.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from hvparse.errors import InputError, PathLike, place
from hvparse.formats.evalb_params import EvalbParams, read_evalb_params
from hvparse.formats.penn import pair_entries, read_entries
from hvparse.trees.forest import Forest
from hvparse.trees.tree import Tree, unescape

_VALID, _ERROR, _SKIPPED = range(3)
_QUOTES = ("'", '"', "/")
_RULE = "=" * 76
_HEADING = (
    "  Sent.                        Matched  Bracket   Cross        Correct Tag\n"
    " ID  Len.  Stat. Recal  Prec.  Bracket gold test Bracket Words  Tags Accracy"
)


class _Result(NamedTuple):
    length: int
    status: int
    matched: int = 0
    gold: int = 0
    test: int = 0
    crossing: int = 0
    words: int = 0
    tags: int = 0


def evalb_report(gold_path: PathLike, test_path: PathLike, params_path: PathLike) -> str:
    """What `evalb -p PARAMS GOLD TEST` prints, with its final line end."""
    params = read_evalb_params(params_path)
    results = []
    errors = 0
    pairs = pair_entries(read_entries(gold_path), read_entries(test_path), gold_path, test_path)
    for gold, test in pairs:
        results.append(_compare(_nodes(gold.trees), _nodes(test.trees), params))
        errors += results[-1].status == _ERROR
        if errors > params.max_error + 1:  # evalb allows one more than it is told to.
            raise InputError(
                f"{place(test_path, test.line)}: by sentence {len(results)}, {errors} sentences "
                "differ from the gold in their words or in what is tagged as punctuation; check "
                f"that the files are in step, then raise MAX_ERROR in {place(params_path)}"
            )
    short = [result for result in results if result.length <= params.cutoff_len]
    lines = [_HEADING, _RULE]
    lines += (_sentence_line(number, result) for number, result in enumerate(results, start=1))
    lines += [_RULE, _total_line(_total(results)), "=== Summary ==="]
    lines += _summary("All", results) + _summary(f"len<={params.cutoff_len}", short)
    return "\n".join(lines) + "\n"


def _nodes(trees: Forest) -> list[Tree]:
    """evalb reads all the trees on a line as one sentence."""
    return [node for tree in trees for node in tree.nodes()]


def _compare(gold: list[Tree], test: list[Tree], params: EvalbParams) -> _Result:
    gold_leaves, test_leaves = (
        [node for node in side if node.word is not None] for side in (gold, test)
    )
    length = sum(leaf.label not in params.delete_label_for_length for leaf in gold_leaves)
    gold_kept, test_kept = (
        [leaf for leaf in leaves if leaf.label not in params.delete_label]
        for leaves in (gold_leaves, test_leaves)
    )
    if not test_kept:
        return _Result(length, _SKIPPED)
    if len(gold_kept) != len(test_kept):
        gold_kept, test_kept = _restore_quotes(gold_leaves, test_leaves, params)
    pairs = list(zip(gold_kept, test_kept, strict=False))
    same_words = {(unescape(first), unescape(second)) for first, second in params.eq_word}
    if len(gold_kept) != len(test_kept) or any(
        ours.word != theirs.word and (ours.word, theirs.word) not in same_words
        for ours, theirs in pairs
    ):
        return _Result(length, _ERROR)
    gold_spans = _brackets(gold, gold_kept, params)
    test_spans = _brackets(test, test_kept, params)
    crossing = sum(
        len(labels)
        for (start, end), labels in test_spans.items()
        if any(
            left < start < right < end or start < left < end < right for left, right in gold_spans
        )
    )
    return _Result(
        length,
        _VALID,
        matched=sum(
            _match(labels, test_spans.get(span, []), params) for span, labels in gold_spans.items()
        ),
        gold=sum(map(len, gold_spans.values())),
        test=sum(map(len, test_spans.values())),
        crossing=crossing,
        words=len(pairs),
        tags=sum(_same_label(ours.label, theirs.label, params) for ours, theirs in pairs),
    )


def _restore_quotes(
    gold: list[Tree], test: list[Tree], params: EvalbParams
) -> tuple[list[Tree], list[Tree]]:
    """The leaves that count, when a quote mark that one side alone deletes is put back."""
    sides = gold[::-1], test[::-1]
    kept: tuple[list[Tree], list[Tree]] = [], []

    def is_quote(leaf: Tree) -> bool:
        return leaf.label in params.quote_label and leaf.word in _QUOTES

    while any(sides):
        deleted = [side for side in sides if side and side[-1].label in params.delete_label]
        disputed = len(deleted) == 1 and all(side and is_quote(side[-1]) for side in sides)
        if deleted and not disputed:
            min(deleted, key=lambda side: is_quote(side[-1])).pop()
            continue
        for side, leaves in zip(sides, kept, strict=True):
            if side:
                leaves.append(side.pop())
    return kept


def _brackets(
    nodes: list[Tree], kept: list[Tree], params: EvalbParams
) -> dict[tuple[int, int], list[str]]:
    """The labels over each span, outermost first."""
    spans: dict[tuple[int, int], list[str]] = defaultdict(list)
    starts: list[int] = []  # Of the subtrees that wait for their parent.
    end = 0
    for node in nodes:
        if not node.children:
            starts.append(end)
            end += end < len(kept) and kept[end] is node
            continue
        del starts[len(starts) - len(node.children) + 1 :]
        label = re.split("[-=]", node.label)[0]
        deleted = any(_same_label(label, other, params) for other in params.delete_label)
        if starts[-1] < end and not deleted:
            spans[starts[-1], end].insert(0, label)
    return spans


def _match(gold: list[str], test: list[str], params: EvalbParams) -> int:
    """Each gold label takes the first free test label that it equals."""
    free = list(test)
    for label in gold:
        for other in free:
            if not params.labeled or _same_label(label, other, params):
                free.remove(other)
                break
    return len(test) - len(free)


def _same_label(first: str, second: str, params: EvalbParams) -> bool:
    return first == second or (first, second) in params.eq_label


def _total(results: Sequence[_Result]) -> _Result:
    return _Result(*map(sum, zip(_Result(0, 0), *results, strict=True)))


def _percent(part: float, whole: float) -> float:
    return 100.0 * part / whole if whole else 0.0


def _sentence_line(number: int, result: _Result) -> str:
    length, status, matched, gold, test, crossing, words, tags = result
    return (
        f"{number:4}  {length:3}    {status}  {_percent(matched, gold):6.2f} "
        f"{_percent(matched, test):6.2f}   {matched:3}    {gold:3}  {test:3}    {crossing:3}   "
        f"{words:4}  {tags:4}   {_percent(tags, words):6.2f}"
    )


def _total_line(total: _Result) -> str:
    _, _, matched, gold, test, crossing, words, tags = total
    brackets = (
        f"{_percent(matched, gold):22.2f} {_percent(matched, test):6.2f} "
        f"{matched:6} {gold:5} {test:5}  {crossing:5}"
    )
    return f"{brackets if gold and test else ''}  {words:5} {tags:5}   {_percent(tags, words):6.2f}"


def _summary(title: str, results: Sequence[_Result]) -> list[str]:
    valid = [result for result in results if result.status == _VALID]
    total = _total(valid)
    recall = _percent(total.matched, total.gold)
    precision = _percent(total.matched, total.test)
    complete = sum(result.matched == result.gold == result.test for result in valid)
    counts = {
        "Number of sentence": len(results),
        "Number of Error sentence": sum(result.status == _ERROR for result in results),
        "Number of Skip  sentence": sum(result.status == _SKIPPED for result in results),
        "Number of Valid sentence": len(valid),
    }
    scores = {
        "Bracketing Recall": recall,
        "Bracketing Precision": precision,
        "Bracketing FMeasure": 2 * precision * recall / (precision + recall or 1),
        "Complete match": _percent(complete, len(valid)),
        "Average crossing": total.crossing / max(len(valid), 1),
        "No crossing": _percent(sum(result.crossing == 0 for result in valid), len(valid)),
        "2 or less crossing": _percent(sum(result.crossing <= 2 for result in valid), len(valid)),
        "Tagging accuracy": _percent(total.tags, total.words),
    }
    return [
        f"\n-- {title} --",
        *(f"{name:26}= {count:6}" for name, count in counts.items()),
        *(f"{name:26}= {score:6.2f}" for name, score in scores.items()),
    ]

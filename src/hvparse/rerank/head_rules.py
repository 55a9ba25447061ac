"""The reranker's head rules, when none are given: Collins's, or else rules found from the trees.

A head is the child that a kind of phrase can seldom do without, and that seldom occurs elsewhere
(after the familiarity heuristic of Sangati and Zuidema, 2009). Each phrase label A ranks the
labels B of its children by

    P(an A has exactly one B) * P(a B is under an A) ** 0.5

halved if B is a phrase, as most heads are words. It searches from the end that its best is nearer.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

from hvparse.formats.head_rules import collins_head_rules
from hvparse.trees.heads import MAX_LABELS, HeadRules, Search
from hvparse.trees.tree import TRACE, Tree, category

_LEAST_SHARE_OF_PENN_TAGS = 0.75
_PHRASE_WEIGHT = 0.5


def has_penn_tags(trees: Sequence[Tree]) -> bool:
    """Whether Collins's rules know the tags of most words."""
    searches = collins_head_rules().searches.values()
    known = {label for rule in searches for search in rule for label in search.labels}
    known |= {"PRP$", "PDT"}  # These never head a phrase.
    tags = [category(leaf.label) for tree in trees for leaf in tree.leaves() if _is_word(leaf)]
    return sum(tag in known for tag in tags) >= _LEAST_SHARE_OF_PENN_TAGS * len(tags)


def find_head_rules(trees: Sequence[Tree]) -> HeadRules:
    phrases: Counter[str] = Counter()
    occurrences: Counter[str] = Counter()
    as_word: Counter[str] = Counter()
    # These are by phrase label, and then by child label.
    under: dict[str, Counter[str]] = defaultdict(Counter)
    exactly_once: dict[str, Counter[str]] = defaultdict(Counter)
    rightwards: dict[str, Counter[str]] = defaultdict(Counter)
    for tree in trees:
        has_words: dict[int, bool] = {}
        for node in tree.nodes():
            children = [child for child in node.children if has_words[id(child)]]
            has_words[id(node)] = bool(children) or _is_word(node)
            if not children:
                continue
            parent = category(node.label)
            labels = [category(child.label) for child in children]
            phrases[parent] += 1
            occurrences.update(labels)
            under[parent].update(labels)
            exactly_once[parent].update(label for label, n in Counter(labels).items() if n == 1)
            for position, (child, label) in enumerate(zip(children, labels, strict=True)):
                as_word[label] += child.word is not None
                rightwards[parent][label] += 2 * position + 1 - len(labels)

    def score(parent: str, child: str) -> float:
        needed = exactly_once[parent][child] / phrases[parent]
        particular = under[parent][child] / occurrences[child]
        is_phrase = 2 * as_word[child] < occurrences[child]
        return float(needed * particular**0.5 * (_PHRASE_WEIGHT if is_phrase else 1))

    common = {label for label, _ in (phrases + occurrences).most_common(MAX_LABELS)}
    searches = {}
    for parent in sorted(common & phrases.keys()):
        scores = {child: score(parent, child) for child in sorted(common & under[parent].keys())}
        if ranked := sorted(scores, key=scores.__getitem__, reverse=True):
            from_right = rightwards[parent][ranked[0]] > 0
            searches[parent] = [Search(from_right, [child]) for child in ranked]
    return HeadRules(searches)


def _is_word(node: Tree) -> bool:
    """Traces and punctuation head nothing."""
    return node.label != TRACE and any(map(str.isalnum, node.word or ""))

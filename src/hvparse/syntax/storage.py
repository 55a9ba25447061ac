"""The first stage as a model file's fields and arrays. Kernels trust whatever passes here."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hvparse.syntax.first_stage import ChartParser
from hvparse.syntax.inside_outside import MAX_STATES, Grammar
from hvparse.syntax.rules import MAX_SYMBOLS, ROOT, Rules
from hvparse.syntax.tagger import Tagger
from hvparse.trees.tree import TRACE

Arrays = dict[str, NDArray[Any]]

_RULE_FIELDS = {"first_part": int, "first_tag": int, "wrapped": bool, "usual_top": int}
_RULE_ARRAYS = ("symbols", "chains", "counts", "symbol_counts")


def to_stored(parser: ChartParser) -> tuple[dict[str, Any], Arrays]:
    fields = {name: getattr(parser.rules, name) for name in (*_RULE_FIELDS, "labels")}
    arrays = {name: getattr(parser.rules, name) for name in _RULE_ARRAYS}
    arrays |= {"lexicon": parser.lexicon, "tagger.keys": parser.tagger.keys}
    arrays["tagger.weights"] = _halved(parser.tagger.weights)
    for number, grammar in enumerate([parser.coarse, *parser.grammars]):
        own = grammar._replace(emissions=_halved(grammar.emissions))._asdict()
        arrays |= {f"grammar{number}.{name}": array for name, array in own.items()}
    return fields | {"grammars": len(parser.grammars)}, arrays


def from_stored(fields: dict[str, Any], arrays: Arrays) -> ChartParser:
    def take(name: str, kind: type, *shape: int | None) -> NDArray[Any]:
        """None in `shape` is any length."""
        array = arrays[name]
        _require(all(size in (None, found) for size, found in zip(shape, array.shape, strict=True)))
        _require(np.can_cast(array.dtype, kind))
        return array.astype(kind, copy=False)

    labels = list(map(str, fields["labels"]))
    symbols = take("symbols", np.int32, None, 3)
    rules = Rules(
        labels=labels,
        symbols=symbols,
        chains=take("chains", np.int32, len(symbols), None),
        counts=take("counts", np.int64, len(symbols)),
        symbol_counts=take("symbol_counts", np.int64, len(labels)),
        **{name: kind(fields[name]) for name, kind in _RULE_FIELDS.items()},
    )
    _check_rules(rules)
    lexicon = take("lexicon", np.int64, None)
    keys = take("tagger.keys", np.int64, None)
    weights = take("tagger.weights", np.float32, len(keys), len(labels) - rules.first_tag)

    def grammar(name: str) -> Grammar:
        starts = take(f"{name}.starts", np.uint32, len(symbols) + 1)
        found = Grammar(
            starts,
            take(f"{name}.pairs", np.uint8, starts[-1], 2),
            take(f"{name}.weights", np.float32, starts[-1], MAX_STATES),
            take(f"{name}.emissions", np.float32, len(lexicon), MAX_STATES),
        )
        _require((starts[:-1] < starts[1:]).all() and found.pairs.max() < MAX_STATES)
        _require(found.weights.min() >= 0 and found.emissions.min() >= 0)
        return found

    coarse, *grammars = (grammar(f"grammar{number}") for number in range(fields["grammars"] + 1))
    _require(len(grammars))
    return ChartParser(rules, lexicon, Tagger(keys, weights), coarse, grammars)


def _check_rules(rules: Rules) -> None:
    size = len(rules.labels)
    first_part = rules.first_part
    first_tag = rules.first_tag
    _require(size <= MAX_SYMBOLS and TRACE not in rules.labels[first_tag:])
    _require(ROOT <= rules.usual_top < first_part <= first_tag < size)
    parents, lefts, rights = rules.symbols.T.astype(np.int64)
    unary = rights == size
    last = np.where(unary, lefts, rights)
    for holds in (
        (parents >= ROOT) & (parents < np.where(unary, first_part, first_tag)),
        (lefts > ROOT) & (lefts < size) & (last > ROOT) & (last < size),
        (last < first_part) | (last >= first_tag),
        (parents != ROOT) | unary | rules.wrapped,
        np.diff(lefts * (size + 1) + rights) >= 0,
        (rules.chains != ROOT) & (rules.chains < first_part),
        unary[:, None] | (rules.chains < 0),
        (rules.counts > 0) & (rules.counts <= rules.symbol_counts[parents]),
        rules.symbol_counts[first_tag:] > 0,
        (rules.symbol_counts >= 0) & (rules.symbol_counts < 2**40),
    ):
        _require(np.all(holds))


def _require(holds: object) -> None:
    if not holds:
        raise ValueError("the first stage's arrays do not fit together")


def _halved(array: NDArray[Any]) -> NDArray[np.float16]:
    return np.asarray(np.minimum(array, np.finfo(np.float16).max), np.float16)

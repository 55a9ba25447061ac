from pathlib import Path

import numpy as np
import pytest

from hvparse.errors import InputError
from hvparse.formats.model_file import write_model
from hvparse.syntax import TreebankParser


def test_a_treebank_parser_of_format_1_still_gives_the_same_answers():
    """The file was saved by the first release, from the made-up treebank. Never regenerate it."""
    parser = TreebankParser.load(Path(__file__).with_name("format-1.hvp"))
    parse = parser.parse("“Noor vlorped a Green kite with the dent”.", raw=True, nbest=2)
    assert str(parse.tree) == (
        "(TOP (S (`` “) (S (NP (NNP Noor)) (VP (VBD vlorped) (NP (NP (DT a) (JJ Green) (N"
        "N kite)) (PP (IN with) (NP (DT the) (NN dent)))))) ('' ”) (. .)))"
    )
    found = [(own.score, np.log(own.confidence)) for own in (parse, *parse.alternatives)]
    np.testing.assert_allclose(found, [(-0.8050, -0.0005), (-7.6458, -7.8766)], atol=2e-3)


def put(place, value):
    def change(array):
        array = array.copy()
        array[place] = value
        return array

    return change


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("symbols", put((0, 0), 999)),
        ("symbols", put((0, 1), -1)),
        ("symbols", put((-1, 2), 999)),
        ("symbols", lambda array: array[::-1]),
        ("chains", put((0, 0), 999)),
        ("counts", put(0, 0)),
        ("symbol_counts", lambda array: array[1:]),
        ("lexicon", lambda array: array[1:]),
        ("tagger.weights", lambda array: array[:, 1:]),
        ("tagger.weights", put((0, 0), np.nan)),
        ("grammar0.starts", put(1, 10**6)),
        ("grammar1.pairs", put((0, 0), 200)),
        ("grammar1.pairs", lambda array: array.astype(np.int64) - 1),
        ("grammar2.weights", lambda array: array[:, :8]),
        ("grammar2.weights", put((0, 0), -1)),
        ("grammar2.emissions", lambda array: array[1:]),
        ("reranker.weights", lambda array: array[1:]),
        ("first_tag", lambda value: 999),
        ("usual_top", lambda value: 999),
        ("grammars", lambda value: 0),
        ("grammars", lambda value: value + 1),
        ("habits", lambda value: None),
    ],
)
def test_parts_that_do_not_fit_are_refused_before_any_kernel_runs(parser, tmp_path, name, change):
    stored = parser.stored()
    holder = stored.arrays if name in stored.arrays else stored.fields
    holder[name] = change(holder[name])
    write_model(tmp_path / "bad.hvp", stored)
    with pytest.raises(InputError, match="damaged"):
        TreebankParser.load(tmp_path / "bad.hvp")

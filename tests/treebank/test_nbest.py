import gzip
import itertools
import lzma

import pytest
from toy_treebank import berkeley_text, bllip_text, json_text, make_sentences

from hvparse.errors import InputError
from hvparse.formats.nbest import read_nbest

SENTENCES = make_sentences(3, seed=0)
PARSES = [parses for _, parses in SENTENCES]
TEA = "(S1 (NP (NN tea)))"
WRITERS = [bllip_text, berkeley_text, json_text]


def contents(path):
    return [
        list(zip(nbest.scores if len(nbest) else [], map(str, nbest.trees), strict=True))
        for nbest in read_nbest(path)
    ]


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("plain", str.encode),
        ("unended", lambda text: text.rstrip().encode()),
        ("windows", lambda text: text.replace("\n", " \r\n").encode("utf-8-sig")),
        ("lists.gz", lambda text: gzip.compress(text.encode())),
        ("lists.xz", lambda text: lzma.compress(text.encode())),
    ],
)
def test_every_format_gives_the_same_lists(tmp_path, writer, name, save):
    (tmp_path / name).write_bytes(save(writer(SENTENCES)))
    assert contents(tmp_path / name) == PARSES


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("failure", [[], [(-9.0, "(())")]])
@pytest.mark.parametrize("position", [0, 1, 3])
def test_a_failed_list_keeps_its_place(write, writer, failure, position):
    sentences = [*SENTENCES[:position], ("", failure), *SENTENCES[position:]]
    found = contents(write("lists", writer(sentences)[:-1]))
    assert found == [*PARSES[:position], [], *PARSES[position:]]


def test_scores_are_optional_and_a_reranked_list_gives_the_parsers(write):
    assert next(read_nbest(write("berkeley", TEA, TEA))).scores is None
    assert contents(write("bllip", "1 a.1", "-0.5 -31.25", TEA)) == [[(-31.25, TEA)]]


def test_a_failed_candidate_is_left_out_and_an_impossible_one_comes_last(write):
    path = write("lists", f"-1\t{TEA}", "-2\t(())", f"-3\t{TEA}", f"-Infinity\t{TEA}")
    assert contents(path) == [[(-1, TEA), (-3, TEA), (-3, TEA)]]


def test_lists_are_streamed(write):
    lists = read_nbest(write("lists", bllip_text(SENTENCES), "nonsense"))
    assert len(list(itertools.islice(lists, 3))) == 3
    with pytest.raises(InputError, match="nonsense"):
        next(lists)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["2 a", "-1", TEA, "-2", "(S1 (NP (NN )))"], ":5: the bracket .* is empty"),
        (["2 a", "-1", TEA[:-1], "-2", TEA], ":3: .* never closed"),
        (["2 a", "-1", TEA + TEA, "-2", TEA], ":3: expected one tree"),
        (["2 a", "-1", TEA], ":1: this list promises 2 parses"),
        (["1 a", "-1", TEA, "-2", TEA], ":4: expected the count"),
        (["2 a", "-1", TEA, "", "1 b", "-1", TEA], ":1: this list promises 2 parses"),
        (["1 a", "-1,5", TEA], ":2: expected a score"),
        (["1 a", "nan", TEA], ":1: a score is NaN"),
        ([TEA, TEA.replace("tea", "milk")], ":1: candidate 2 has other words"),
        ([f"-1 {TEA}", TEA], ":1: 2 trees, 1 scores"),
        (["Some prose."], ":1: expected a tree"),
        (['{"candidates": []}', '{"parses": []}'], ':2: no "candidates"'),
        (['{"candidates": [{"score": 1}]}'], ':1: a candidate has no "tree"'),
        (['{"candidates": [{"tree": "(A b)", "score": true}]}'], ":1: expected a score"),
        (['{"candidates": ['], ":1: not valid JSON"),
    ],
)
def test_a_fault_is_refused_with_its_line(write, lines, message):
    with pytest.raises(InputError, match=f"lists{message}"):
        list(read_nbest(write("lists", *lines)))


def test_of_berkeleys_several_scores_the_first_is_the_trees(tmp_path):
    (tmp_path / "a").write_text("-7.5\t-0.2\t( (A (B c)) )\n-9\t-1.7\t( (D (B c)) )\n\n")
    (nbest,) = read_nbest(tmp_path / "a")
    assert list(nbest.scores) == [-7.5, -9]

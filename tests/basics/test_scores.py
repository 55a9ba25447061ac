import functools
import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hvparse
from hvparse import Concept, Example, InputError, Meaning
from hvparse.scoring.edit_distance import edit_distance
from hvparse.scoring.significance import Ratio, shuffling_test, sign_test
from hvparse.trees.meaning import Outline

forests = st.recursive(
    st.just(()),
    lambda inner: st.lists(
        st.builds(Outline, st.sampled_from("ABC"), st.just(()), inner), max_size=3
    ).map(tuple),
    max_leaves=7,
)


@functools.cache
def distance_by_definition(first, second):
    options = []
    if first:
        options.append(1 + distance_by_definition(first[0].children + first[1:], second))
    if second:
        options.append(1 + distance_by_definition(first, second[0].children + second[1:]))
    if first and second:
        options.append(
            (first[0].label != second[0].label)
            + distance_by_definition(first[0].children, second[0].children)
            + distance_by_definition(first[1:], second[1:])
        )
    return min(options, default=0)


@given(forests, forests)
def test_edit_distance_equals_its_definition(first, second):
    assert edit_distance(first, second) == distance_by_definition(first, second)


def test_meaning_scores_by_hand():
    gold = [("a", 'GO(TO(CITY="Oslo"), TIME="noon")'), ("b", "HI, BYE"), ("c", "")]
    test = [("a", 'ASK(FROM(CITY="Oslo"), TIME="NOON", DAY="x")'), ("b", "BYE, HI"), ("c", "")]
    assert dict(hvparse.score(gold, test)) == pytest.approx(
        {
            "exact_match": 200 / 3,
            "intent_accuracy": 200 / 3,
            "concept_accuracy": 100 * (6 - 3) / 6,
            "slot_value_precision": 100 / 3,
            "slot_value_recall": 50,
            "slot_value_f": 40,
        }
    )
    assert hvparse.score(gold, test, ordered=True)["exact_match"] == pytest.approx(100 / 3)


@pytest.mark.parametrize("label", ["b", "z"])
def test_concept_accuracy_does_not_depend_on_spelling(label):
    gold = "R(a(p, q), m(s, t), n)"
    test = f"R(n, {label}(q, p), m(s, t))"
    assert hvparse.score([("x", gold)], [("x", test)])["concept_accuracy"] == 100 * 7 / 8


def test_labelled_spans_are_compared_by_their_words():
    def example(*spans, root=(0, 16)):
        slots = tuple(Concept("CITY", None, *span) for span in spans)
        return [Example("to Oslo, or Bern", Meaning([Concept("GO", None, *root, slots)]))]

    scores = hvparse.score(example((3, 8), (12, 16)), example((3, 7)))
    assert (scores["labelled_precision"], scores["labelled_f"]) == (100, 80)
    assert hvparse.score(example((3, 7), root=(None, None)), example((3, 7)))["labelled_f"] == 100


def test_nothing_in_common_scores_zero():
    assert set(hvparse.score([("a", "A(b=1)")], [("a", "")]).values()) == {0}


@pytest.mark.parametrize(
    ("test", "message"),
    [([("a", "A")], "example 2: no partner"), ([("b", "A"), ("a", "A")], "the text is 'b'")],
)
def test_results_out_of_step_are_refused(test, message):
    with pytest.raises(InputError, match=message):
        hvparse.score([("a", "A"), ("b", "A")], test)


@pytest.mark.parametrize("seed", range(4))
def test_shuffling_agrees_with_every_possible_swap(seed):
    random = np.random.default_rng(seed)
    sizes = random.integers(1, 9, (2, 11))
    counts = np.stack(
        [random.binomial(sizes, [[0.5], [0.7]]), sizes], axis=1
    )  # [system, 2, sentence]

    def gap(swapped):
        first, second = (np.where(swapped, *pair).sum(axis=1) for pair in (counts[::-1], counts))
        return abs(first[0] / first[1] - second[0] / second[1])

    gaps = np.array([gap(swapped) for swapped in itertools.product([False, True], repeat=11)])
    found = shuffling_test(Ratio(*counts[0]), Ratio(*counts[1]), 200_000)
    assert found == pytest.approx((gaps >= gaps[0] - 1e-12).mean(), abs=0.004)


def test_shuffling_at_the_extremes():
    right = Ratio.share([True] * 60)
    wrong = Ratio.share([False] * 60)
    assert shuffling_test(right, right, 999) == 1
    assert shuffling_test(right, wrong, 999) == 1 / 1000


def test_the_sign_test_is_exact_and_ignores_ties():
    first = Ratio.share([True] * 8 + [False] * 2 + [True] * 5)
    second = Ratio.share([False] * 8 + [True] * 2 + [True] * 5)
    found = sign_test(first, second)
    assert (found.first_wins, found.second_wins) == (8, 2)
    assert found.p_value == pytest.approx(2 * (1 + 10 + 45) / 1024)
    assert sign_test(first, first).p_value == 1

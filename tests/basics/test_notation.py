import pytest
from hypothesis import given
from hypothesis import strategies as st

from hvparse import NULL, Concept, InputError, Meaning, parse_meaning

labels = st.text(st.sampled_from('aZ:?-() ,="\\\n名'), max_size=4)
scalars = (
    st.text() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.booleans()
)
leaves = st.builds(
    Concept, labels, st.none() | st.just(NULL) | scalars, st.none(), st.none(), st.just(())
)
concepts = st.recursive(
    leaves,
    lambda inner: st.tuples(labels, st.lists(inner, min_size=1, max_size=3)).map(
        lambda pair: Concept(pair[0], children=tuple(pair[1]))
    ),
    max_leaves=6,
)


@given(st.lists(concepts, max_size=3).map(Meaning))
def test_what_is_written_is_read_back(meaning):
    assert repr(tuple(parse_meaning(str(meaning)))) == repr(tuple(meaning))


def test_structure_and_values():
    assert parse_meaning(' set ( level = 100 , "a b"=":-)" ),?stop() ') == (
        Concept("set", children=(Concept("level", 100), Concept("a b", ":-)"))),
        Concept("?stop"),
    )
    assert parse_meaning("  ") == ()


@pytest.mark.parametrize(
    ("text", "cure"),
    [
        ("A(B", "add '\\)'"),
        ("A(B))", "remove it"),
        ("A B", "commas"),
        ("A(B,)", "expected a label"),
        ("A,", "expected a label"),
        ("(A)", "expected a label"),
        ("city=Oslo", "quotes"),
        ("city='Oslo'", "quotes"),
        ("city=“Oslo”", "quotes"),
        ("n=NaN", "quotes"),
        ("n=1e999", "quotes"),
        ("n=[1]", "quotes"),
        ("n=", "quotes"),
        ('n="\\ud800"', "quotes"),
        ('city="Oslo', "never closed"),
        ("A=1(B)", "not both"),
        ("A(" * 2000 + ")" * 2000, "100 deep"),
    ],
)
def test_a_fault_gets_its_cure(text, cure):
    with pytest.raises(InputError, match=cure):
        parse_meaning(text)


@pytest.mark.parametrize(
    ("first", "second", "equal"),
    [
        ("A(B, C(D, E)), F", "F, A(C(E, D), B)", True),
        ('a="Four  PM"', 'a="fourpm"', True),
        ('a="ｃafe\u0301"', 'a="CAFÉ"', True),
        ("a=6", 'a="6"', True),
        ("a=6", "a=6.0", False),
        ("a=1", "a=true", False),
        ("a", 'a=""', False),
        ("a", "a=null", False),
        ("A(B, B)", "A(B)", False),
        ("A", "a", False),
    ],
)
def test_exact_match(first, second, equal):
    assert parse_meaning(first).matches(parse_meaning(second)) is equal


def test_ordered_match():
    assert not parse_meaning("A(B, C)").matches(parse_meaning("A(C, B)"), ordered=True)

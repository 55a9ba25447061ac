import pytest
from hypothesis import given
from hypothesis import strategies as st

from hvparse.syntax.conventions import Conventions

PENN = Conventions.of(["``", "''", "--", "'s", "n't", "well-known", "and/or"])
SPLITTING = Conventions.of(['"', "-", "-", "/", "-LSB-", "well-known"])


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Dr. Lee can't pay $3,500.25, I'm told.", "Dr. Lee ca n't pay $ 3,500.25 , I 'm told ."),
        ('"Stop!" she said (twice)...', '" Stop ! " she said ( twice ) ...'),
        ("O'Neil’s well-known dogs' bowls", "O'Neil ’s well-known dogs ' bowls"),
        ("J. Roe left the U.S. at 7:30--or 8.", "J. Roe left the U.S. at 7:30 -- or 8 ."),
        ("We cannot take plan B.", "We can not take plan B ."),
        ("They moved to the U.S.", "They moved to the U.S ."),
        (
            "Up .5% at AT&T,see https://a.example/b?c=1.",
            "Up .5 % at AT&T , see https://a.example/b?c=1 .",
        ),
        ("Mail a.b@c.example; दिल्ली 👩‍🔬", "Mail a.b@c.example ; दिल्ली 👩‍🔬"),
    ],
)
def test_raw_english_is_cut_as_the_penn_treebank_is(text, tokens):
    assert PENN.tokenise(text) == tokens.split()


def test_hyphens_and_slashes_follow_the_treebank():
    assert " ".join(SPLITTING.tokenise("wild-type and/or -- no")) == "wild - type and / or -- no"


@given(st.text("aB3 .,-/'’\"(n t$\u0301\u00a0\x1c@"), st.sampled_from([PENN, SPLITTING]))
def test_no_character_is_changed_or_lost(text, conventions):
    tokens = conventions.tokenise(text)
    assert "".join(tokens) == "".join(text.split()) and all(tokens)


def test_marks_are_respelt_only_where_the_treebank_lacks_them():
    words = ['"', "it", "’s", "—", '"', "“", "[", "''"]
    assert PENN.respell(words) == ["``", "it", "'s", "--", "''", "``", "[", "''"]
    assert SPLITTING.respell(words) == ['"', "it", "’s", "-", '"', '"', "-LSB-", '"']

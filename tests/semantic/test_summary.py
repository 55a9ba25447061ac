"""What a model keeps of its training texts."""

from hvparse import Utterance
from hvparse.semantic.data.summary import TrainingSummary
from hvparse.trees.examples import as_examples

CALLS = [(f"Please ring {name} at home", f'call(who="{name}")') for name in ("Ada", "Bo Ek", "Cy")]
OTHERS = [
    ("what's the secret word", "ask"),
    ("what's the time", "ask"),
    ("what's the news", "ask"),
    ("my password is swordfish", "confess"),
    ("my password is swordfish", "confess"),
    ("My password is swordfish!", "confess"),
    *((f"good night{ending}", "bye") for ending in ("", " all", " to you", " then")),
]


def test_openings_are_shared_and_hold_no_value_and_no_whole_text():
    assert TrainingSummary.of(as_examples(CALLS + OTHERS)).openings == {
        "call": "please ring [who] at home",
        "ask": "what's the …",
    }


def test_training_texts_are_recognised_by_their_words_and_context():
    summary = TrainingSummary.of(as_examples([*CALLS, (Utterance("yes", context="call"), "call")]))
    texts = ["PLEASE ring Ada, at home!", "please ring Di at home", "yes"]
    counts = [summary.count_trained_on(as_examples([(text, "x")])) for text in texts]
    assert counts == [1, 0, 0]
    assert summary.count_trained_on(as_examples([(Utterance("Yes", context="call"), "x")])) == 1

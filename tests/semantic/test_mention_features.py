"""Which of a text's overlapping mentions the scorers see."""

from hvparse.semantic.data.preprocessing import outermost
from hvparse.values import Grammar


def test_a_duration_hides_its_parts_only_if_a_slot_takes_durations():
    text = "1 hour 20 for 4"

    def seen(has_durations):
        kept = outermost(Grammar.of("en").matches(text), has_durations)
        return [text[mention.start : mention.end] for mention in kept if not mention.latent]

    assert seen(has_durations=True) == ["1 hour 20", "4"]
    assert seen(has_durations=False) == ["1 hour 20", "1", "20", "4"]

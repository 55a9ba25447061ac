"""A speech recogniser's n-best list."""

import dataclasses
import json

import pytest
from corpora import ROOMS, lamps

import hvparse
from hvparse import Result, Utterance, parse_meaning
from hvparse.semantic.dialogue.hypotheses import HypothesisModel, merged
from hvparse.trees.examples import as_examples


def heard(example, number):
    """Every fourth room is lost from the first hypothesis, and hesitations come and go."""
    text = example.text
    hypotheses = [text, f"uh {text}", f"{text} uh"]
    if number % 4 == 0:
        lost = next((text.replace(f" {room}", "") for room in ROOMS if room in text), text)
        hypotheses.insert(0, lost)
    return dataclasses.replace(example, text=hypotheses[0], hypotheses=hypotheses)


@pytest.fixture(scope="module")
def parser(tmp_path_factory):
    examples = [heard(example, number) for number, example in enumerate(as_examples(lamps()))]
    examples += [(f"uh {text} uh", meaning) for text, meaning in lamps()[::3]]
    path = tmp_path_factory.mktemp("speech") / "lamps.hvp"
    catalog = {"room": [*ROOMS, "conservatory", "Thai room"]}
    hvparse.train(examples, catalog=catalog, jobs=1).save(path)
    return hvparse.load(path)


def test_a_value_that_only_a_later_hypothesis_has_is_learnt_as_copied(parser):
    assert not [concept for concept in parser.likeliest_words() if concept.startswith('room="')]


def test_a_later_hypothesis_can_win_and_the_offsets_are_then_its_own(parser):
    texts = [
        "tern of thee at tech clamp",
        "please turn off the attic lamp",
        "turn off the attic lamp",
    ]
    result = parser.parse(hypotheses=texts)
    (room,) = result.meaning[0].children
    assert (result.text, str(result.meaning)) == (texts[0], 'off(room="attic")')
    assert result.hypothesis > 0
    assert texts[result.hypothesis][room.start : room.end] == "attic"
    assert json.loads(hvparse.to_json(result))["hypothesis"] == result.hypothesis
    refused = parser.parse(hypotheses=texts, min_confidence=1.0)
    assert (refused.refused, refused.spanned_text) == ("unsure", texts[result.hypothesis])


def test_scores_outweigh_ranks_when_they_are_far_apart(parser):
    def confidence(gap):
        on = {"text": "turn on the hall lamp", "score": -1}
        off = {"text": "turn off the hall lamp", "score": -1 - gap}
        return parser.parse(hypotheses=[on, off]).confidence

    assert confidence(0.01) < 0.9 < confidence(10)


def test_hypotheses_that_differ_in_harmless_words_share_a_parse(parser):
    texts = ["open the blinds", "uh open the blinds", "open the hall blinds", "open the blinds uh"]
    weights = parser._model.dialogue.hypotheses.distinct(Utterance(hypotheses=texts).hypotheses)
    assert list(weights) == [0, 2]
    assert sum(weights.values()) == pytest.approx(1)


def test_merging_sums_each_meanings_probability():
    utterance = Utterance(hypotheses=["a", "b", "c"])
    weights = HypothesisModel(-1.0, 0.0, frozenset()).distinct(utterance.hypotheses)
    assert list(weights.values()) == pytest.approx([6 / 11, 3 / 11, 2 / 11])
    answers = [("a", "x", 0.5), ("b", "y", 1.0), ("c", "y", 1.0)]
    results = [Result(text, parse_meaning(meaning), sure) for text, meaning, sure in answers]
    result = merged(utterance, weights, results, nbest=2, ordered=False)
    assert (str(result.meaning), result.hypothesis, result.spanned_text) == ("y", 1, "b")
    assert [str(other.meaning) for other in result.alternatives] == ["x"]
    # With their confidences, the three weigh 3 : 3 : 2.
    assert result.confidence == pytest.approx(5 / 8)
    assert result.alternatives[0].confidence == pytest.approx(3 / 8 * 0.5)


@pytest.mark.parametrize(
    ("said", "room"),
    [("sell her", "cellar"), ("conserve a tory", "conservatory"), ("tie room", "Thai room")],
)
def test_an_entry_that_sounds_like_what_was_heard_is_found(parser, said, room):
    text = f"turn on the {said} lamp"
    result = parser.parse(hypotheses=[text])
    (found,) = result.meaning[0].children
    assert (found.value, text[found.start : found.end]) == (room, said)
    assert result.confidence < parser.parse(f"turn on the {room} lamp").confidence


def test_a_name_that_sounds_like_no_entry_is_not_replaced(parser):
    text = "turn on the pantry lamp"
    assert parser.parse(hypotheses=[text]).meaning == parser.parse(text).meaning

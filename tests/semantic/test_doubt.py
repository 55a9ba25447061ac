"""Accounting for every word: what is noticed, what is harmless, and joined commands."""

import itertools
import random

import numpy as np
import pytest

import hvparse
from hvparse.ml.hashing import code_points
from hvparse.semantic.doubt import lexicon
from hvparse.semantic.doubt.checker import Finding
from hvparse.semantic.doubt.commands import _parts, _Split, _splits, _weighed_against
from hvparse.semantic.doubt.findings import CUT
from hvparse.semantic.doubt.words import is_spelt_alike
from hvparse.semantic.rescore.calibration import confidence, prior_calibrator
from hvparse.trees.examples import Alternative, Result
from hvparse.trees.notation import parse_meaning
from hvparse.trees.schema import Schema

ROOMS = ["attic", "porch", "study", "cellar", "garage"]
CHORES = ["feed the cat", "buy salt and rice", "ring my aunt", "mow", "pay rent", "wash the car"]
ON = 'on(room="attic")'


def house():
    examples = []
    for number, room in enumerate(ROOMS, start=1):
        examples += [
            (f"turn on the {room} heater", f'on(room="{room}")'),
            (f"switch on the heater in the {room}", f'on(room="{room}")'),
            (f"lock the {room} door", f'lock(room="{room}")'),
            (f"lock the door to the {room}", f'lock(room="{room}")'),
            (f"set the fan to {number}", f"fan(speed={number})"),
            (f"put the fan on speed {number}", f"fan(speed={number})"),
        ]
    for chore in CHORES:
        examples += [
            (f"{lead} {chore}", f'note(it="{chore}")') for lead in ("note to", "remind me to")
        ]
    examples += [(text, "greet") for text in ("hello", "hello there", "good morning", "hi")]
    faults = ("the boiler does not work", "my tap is not running", "the bell doesn't ring")
    return examples + [(text, "fault") for text in faults]


@pytest.fixture(scope="module")
def parser():
    speed = {"type": "integer", "maximum": 5}
    schema = Schema({"fan": {"type": "object", "properties": {"speed": speed}}})
    return hvparse.train(house(), schema=schema, jobs=1)


def left_out(result):
    assert all(result.text[start:end] == text for start, end, text in result.unexplained)
    return [stretch.text for stretch in result.unexplained]


@pytest.mark.parametrize(
    ("text", "unexplained"),
    [
        ("never turn on the attic heater", "never"),
        ("I don't want you to lock the study door", "don't want"),
        ("no, do not lock the study door", "do not"),
        ("lock the study door, actually no", "actually no"),
        ("turn on the attic heater unless it is warm", "unless"),
        ("if it snows turn on the attic heater", "if it snows"),
        ("turn off the attic heater", "off"),
        ("unlock the study door", "unlock"),
        ("did you lock the study door", "did"),
        ("turn on the attic heater every weekday evening", "weekday evening"),
    ],
)
def test_words_that_change_the_request_are_noticed(parser, text, unexplained):
    result = parser.parse(text)
    assert result.confidence < 0.5
    assert unexplained in " ".join(left_out(result))


def test_a_negation_is_no_surprise_to_a_root_that_is_said_with_one(parser):
    result = parser.parse("the boiler is not running")
    assert (str(result.meaning), left_out(result)) == ("fault", [])
    assert result.confidence > 0.5


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("um, would you be so kind as to turn on the, uh, attic heater? Cheers", ON),
        ("hello, turn on the attic heater if you don't mind", ON),
        ("turn on the the attic heater", ON),
        ("no, turn on the attic heater", ON),
        ("trun on the attic heatr", ON),
        ("remind me to wash, er, the car, thanks a lot", 'note(it="wash the car")'),
        ("remind me to say thanks", 'note(it="say thanks")'),
        ("hello", "greet"),
    ],
)
def test_politeness_hesitation_and_typos_are_harmless(parser, text, meaning):
    result = parser.parse(text)
    assert (result.text, str(result.meaning), left_out(result)) == (text, meaning, [])
    assert result.confidence > 0.5
    for _, concept in result.meaning.walk():
        assert concept.value != "attic" or text[concept.start : concept.end] == "attic"


@pytest.mark.parametrize("joint", [" and ", ", then please ", ". ", " ", " og "])
def test_joined_commands_are_several_roots(parser, joint):
    text = joint.join(["turn on the attic heater", "lock the study door"])
    result = parser.parse(text)
    assert str(result.meaning) == f'{ON}, lock(room="study")'
    rooms = [text[root.children[0].start : root.children[0].end] for root in result.meaning]
    assert rooms == ["attic", "study"]


def test_a_command_among_others_is_not_cut_up(parser):
    result = parser.parse("remind me to lock the shed and set the fan to 2")
    assert str(result.meaning) == 'note(it="lock the shed"), fan(speed=2)'


def test_an_and_inside_one_command_does_not_split_it(parser):
    assert str(parser.parse("note to buy salt and soap").meaning) == 'note(it="buy salt and soap")'


def test_commands_past_max_roots_are_unexplained(parser):
    text = "turn on the attic heater, set the fan to 2 and lock the study door"
    assert len(parser.parse(text).meaning) == 3
    result = parser.parse(text, max_roots=2, nbest=3)
    assert str(result.meaning) == f"{ON}, fan(speed=2)"
    assert left_out(result) == ["lock the study door"] and result.confidence < 0.5
    assert all(len(other.meaning) <= 2 for other in result.alternatives)


@pytest.mark.parametrize(
    "text", ["lock the study door and set the fan to 2", "never lock the study door", "uh, hi"]
)
def test_alternatives_change_no_answer_and_share_what_is_left(parser, text):
    alone = parser.parse(text)
    result = parser.parse(text, nbest=4)
    assert (result.meaning, result.confidence) == (alone.meaning, alone.confidence)
    confidences = [result.confidence, *(other.confidence for other in result.alternatives)]
    assert confidences == sorted(confidences, reverse=True) and sum(confidences) <= 1


def test_parts_that_confirm_the_whole_take_their_share_from_the_alternatives():
    other = Alternative(parse_meaning("greet"), 0.4)
    whole = Result("hi, it broke", parse_meaning("greet, fault"), 0.5, (other,))
    parts = Result("hi", parse_meaning("greet"), 1.0), Result("broke", parse_meaning("fault"), 0.9)
    result = _weighed_against(whole, _Split((), parts), nbest=2)
    assert result.confidence == pytest.approx(0.9)
    assert result.alternatives[0].confidence == pytest.approx(0.08)


def test_a_call_that_breaks_its_schema_is_not_sure(parser):
    assert parser.parse("set the fan to 4").confidence > 0.8
    result = parser.parse("set the fan to 9")
    assert result.invalid == ("fan.speed",) and result.confidence < 0.3


def test_a_refusal_says_why(parser):
    for text in ("order a large pizza", "who composed that famous opera"):
        assert parser.parse(text).refused == "out_of_scope"
    assert parser.parse("never lock the study door", min_confidence=0.5).refused == "unsure"
    assert parser.parse("lock " * 600).refused == "too_long"
    assert parser.parse("lock the study door").refused is None


def test_a_saved_model_and_a_batch_give_the_same_answers(parser, tmp_path):
    texts = ["", "please", "um lock the atic door and set the fan to 1", "do not lock it", "!"]
    parser.save(tmp_path / "model.hvp")
    assert hvparse.load(tmp_path / "model.hvp").parse_many(texts) == list(map(parser.parse, texts))


def test_a_negation_that_the_meaning_holds_is_explained():
    fillings = ["ham", "egg", "tuna", "leek"]
    examples = [(f"a roll with {one}", f'roll(add="{one}")') for one in fillings] * 2
    for one, other, word in zip(fillings, fillings[1:], ["no", "not", "never"], strict=False):
        meaning = f'roll(add="{one}", skip(add="{other}"))'
        examples.append((f"a roll with {one} but {word} {other}", meaning))
    parser = hvparse.train(examples, jobs=1)
    result = parser.parse("a roll with leek and no ham")
    assert (str(result.meaning), left_out(result)) == ('roll(add="leek", skip(add="ham"))', [])


def test_a_value_that_a_closed_slot_never_had_is_not_sure():
    sizes = ["small", "large", "medium"]
    parser = hvparse.train([(f"a {size} tea", f'tea(size="{size}")') for size in sizes] * 8, jobs=1)
    assert parser.parse("a large tea").confidence > 0.9
    assert parser.parse("a borrowed tea").confidence < 0.6


def test_a_few_examples_of_ever_new_shapes_promise_little():
    regular, varied = (
        [parse_meaning(f"go({slot}=1)") for slot in slots] for slots in ("aaabbb", "abcdef")
    )
    assert confidence(prior_calibrator(regular), 1.0, 2.0) > 0.95
    assert confidence(prior_calibrator(varied), 1.0, 2.0) < 0.6


def test_another_language_is_recognised_from_its_examples():
    rooms = ["Flur", "Bad", "Keller", "Garten"]
    frames = {"an": "mach das Licht im {} an", "warm": "dreh die Heizung im {} hoch"}
    examples = [(f.format(r), f'{root}(ort="{r}")') for root, f in frames.items() for r in rooms]
    parser = hvparse.train(examples, jobs=1)
    assert parser.parse("mach das Licht im Bad nicht an").confidence < 0.5
    assert parser.parse("ähm, mach bitte das Licht im Bad an, vielen Dank").confidence > 0.8
    both = parser.parse("mach das Licht im Bad an und dreh die Heizung im Flur hoch")
    assert str(both.meaning) == 'an(ort="Bad"), warm(ort="Flur")'


@pytest.mark.parametrize("language", lexicon.languages())
def test_each_lexicon_has_only_known_keys_and_whole_patterns(language):
    source = lexicon._source(language)
    lists = {"opposites", "negating_prefixes", "negating_suffixes"}
    assert {"negation", "connective"} <= source.keys() <= lexicon._CLASSES.keys() | lists
    for name in source.keys() - lists:
        assert not set("".join(lexicon._phrases(language, name))) & set("()[]|")


def test_spelling_alike_covers_exactly_the_single_edits():
    """On words with no stem in common, which is the other way to be alike."""
    for word in ("abcab", "aabbc", "cbaca"):
        cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
        edits = {a + b[1:] for a, b in cuts} | {a + b[1::-1] + b[2:] for a, b in cuts}
        edits |= {a + letter + b[skip:] for a, b in cuts for letter in "abc" for skip in (0, 1)}
        for size in (4, 5, 6):
            for other in map("".join, itertools.product("abc", repeat=size)):
                if other[:4] != word[:4]:
                    found = is_spelt_alike(code_points(word), code_points(other))
                    assert found == (other in edits), other


def test_splits_are_every_choice_of_cuts_between_commands():
    chance = random.Random(0)
    cuts = [Finding(CUT, at, at + 3, 1.0) for at in (10, 20, 30)]
    for _ in range(20):
        parts = {
            span: hvparse.Result("", parse_meaning(f"c{number}"), chance.choice([0.1, 0.6, 0.9]))
            for number, span in enumerate(_parts(cuts, 40))
        }
        wanted = set()
        for chosen in itertools.chain(*(itertools.combinations(cuts, n) for n in (1, 2, 3))):
            edges = [0, *np.ravel([(cut.start, cut.end) for cut in chosen]), 40]
            commands = [parts[span] for span in zip(edges[::2], edges[1::2], strict=True)]
            if all(command.confidence > 0.5 for command in commands):
                wanted.add(tuple(command.meaning for command in commands))
        found = [tuple(c.meaning for c in split.commands) for split in _splits(cuts, parts, 40)]
        assert len(found) == len(wanted) and set(found) == wanted

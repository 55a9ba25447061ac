"""Features that Python hands to the CRF, for the whole utterance."""

import hvparse
from hvparse import Example, Utterance
from hvparse.ml.hashing import text_key
from hvparse.semantic.features.extra import SOURCES, Source
from hvparse.trees.notation import parse_meaning


def prompt_words(utterance):
    return list(map(text_key, (utterance.prompt or "").split()))


def test_a_feature_of_the_utterance_sways_the_root_and_the_slot(monkeypatch, tmp_path):
    for name in list(SOURCES):
        monkeypatch.delitem(SOURCES, name)
    monkeypatch.setitem(SOURCES, "made up", Source(prompt_words, 0.2))
    asked = {"how many guests": "book(guests={})", "how many nights": "book(nights={})"}
    asked["how loud"] = "volume(level={})"
    examples = [
        Example(text.format(number), parse_meaning(meaning.format(number)), prompt=prompt)
        for prompt, meaning in asked.items()
        for text in ("{}", "make it {}", "{} please")
        for number in (1, 3, 4, 5)
    ]
    examples += [Example(f"{n} nights", parse_meaning(f"book(nights={n})")) for n in (1, 3, 4)]
    hvparse.train(examples, jobs=1).save(tmp_path / "model.hvp")
    parser = hvparse.load(tmp_path / "model.hvp")
    for prompt, meaning in asked.items():
        assert str(parser.parse(Utterance("2", prompt=prompt)).meaning) == meaning.format(2)
    assert str(parser.parse("2 nights").meaning) == "book(nights=2)"

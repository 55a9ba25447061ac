import json
import logging
import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor

import pytest
from corpora import lamps, spans, trips, write_examples

import hvparse
from hvparse import Concept, Example, InputError, Meaning, train
from hvparse.semantic.crf import configs, shortlists


def meaning(parser, text, **options):
    return str(parser.parse(text, **options).meaning)


@pytest.mark.parametrize("options", [{}, {"method": "hvs"}, {"ordered": True}, {"paper": True}])
def test_concepts_and_their_words_are_learnt_from_abstract_trees(options):
    result = train(trips(), **options).parse("a train from riga to bern at dusk")
    assert str(result.meaning) == "GO(FROM(CITY), TO(CITY), TIME)"
    assert spans(result)["CITY"] == "bern"


def test_marked_spans_values_and_abstract_trees_mix():
    marked = Example(
        "wake me at noon", Meaning([Concept("alarm", children=(Concept("at", None, 8, 15),))])
    )
    parser = train([*trips(), *lamps(), *[marked] * 3])
    assert spans(parser.parse("wake me at noon"))["at"] == "at noon"
    assert meaning(parser, "turn on the hall lamp") == 'on(room="hall")'
    assert meaning(parser, "a train to oslo") == "GO(TO(CITY))"


def test_order_counts_only_when_asked():
    reverse = [("at dawn a train to oslo", "GO(TO(CITY), TIME)")]
    assert spans(train(trips()).align(reverse)[0])["CITY"] == "oslo"
    assert spans(train(trips(), ordered=True).align(reverse)[0])["TIME"].endswith("oslo")


def test_the_empty_meaning_can_be_learnt():
    result = train([*lamps(), ("sing a song", ""), ("sing to me", "")]).parse("sing me a song")
    assert (result.meaning, result.confidence > 0.9) == ((), True)


def test_values_can_be_roots_among_filler_words():
    cities = ["Oslo", "Bern", "Riga"]
    parser = train(
        [(text.format(c), f'city="{c}"') for c in cities for text in ("fly to {} now", "{}")]
    )
    assert meaning(parser, "fly to Lima now") == 'city="Lima"'


def test_the_default_takes_its_depth_from_the_data_and_pushes_several():
    deep = [("oslo", "A(B(C(D(E(F)))))")]
    assert meaning(train(deep), "oslo") == deep[0][1]


def test_the_papers_setting_has_depth_four_and_one_push():
    hard = [("oslo", "TO(CITY)"), ("a b c d e", "A(B(C(D(E))))")]
    reasons = [item.reason for item in train([*trips(), *hard], paper=True).unaligned]
    assert "one push a word" in reasons[0]
    assert "5 deep" in reasons[1]
    assert len(train([*trips(), *hard], paper=True, depth=5).unaligned) == 1


def test_what_cannot_be_aligned_is_counted_and_shown(caplog):
    bad = [("oslo", "GO(FROM(CITY), TO(CITY))"), (" ", "GO"), ("a " * 501, "GO")]
    parser = train([*bad, *trips()])
    assert [item.example.text for item in parser.unaligned] == [text for text, _ in bad]
    assert f"3 of {len(trips()) + 3} examples cannot be aligned" in caplog.text
    assert "example 1: cannot align 'oslo': its 2 leaf concepts each need a word" in caplog.text


@pytest.mark.parametrize(
    ("examples", "message"),
    [
        ([], "no examples"),
        ([("", "A")], "no example can be aligned"),
        ([("a", "A"), ("b", "B(")], "example 2: .* never closed"),
        (["just text"], "example 1 is a str"),
    ],
)
def test_unusable_corpora_are_refused(examples, message):
    with pytest.raises(InputError, match=message):
        train(examples)


def test_25_unordered_unpinned_siblings_train_and_align():
    labels = [f"C{letter}" for letter in "abcdefghijklmnopqrstuvwxy"]
    wide = (" ".join(label.lower() for label in reversed(labels)), f"R({', '.join(labels)})")
    parser = train([wide, *((label.lower(), f"R({label})") for label in labels)])
    assert not parser.unaligned
    (aligned,) = parser.align([wide])
    assert str(aligned.meaning) == wide[1]
    assert {label: spans(aligned)[label] for label in labels} == {c: c.lower() for c in labels}


def test_aligned_examples_and_results_can_be_trained_on(tmp_path):
    parser = train(trips())
    path = tmp_path / "marked.jsonl"
    for items in (parser.align(trips()), parser.parse_many(text for text, _ in trips())):
        path.write_text("".join(hvparse.to_json(item) + "\n" for item in items))
        marked = hvparse.read(path)
        assert [example.meaning for example in marked] == [item.meaning for item in items]
        again = train(marked)
        assert not again.unaligned
        assert meaning(again, "a train to nice at noon") == "GO(TO(CITY), TIME)"


def test_align_keeps_what_it_cannot_align_in_its_place(caplog):
    given = [("a train", "FLY"), ("a train to oslo", "GO(TO(CITY))")]
    first, second = train(trips()).align(given)
    assert (spans(first), spans(second)["CITY"]) == ({}, "oslo")
    assert "example 1: cannot align" in caplog.text


def test_dev_is_never_trained_on():
    dev = [("turn on the garage lamp", 'on(room="garage")'), ("sing", "sing")] * 5
    words = train(lamps(), dev=dev).likeliest_words(99)
    assert "sing" not in words
    assert "garage" not in dict(words["room=…"])


def test_without_dev_the_model_learns_from_every_example(caplog):
    caplog.set_level(logging.INFO)
    parser = train(trips(), method="hvs")
    assert "held-out concept accuracy" in caplog.text
    assert meaning(parser, "how lovely") == "CHAT"


def test_model_bytes_depend_on_neither_jobs_nor_the_hash_seed(tmp_path):
    # Large enough that EM is really cut into several jobs.
    data = write_examples(tmp_path / "data.jsonl", [*trips() * 60, *lamps(), ("dim", "set(to=1)")])
    catalog = tmp_path / "catalog.json"
    catalog.write_text(json.dumps({"CITY": ["oslo", "bern"], "room": {"hall": ["lobby"]}}))
    models = set()
    for jobs in "13":
        command = ["train", data, "--catalog", catalog, "-o", tmp_path / "m", "--jobs", jobs]
        environment = os.environ | {"PYTHONHASHSEED": jobs}
        subprocess.run([sys.executable, "-m", "hvparse", *command], env=environment, check=True)
        models.add((tmp_path / "m").read_bytes())
    assert len(models) == 1


def test_threads_that_share_a_batch_give_the_same_model(tmp_path, monkeypatch):
    monkeypatch.setattr(configs, "LARGE", 1)  # Only a large corpus has batches of several shards.
    monkeypatch.setattr(configs.Schedule, "batch_size_for", lambda *_: 64)
    monkeypatch.setattr(shortlists, "_MANY_ROOTS", 1)  # Their draws must not depend on threads.
    monkeypatch.setattr(shortlists, "_MANY_SLOTS", 1)
    for jobs in (1, 2):
        train(trips(), jobs=jobs).save(tmp_path / str(jobs))
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()


def test_cross_validation_scores_every_example_once():
    scores = hvparse.cross_validate([*lamps(), ("sing", "sing")], 5)
    assert scores.sentences == len(lamps()) + 1
    assert 85 < scores["exact_match"] < 100


def test_folds_on_an_executor_give_the_same_model(tmp_path):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        for name, executor in (("here", None), ("there", pool)):
            train([*trips(), *lamps()], executor=executor, jobs=1).save(tmp_path / name)
    assert (tmp_path / "here").read_bytes() == (tmp_path / "there").read_bytes()

"""Real files, as their owners wrote them. Each count was taken without the readers."""

import re

import pytest

import hvparse


@pytest.mark.parametrize(
    ("paths", "counted", "example"),
    [
        ("conll/*", "", r"^# id"),
        ("slurp/*", "", r"^\{"),
        ("snips-json/*", "", r'"data": \[\s*\{[^{}]*"text"'),
        ("snips-bio/*", "label", r"^\w"),
        ("top/*.tsv", "", r"^navigation\t"),
        ("rasa/*", "**/nlu.yml", r"^ +- "),
    ],
)
def test_every_example_is_read(data, paths, counted, example):
    for path in (data / "native").glob(paths):
        content = "\n".join(
            f.read_text("utf-8") for f in (path.glob(counted) if counted else [path])
        )
        content = re.sub(r"^- synonym:.*\n( .*\n)*", "", content, flags=re.M)
        assert len(hvparse.read(path)) == len(re.findall(example, content, re.M)) > 0, path


@pytest.mark.parametrize(
    ("native", "task"),
    [("snips-bio/valid", "snips"), ("top/navigation_eval.tsv", "top-navigation")],
)
def test_meanings_agree_with_the_task_files(data, native, task):
    ours = data / "native" / native
    theirs = data / "tasks" / task / "dev.jsonl"
    assert hvparse.score(theirs, ours)["exact_match"] == 100


def test_a_real_bot_trains_with_no_options(data, run, tmp_path):
    assert run("train", data / "native/rasa/financial-demo", "-o", tmp_path / "m").exit_code == 0
    result = hvparse.load(tmp_path / "m").parse("I want to pay my embelm credit card")
    assert str(result.meaning) == 'pay_cc(credit_card="emblem", account_type="credit")'

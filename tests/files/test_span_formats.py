"""Snips, TOP, BIO, CoNLL, MASSIVE and SLURP."""

import json

import pytest
from corpora import spans
from hypothesis import given
from hypothesis import strategies as st

import hvparse
from hvparse import Concept, Example, InputError, Meaning

TEXT = "Wake Noor's house at 6 am!"
MEANING = 'wake(who="Noor", time="6 am")'
CONLL = (
    f"# id = 1\n# text = {TEXT}\n# intent = wake\n1\tWake\tO\n2\tNoor\tI-who\n3\t's\tO\n"
    "4\thouse\tO\n5\tat\tO\n6\t6\tB-time\n7\tam\tI-time\n8\t!\tO\n"
)
TREE = "[IN:wake Wake [SL:who Noor ] 's house at [SL:time 6 am ] ! ]"
ANNOTATION = "Wake [who : Noor]'s house at [time : 6 am]!"
CHUNKS = [
    {"text": "Wake "},
    {"text": "Noor", "entity": "person", "slot_name": "who"},
    {"text": "'s house at"},
    {"text": " 6 am", "entity": "snips/datetime", "slot_name": "time"},
    {"text": "!"},
]
SNIPS = {"intents": {"wake": {"utterances": [{"data": CHUNKS}]}}, "entities": {}}
FILES = {
    "a.conll": CONLL,
    "topv2.tsv": f"domain\tutterance\tsemantic_parse\nalarm\t{TEXT}\t{TREE}\n",
    "top.tsv": f"{TEXT}\tWake Noor 's house at 6 am !\t{TREE}\n",
    "quoted.tsv": f'"{TEXT}"\t"{TREE}"\n',
    "resaved.csv": f"Export\nUtterance;Semantic parse\n{TEXT};{TREE}\n",
    "snips.json": json.dumps(SNIPS, indent=1),
    "snips-line.json": json.dumps(SNIPS),
    "snips-bare.json": json.dumps({"wake": [{"data": CHUNKS}]}),
    "massive.jsonl": json.dumps({"intent": "wake", "utt": TEXT, "annot_utt": ANNOTATION}),
    "rasa.yml": "nlu:\n- intent: wake\n  examples: |\n"
    "    - Wake [Noor](who)'s house at [6 am](time)!",
}
SAVED_AS = {
    "clean": lambda content: content,
    "windows": lambda content: "\ufeff" + content.replace("\n", "\r\n"),
    "old mac": lambda content: content.replace("\n", "\r"),
    "empty rows": lambda content: "\n \n" + content + "\n\n",
}


@pytest.mark.parametrize("change", SAVED_AS)
@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_same_example(saved, name, named, change):
    (example,) = hvparse.read(saved(name if named else "data", SAVED_AS[change](FILES[name])))
    meaning = str(example.meaning).replace("IN:", "").replace("SL:", "")
    assert (example.text, meaning) == (TEXT, MEANING)
    assert [(c.start, c.end) for c in example.meaning[0].children] == [(5, 9), (21, 25)]


def test_a_reader_can_be_named(meanings):
    assert meanings("a.csv", CONLL, format="conll") == [(TEXT, MEANING)]
    with pytest.raises(InputError, match="no header names"):
        meanings("a.conll", CONLL, format="csv")
    with pytest.raises(InputError, match=r"cannot tell its format.*--from"):
        meanings("notes.txt", "just some words\n")


def test_a_penn_tree_is_not_taken_for_tags(saved):
    trees = saved("gold", "(TOP (NP (DT a) (NN B-52)))\n")
    assert hvparse.score(trees, trees)["labelled_f"] == 100


def test_snips_entities_become_catalogs_for_their_slots(saved):
    person = {"use_synonyms": True, "data": [{"value": "Nur", "synonyms": ["noor"]}]}
    (example,) = hvparse.read(saved("a.json", json.dumps(SNIPS | {"entities": {"person": person}})))
    assert str(example.meaning) == 'wake(who="Nur", time="6 am")'
    assert example.background.catalog == {"who": {"Nur": ["noor"]}}


def test_top_nests_and_keeps_the_raw_text(saved):
    tree = '[IN:GO " Go " to [SL:TO [IN:HOME [SL:WHO Al ] \'s place ] ] [SL:HOW [IN:WALK now ] ] ]'
    content = f'domain\tutterance\tsemantic_parse\nmaps\t"Go" to Al\'s place now\t{tree}\n'
    (example,) = hvparse.read(saved("a.tsv", content))
    assert str(example.meaning) == 'IN:GO(SL:TO(IN:HOME(SL:WHO="Al")), SL:HOW(IN:WALK))'
    assert (example.text, spans(example)["IN:HOME"]) == ('"Go" to Al\'s place now', "Al's place")
    assert hvparse.read(saved("b.tsv", hvparse.convert([example], "top"))) == [example]


def test_a_top_tree_that_leaves_words_out_keeps_the_whole_text(meanings, caplog):
    found = meanings("a.tsv", "go to Oslo\t[IN:GO [SL:TO Oslo ] ]\n")
    assert found == [("go to Oslo", 'IN:GO(SL:TO="Oslo")')]
    assert "marks no spans" in caplog.text


def test_bio_folders(saved, tmp_path):
    saved("in/seq.in", "add  leeks rice \n\nno # here\n")
    saved("in/seq.out", "O B-item B-item\n\nO O O\n")
    saved("in/label", "add\n\n\n")
    examples = hvparse.read(tmp_path / "in")
    assert [str(e.meaning) for e in examples] == ['add(item="leeks", item="rice")', ""]
    hvparse.write_bio_folder(examples, tmp_path / "out")
    assert hvparse.read(tmp_path / "out" / "seq.in") == examples
    with pytest.raises(InputError, match="exists"):
        hvparse.write_bio_folder(examples, tmp_path / "out")
    saved("in/label", "add\n")
    with pytest.raises(InputError, match=r"seq\.in:3: label has ended"):
        hvparse.read(tmp_path / "in")
    saved("in/seq.out", "O B-item\n")
    with pytest.raises(InputError, match=r"seq\.in:1: there are 3 words, but 2 tags"):
        hvparse.read(tmp_path / "in")


def test_conll_with_no_intents_and_other_tag_schemes(meanings):
    content = (
        "-DOCSTART- -X- O\n\nSan NNP B-LOC\nRemo NNP E-LOC\n# SYM O\nAl NNP S-PER\nBo X I-PER\n"
    )
    assert meanings("a.txt", content) == [
        ("San Remo # Al Bo", 'LOC="San Remo", PER="Al", PER="Bo"')
    ]


def test_slurp_joins_scenario_and_action_and_massive_keeps_unspaced_text(saved):
    slurp = {"sentence_annotation": "hi", "intent": "greet", "scenario": "chat", "action": "greet"}
    massive = {"intent": "go", "utt": "明天去上海", "annot_utt": "[day : 明天] 去 [city : 上海]"}
    first, second = hvparse.read(saved("a.jsonl", f"{json.dumps(slurp)}\n{json.dumps(massive)}"))
    assert (str(first.meaning), second.text) == ("chat_greet", "明天去上海")
    assert second.meaning[0].children[1] == Concept("city", "上海", 3, 5)


def test_massives_test_partition_is_never_trained_on(saved):
    rows = [("train", "hello there", "greet")] * 3 + [("dev", "hello", "greet")]
    rows += [("test", "farewell", "leave")] * 2
    lines = (json.dumps({"partition": p, "annot_utt": t, "intent": i}) for p, t, i in rows)
    path = saved("en.jsonl", "\n".join(lines))
    examples = hvparse.read(saved("converted.jsonl", hvparse.convert(hvparse.read(path))))
    parser = hvparse.train(examples)
    assert (len(examples), "leave" in str(parser.parse("farewell").meaning)) == (6, False)
    assert hvparse.evaluate(parser, examples).sentences == 2
    assert hvparse.evaluate(parser, hvparse.read(path, split="all")).sentences == 6
    assert len(hvparse.read(path, split="dev")) == 1
    with pytest.raises(InputError, match="--split"):
        hvparse.convert(examples, "bio")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tsv", "x\t[IN:A x ]\ny\t[IN:A [SL:B y] ]\n", ":2: 'IN:A' is never closed"),
        ("a.tsv", "x\t[IN:A x ] ]\n", ":1: a ']' closes nothing"),
        ("a.tsv", "My export\nx\t[IN:A x ]\n", ":1: no .* tree ends the line"),
        ("a.tsv", "x;[IN:A x ]\n", ":1: its columns are not separated by tabs"),
        ("a.top", "[IN:A " * 200, "more than 100 deep"),
        ("a.conll", "a\tO\nb\tcity\n", ":2: .* is not a word and its tag"),
        ("a.conll", "# intent = a\n\nb\tO\n", ":1: no words follow"),
        ("a.conll", "a\tO\n# intent = b\nb\tO\n", ":2: a sentence starts inside another"),
        ("a.jsonl", '{"intent": 7, "annot_utt": "x"}', ':1: give "intent" as a name'),
        ("a.jsonl", '{"intent": "a", "annot_utt": "[b : x"}', ":1: .*never closed"),
        ("a.json", '{"intents": {"a": {"utterances": [{"data": [{}]}]}}}', 'a 1: .*no "text"'),
    ],
    ids=lambda text: text[:20],
)
def test_a_fault_is_named_with_its_place(meanings, name, content, message):
    with pytest.raises(InputError, match=message):
        meanings(name, content)


_WORDS = [
    "go",
    "é",
    "上海",
    "f(x)",
    ":-)",
    "[sic]",
    "]",
    "[IN:x",
    "\\]",
    "#",
    '"',
    "O",
    "🎉",
    "-",
    "'s",
]


@st.composite
def marked_examples(draw):
    text = "so"
    slots = []
    for word, gap, is_slot in draw(
        st.lists(
            st.tuples(st.sampled_from(_WORDS), st.sampled_from(["", " ", "  "]), st.booleans())
        )
    ):
        text += gap + word
        slots += [Concept("SL:x", word, len(text) - len(word), len(text))] * is_slot
    return Example(text, Meaning([Concept("IN:do", children=tuple(slots))]))


@pytest.mark.parametrize("to", ["jsonl", "top", "bio", "rasa"])
@given(example=marked_examples())
def test_spans_survive_conversion(tmp_path_factory, to, example):
    path = tmp_path_factory.getbasetemp() / "converted"
    try:
        path.write_text(hvparse.convert([example], to), "utf-8")
    except InputError:
        assert to == "rasa" and ("[" in example.text or "]" in example.text)
    else:
        assert hvparse.read(path) == [example]


def test_values_that_stand_once_in_the_text_need_no_spans():
    written = hvparse.convert([("To New York!", 'go(city="new york")')], "top")
    assert written == "To New York!\tTo New York !\t[IN:go To [SL:city New York ] ! ]\n"


@pytest.mark.parametrize(
    ("to", "text", "meaning", "cause"),
    [
        ("bio", "to Oslo", 'go(to(city="Oslo"))', "flat slots"),
        ("top", "to Oslo", "go(city)", "hvparse align"),
        ("top", "Oslo or Oslo", 'go(city="Oslo")', "hvparse align"),
        ("rasa", "Oslo", 'go(a(b(city="Oslo")))', "deeper than a role"),
        ("rasa", "Oslo", 'city="Oslo"', "one intent"),
    ],
)
def test_what_does_not_fit_is_refused_or_knowingly_left_out(to, text, meaning, cause, caplog):
    examples = [("hello", "greet"), (text, meaning)]
    with pytest.raises(InputError, match=f"example 2: .*{cause}.*1 of 2 examples"):
        hvparse.convert(examples, to)
    assert hvparse.convert(examples, to, lossy=True) == hvparse.convert(examples[:1], to)
    assert "1 of 2 examples" in caplog.text


def test_a_value_that_is_not_its_words_is_not_lost_silently():
    example = Example("dim", Meaning([Concept("set", children=(Concept("level", 10, 0, 3),))]))
    with pytest.raises(InputError, match="differs from its words"):
        hvparse.convert([example], "bio")
    assert "dim\tB-level" in hvparse.convert([example], "bio", lossy=True)

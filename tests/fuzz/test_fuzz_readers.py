"""Whatever a file holds, a reader reads it or raises `InputError`. The samples are made up."""

import contextlib

import pytest
import yaml
from fuzzing import as_bytes, mutate_bytes, mutate_file, rounds
from xopen import xopen

import hvparse
from hvparse import InputError
from hvparse.formats.evalb_params import read_evalb_params
from hvparse.formats.head_rules import read_head_rules
from hvparse.formats.material import gather, read_catalog
from hvparse.formats.names import RESULT_FORMATS, WRITERS
from hvparse.formats.nbest import read_nbest
from hvparse.formats.penn import holds_trees, read_trees
from hvparse.formats.result_forms import in_form
from hvparse.formats.texts import read_texts

TREE = "(S1 (S (NP-SBJ (-NONE- *) (NN tea)) (VP (VBZ cools) (-LRB- -LRB-)) (. .)))"
OTHER = "(S1 (NP (NN tea) (NNS cools) (-LRB- -LRB-) (. .)))"
SPAN = {"label": "to", "value": "Oslo", "start": 3, "end": 7, "children": []}
CALL = {"function": {"name": "go", "arguments": '{"to": ["Oslo"], "by": {"seats": "2"}}'}}
PARAMETERS = {
    "properties": {
        "to": {"type": "array", "items": {"enum": ["Oslo", 2]}},
        "by": {"anyOf": [{"$ref": "#/$defs/a"}, {"type": "null"}]},
    },
    "required": ["to"],
    "$defs": {"a": {"allOf": [{"properties": {"seats": {"type": "integer", "const": 2}}}]}},
}
CHAT = {
    "tools": [{"type": "function", "function": {"name": "go", "parameters": PARAMETERS}}],
    "messages": [
        {"role": "user", "content": [{"type": "text", "text": "two to Oslo"}]},
        {"role": "assistant", "tool_calls": [CALL]},
        {"role": "user", "content": "stop"},
        {"role": "assistant", "content": [{"type": "tool_use", "name": "stop", "input": {}}]},
    ],
}
SNIPS = {
    "intents": {
        "go": {"utterances": [{"data": [{"text": "to "}, {"text": "Oslo", "entity": "city"}]}]}
    },
    "entities": {"city": {"data": [{"value": "Oslo", "synonyms": ["Kristiania"]}]}},
}
RASA = """version: "3.1"
nlu:
- intent: go
  examples: &some |
    - to [Oslo](city) or [Bern](city:Berne)
    - [two]{"entity": "n", "role": "seats", "group": "1", "value": 2} please
    - [Riga][{"entity": "city"}, {"entity": "stop"}]
- intent: stay
  examples:
  - text: "stay \\u00e9"
- synonym: Oslo
  examples: "- Kristiania"
- lookup: city
  examples: *some
- regex: code
  examples: |
    - [A-Z]{2}-(\\d+|x)
"""
MARKED = {"text": "to Oslo", "intent": "go", "entities": [{"entity": "to", "start": 3, "end": 7}]}
LOOKUP = {"name": "to", "elements": ["Bern"]}
SPOKEN = {"now": "2031-05-06", "context": [CALL], "prompt": "Eh?", "hypotheses": [{"text": "a"}]}
GEMINI = {
    "request": {"contents": [{"parts": [{"text": "go"}]}], "tools": [{"functionDeclarations": []}]},
    "response": {"candidates": [{"content": {"parts": [{"functionCall": {"name": "go"}}]}}]},
    "timestamp": 1935819060,
}
RESPONSES = {
    "instructions": "Today is 2031-05-06.",
    "input": [
        {"role": "user", "content": "go"},
        {"role": "assistant", "content": "To Oslo?"},
        {"role": "user", "content": "yes"},
        {"role": "assistant", "content": '<tool_call>[go(to="Oslo")]</tool_call>'},
    ],
    "output": [{"type": "function_call", "name": "stop", "arguments": "{}"}],
}
SNIPS_YAML = """type: intent
name: go
slots: [{name: to, entity: city}]
utterances: ["to [to]", "[n:snips/number](two)"]
---
type: entity
name: city
values: [[Oslo, Kristiania], Bern]
"""
TEMPLATES = """language: en
intents:
  go:
    data:
    - sentences: ["<go> [to] ({to};{1..3:n}) {any}", "{room} {half}"]
      slots: {fast: true}
      requires_context: {kind: [town]}
expansion_rules: {go: (go|fly)}
lists:
  to: {values: [Bern, {in: "Os[lo]", out: 1, context: {kind: town}}]}
  half: {range: {from: 1, to: 2, fractions: halves, multiplier: 2}}
  any: {wildcard: true}
skip_words: [please]
"""
EXAMPLES = {
    "a.jsonl": [
        {"text": "to Oslo", "meaning": 'go(to="Oslo", n=1.5, "a b"(c=null))', "partition": "dev"},
        {"text": "to Oslo", "meaning": 'to="Oslo"', "concepts": [SPAN]},
        {"text": "to Oslo", "meaning": {"name": "go", "arguments": {"to": [["Oslo"], {}]}}},
    ],
    "chat.jsonl": [CHAT],
    "massive.jsonl": [{"annot_utt": "at [time : six] ok", "utt": "at sixok", "intent": "wake"}],
    "snips.json": [SNIPS],
    "list.json": [[{"text": "hi", "meaning": "[IN:greet hi ]"}, {"text": "", "meaning": ""}]],
    "nlu.yml": RASA,
    "nlu.md": "## intent:go\n- to [Oslo](city) <!-- a -->\n## lookup:city\n a.txt\n",
    "rasa.json": [{"rasa_nlu_data": {"common_examples": [MARKED], "lookup_tables": [LOOKUP]}}],
    "intents.jsonl": [MARKED, {"query": "a", "label": "b", "slots": {"n": 1}} | SPOKEN],
    "logs.jsonl": [GEMINI, RESPONSES],
    "snips.yaml": SNIPS_YAML,
    "templates.yaml": TEMPLATES,
    "templates.json": [yaml.safe_load(TEMPLATES)],
    "slots.csv": "intent,text,n,now\ngo,2 seats,2,2031-05-06\n,seats,,\nstop,no,,\n,nah,,\n",
    "mtop.txt": "1\tIN:GO\t3:7:SL:TO\tto Oslo\tgo\ten_XX\t[IN:GO [SL:TO Oslo ] ]\n",
    "a.csv": 'Title\ntext,meaning,note\n"to ""Oslo""\nnow","go(to=""Oslo"")",\nhi,greet,x\n',
    "a.tsv": 'utterance\tsemantic_parse\n"Hi" you\t[IN:GREET "Hi" [SL:WHO you ] ]\n',
    "a.top": 'to Oslo\tto Oslo\t"[IN:GO to [SL:TO [IN:X Oslo ] ] ]"\n[IN:HI \\] hi ]\n',
    "a.conll": "# text = to New York\n# intent = go\nto\tO\nNew\tB-to\nYork\tI-to\n\n1 hi S-a\n",
    "seq.in": "to New York\nhi\n",
    "unnamed": "text;intent\nhi;greet\n",
}


def read_examples(path):
    list(read_texts(path, on_fault=lambda fault: None))
    examples, _, _, schema = gather(hvparse.read(path))
    for example in examples:
        for form in RESULT_FORMATS:
            in_form(example, form, schema, False).encode()
    for form in WRITERS:
        with contextlib.suppress(InputError):
            hvparse.convert(examples, form, lossy=True).encode()


def read_lists(path):
    for nbest in read_nbest(path, on_fault=lambda fault: None):
        assert len({tuple(tree.words) for tree in nbest.trees}) <= 1


def read_penn(path):
    holds_trees(path)
    read_trees(path)
    hvparse.score(path, path)


SAMPLES = {name: (content, read_examples) for name, content in EXAMPLES.items()} | {
    "bllip": (f"2\ta\n-1\n{TREE}\n-0.5 -2\n{OTHER}\n\n0\tb\n\n", read_lists),
    "berkeley": (f"-1\t{TREE}\n-2 : {OTHER}\n\n(())\n\n{TREE}\n", read_lists),
    "lists": ([{"candidates": [{"tree": TREE, "score": -1}, {"tree": OTHER}]}], read_lists),
    "penn": (f"*x* banner\n( (S\n  (NN tea) ))\n\n{TREE} {OTHER}\n", read_penn),
    "catalog": ([{"a": {"b": ["c", 1], "$regex": ["(x|[^y-]){2}\\d"]}, "d": ["e"]}], read_catalog),
    "heads": ("# comment\nVP S left VBD VB\nNP rightmost NN\n", read_head_rules),
    "evalb": ("CUTOFF_LEN 40\nDELETE_LABEL TOP\nEQ_LABEL ADVP PRT\n", read_evalb_params),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_mutated_file_is_read_or_refused(name, tmp_path):
    content, read = SAMPLES[name]
    path = tmp_path / name
    (tmp_path / "seq.out").write_text("O B-to I-to\nO\n")
    path.write_bytes(as_bytes(content))
    read(path)
    for seed, chance in rounds(25):
        print("round", seed)
        path.write_bytes(mutate_file(content, chance))
        with contextlib.suppress(InputError):
            read(path)


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst"])
def test_damaged_compression_is_named(suffix, tmp_path):
    path = tmp_path / f"a.jsonl.{suffix}"
    with xopen(path, "wb", threads=0) as file:
        file.write(as_bytes(EXAMPLES["a.jsonl"]))
    sound = path.read_bytes()
    assert len(hvparse.read(path)) == 3
    for seed, chance in rounds(25):
        print("round", seed)
        path.write_bytes(mutate_bytes(sound, chance))
        with contextlib.suppress(InputError):
            hvparse.read(path)

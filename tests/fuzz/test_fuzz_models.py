"""A model that is changed under a right checksum is refused, or works. CI checks bounds here.

`FUZZ_MODEL=my.hvp` fuzzes that model in place of the saved ones.
"""

import contextlib
import json
import os
from pathlib import Path

import numpy as np
import pytest
from fuzzing import model_with_every_part, mutate_json, rounds

import hvparse
from hvparse import InputError, Utterance
from hvparse.formats.model_file import read_model, write_model
from hvparse.formats.names import RESULT_FORMATS
from hvparse.formats.result_forms import in_form
from hvparse.rerank import NBestList, Reranker, parse_tree

TESTS = Path(__file__).parents[1]
SAVED = sorted(TESTS.glob("*/format-*.hvp"))
MODELS = [Path(os.environ["FUZZ_MODEL"])] if "FUZZ_MODEL" in os.environ else SAVED
KINDS = ("parser", "reranker", "treebank parser")
TEXTS = [
    "turn on the lobby lamp",
    "switch off the (kitchn) lamp, please",
    "a train from oslo to bern at dusk",
    "dim to minus twenty-one point five",
    "dim to two hundred and 7",
    "dim",
    "send Ann Lee at least -5 miles at 7 am EST, um, and then a tabel for 2",
    "two to Oslo or Riga AB-12",
    "zxq 中",
    "don't send $12.50 on 03/04 at 7, or on 31 February",
    Utterance("no, 12 minutes", context='timer(name="rice", seconds=60)', prompt="Is that all?"),
    Utterance("time or 5 minutes", hypotheses=["time or 5 minutes", "timer 5 minutes"]),
    "",
]
TREES = [
    "(S1 (S (NP (PRP She)) (VP (VBD lifted) (NP (DT the) (NN kite))) (. .)))",
    "(S1 (S (NP (PRP She)) (VP (VBD lifted) (DT the) (NP (NN kite))) (. .)))",
]
FOREIGN_TYPES = ["BF16", "F8_E4M3", "F4", "C64", "BOOL", "U64"]
TYPES = [np.bool_, np.uint8, np.int8, np.uint32, np.int32, np.int64, np.float16, np.float64]


def mutate_array(array, chance):
    array = array.copy()
    roll = chance.random()
    if array.tobytes().startswith(b'{"'):  # An encoder's tokenizer.
        content = mutate_json(json.loads(array.tobytes()), chance)
        return np.frombuffer(json.dumps(content).encode(), np.uint8)
    if roll < 0.1:
        return array.astype(chance.choice(TYPES))
    if roll < 0.15:
        return chance.choice([array.ravel(), array[None], array.T, array[::-1]])
    if roll < 0.3 or not array.size:
        axis = chance.randrange(array.ndim)
        size = chance.choice([0, 1, 16, max(array.shape[axis] - 1, 0), array.shape[axis] + 1])
        return np.resize(array, (*array.shape[:axis], size, *array.shape[axis + 1 :]))
    limits = np.finfo(array.dtype) if array.dtype.kind == "f" else np.iinfo(array.dtype)
    flat = array.reshape(-1)
    near = [flat.max(), flat.min(), chance.choice(flat), flat.max() + 1, flat.min() - 1]
    value = np.array(chance.choice([0, 1, -1, 60_000, np.nan, limits.min, limits.max, *near]))
    places = [0, -1, chance.randrange(len(flat)), slice(None), slice(None, None, 3)]
    flat[chance.choice(places)] = value.astype(array.dtype)
    return array


def mutated(stored, chance):
    fields = stored.fields
    arrays = dict(stored.arrays)
    name = chance.choice(sorted(arrays))
    roll = chance.random()
    with np.errstate(all="ignore"):
        if roll < 0.5:
            fields = mutate_json(fields, chance)
        elif roll < 0.9:
            arrays[name] = mutate_array(arrays[name], chance)
        else:  # Arrays that share a length change together, which gets past checks of shapes.
            old = chance.choice(arrays[name].shape)
            new = chance.choice([0, 1, old // 2, old + 1, 2 * old])
            for name, array in stored.arrays.items():
                if old in array.shape:
                    arrays[name] = np.resize(array, [new if n == old else n for n in array.shape])
    return type(stored)(stored.kind, fields, arrays)


def use(model):
    if isinstance(model, Reranker):
        nbest = NBestList.of(map(parse_tree, TREES), scores=[-20.0, -21.0])
        assert model.rerank(nbest).probabilities.sum() == pytest.approx(1)
        model.hidden_values(nbest, 0)
    elif isinstance(model, hvparse.Parser):
        results = model.parse_many(TEXTS, nbest=3, jobs=1)
        for result in results:
            assert 0 <= result.confidence <= 1 + 1e-6
            for form in RESULT_FORMATS:
                assert "NaN" not in in_form(result, form, model.schema, True)
        model.align([(result.text, str(result.meaning)) for result in results])
    else:
        for text in ("“Noor vlorped a Green kite with the dent”.", "kite"):
            parse = model.parse(text, raw=True, nbest=2)
            assert len(parse.tree.words) <= len(text) and 0 <= parse.confidence <= 1
            parse_tree(str(parse.tree))


def test_a_mutated_table_of_contents_is_refused(tmp_path):
    """This is safetensors' own part of the header, which says where each array lies."""
    content = (TESTS / "semantic" / "format-1.hvp").read_bytes()
    end = 8 + int.from_bytes(content[:8], "little")
    sound = json.loads(content[8:end])
    names = sorted(sound.keys() - {"__metadata__"})

    def load(table):
        header = json.dumps(table).encode()
        (tmp_path / "m").write_bytes(len(header).to_bytes(8, "little") + header + content[end:])
        hvparse.load(tmp_path / "m")

    load(sound)
    for seed, chance in rounds(30):
        print("round", seed)
        name = chance.choice(names)
        entry = mutate_json(sound[name], chance)
        if chance.random() < 0.3:
            entry = sound[name] | {"dtype": chance.choice(FOREIGN_TYPES)}
        if json.dumps(entry) != json.dumps(sound[name]):
            with pytest.raises(InputError):
                load(sound | {name: entry})


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("source", MODELS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_mutated_model_is_refused_or_works(source, tmp_path, run):
    fuzz(source, tmp_path, run)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_model_with_every_part_is_refused_or_works(tmp_path, run):
    model_with_every_part().save(tmp_path / "sound.hvp")
    fuzz(tmp_path / "sound.hvp", tmp_path, run, usual_rounds=40)


def fuzz(source, tmp_path, run, usual_rounds=15):
    stored = read_model(source, dict.fromkeys(KINDS, lambda s: s))
    path = tmp_path / "model.hvp"
    if "encoder" in source.stem:
        pytest.importorskip("onnxruntime")
    use(hvparse.load(source))
    for seed, chance in rounds(usual_rounds):
        print("round", seed)
        write_model(path, mutated(stored, chance))
        with contextlib.suppress(InputError):
            use(hvparse.load(path))
            assert run("inspect", path, "--words", 1).exit_code == 0

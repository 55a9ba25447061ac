"""The pieces of words, against the offsets that tokenizers gave before version 1.0."""

import random

import numpy as np
import pytest

tokenizers = pytest.importorskip("tokenizers")
pytestmark = pytest.mark.skipif(
    not hasattr(tokenizers.Tokenizer, "encode"), reason="this version gives no offsets"
)
WORDS = ["a", "ab", "cabbac", "bé", "3", "33", "$", "猫", "ж"]


def trained(kind):
    """Small enough that most words are several pieces. Only byte-level BPE can spell ж."""
    from tokenizers import models, normalizers, pre_tokenizers, processors, trainers

    options = {"special_tokens": ["<", ">", "?"], "show_progress": False}
    if kind == "wordpiece":
        tokenizer = tokenizers.Tokenizer(models.WordPiece(unk_token="?"))
        tokenizer.normalizer = normalizers.BertNormalizer()
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        trainer = trainers.WordPieceTrainer(vocab_size=20, **options)
    elif kind == "bytes":
        tokenizer = tokenizers.Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        trainer = trainers.BpeTrainer(vocab_size=266, initial_alphabet=alphabet, **options)
    else:
        tokenizer = tokenizers.Tokenizer(models.BPE(unk_token="?"))
        steps = [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence(steps) if kind == "split" else steps[1]
        trainer = trainers.BpeTrainer(vocab_size=18, **options)
    tokenizer.train_from_iterator([" ".join(WORDS[:-1]), "3ab 3ab 3ab"], trainer)
    tokenizer.post_processor = processors.TemplateProcessing(
        single="< $A >", special_tokens=[("<", 0), (">", 1)]
    )
    tokenizer.enable_truncation(8)
    return tokenizer


@pytest.mark.parametrize("kind", ["wordpiece", "bytes", "metaspace", "split"])
def test_pieces_and_windows_are_those_of_the_whole_text(kind):
    from hvparse.ml.encoder.pieces import PieceCutter, Words

    tokenizer = trained(kind)
    cutter = PieceCutter(tokenizer.to_str())
    draw = random.Random(0)
    for _ in range(200):
        words = draw.choices(WORDS, k=draw.randint(1, 9))
        # An unknown piece hides its length, so the words that share one cannot be told apart.
        spaced = [draw.random() < 0.6 or "ж" in words[at - 1 :][:2] for at in range(len(words))]
        text = ""
        spans = []
        for word, space in zip(words, spaced, strict=True):
            text += " " * (space and bool(text)) + word
            spans.append((len(text) - len(word), len(text)))
        first = tokenizer.encode(text)
        windows = [first, *first.overflowing]
        offsets = [span for window in windows for span in window.offsets]
        shared = np.array([[a < end and b > start for a, b in offsets] for start, end in spans])

        found = cutter.cut(Words(words, spaced))
        assert found.windows == [window.ids for window in windows], text
        assert found.pooling == pytest.approx(shared / shared.sum(axis=1, keepdims=True)), text

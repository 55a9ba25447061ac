"""Epochs skip the examples that are well learnt."""

import numpy as np
import pytest

from hvparse.semantic.crf.selection import ExampleSelector


def selector_after(errors):
    """Each example has two words, and has often had this error at its second."""
    examples = np.arange(len(errors))
    selector = ExampleSelector(2 * np.arange(len(errors) + 1), hard_error=0.8)
    gradients = np.zeros((2 * len(errors), 4, 4), np.float32)
    gradients[1::2, 3, 1] = -errors
    for _ in range(20):
        selector.record(examples, gradients)
    return selector.select(examples, np.random.default_rng(0))


def test_an_example_is_taken_in_proportion_to_its_error():
    chosen = selector_after(np.tile([0, 0.4, 0.9], 2000))
    assert np.bincount(chosen % 3) / 2000 == pytest.approx([0.2, 0.5, 1], abs=0.03)


def test_a_tiny_corpus_keeps_every_example():
    assert len(selector_after(np.zeros(100))) == 100

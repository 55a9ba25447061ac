"""These need the `encoder` extra, and skip without it. They fetch one small model."""

import numpy as np
import pytest

from hvparse.ml.encoder import open_pretrained


def test_a_long_text_does_not_pad_its_whole_batch_and_the_outputs_are_the_same():
    torch = pytest.importorskip("torch")
    from hvparse.ml.encoder.finetuning import FineTuner
    from hvparse.ml.encoder.layer_states import LayerStates
    from hvparse.ml.encoder.pieces import Words

    pretrained = open_pretrained("sentence-transformers/all-MiniLM-L6-v2", 1)
    module = LayerStates(pretrained.model)
    for part in module.modules():
        if isinstance(part, torch.nn.Dropout):
            part.p = 0
    sizes = []
    module.register_forward_pre_hook(lambda _, inputs: sizes.append(inputs[0].numel()))
    tuner = FineTuner(pretrained, module)

    def outputs_of(batch):
        seen = []
        tuner.backward(batch, lambda outputs: seen.append(outputs) or np.zeros_like(outputs))
        return seen[0]

    texts = [["we", "ate", "rice", str(number)] for number in range(15)] + [["more", "rice"] * 150]
    batch = [pretrained.cutter.cut(Words.spaced_out(words)) for words in texts]
    together = outputs_of(batch)
    assert sum(sizes) < 16 * 300 / 3
    alone = np.concatenate([outputs_of([pieces]) for pieces in batch])
    np.testing.assert_allclose(together, alone, atol=1e-3)

"""Held-out parts of a corpus."""

import numpy as np


def split_into_folds(count: int, folds: int, seed: int) -> list[tuple[list[int], list[int]]]:
    """For each fold, the positions to train on and the positions held out, both ascending."""
    fold_of = np.random.default_rng(seed).permutation(count) % folds
    return [
        (np.flatnonzero(fold_of != fold).tolist(), np.flatnonzero(fold_of == fold).tolist())
        for fold in range(folds)
    ]

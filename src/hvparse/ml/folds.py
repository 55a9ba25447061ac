"""Folds for cross-validation and jackknifing."""

import numpy as np

from hvparse.runtime.kernel import Ints


def split_into_folds(count: int, folds: int, seed: int) -> list[tuple[list[int], list[int]]]:
    """For each fold, the positions to train on and the positions held out, both ascending."""
    fold_of = np.random.default_rng(seed).permutation(count) % folds
    return [
        (np.flatnonzero(fold_of != fold).tolist(), np.flatnonzero(fold_of == fold).tolist())
        for fold in range(folds)
    ]


def folds_of_runs(count: int, folds: int, run_count: int, seed: int) -> list[tuple[Ints, Ints]]:
    """For each fold of two or more sentences, the positions to train on and to hold out.

    Neighbouring sentences share their words, so they are held out together, as new text would be.
    """
    runs = np.array_split(np.arange(count), min(run_count, count))
    return [
        (np.concatenate([runs[run] for run in kept]), np.concatenate([runs[run] for run in held]))
        for kept, held in split_into_folds(len(runs), min(folds, count), seed)
    ]

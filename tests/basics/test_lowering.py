"""Our own lowering gives what NumPy does, and keeps every array alive just as long as it must."""

import itertools
import sys
from typing import NamedTuple

import numba
import numpy as np
import pytest

from hvparse.runtime.kernel import Pinned, kernel

_BOUNDS = (-9, -3, -1, 0, 2, 4, 9)


@kernel
def _views(array, row, start, stop):
    return array[row], array[start:stop], array[row, start:stop], array[row, -1], len(array[start:])


@pytest.mark.parametrize("step", [1, -2])
def test_indexing_is_numpys(step):
    array = np.arange(32, dtype=np.int16).reshape(4, 8)[:, ::step]
    for arguments in itertools.product((-4, -1, 0, 3), _BOUNDS, _BOUNDS):
        expected = _views.py_func(array, *arguments)
        for ours, numpys in zip(_views(array, *arguments), expected, strict=True):
            np.testing.assert_array_equal(ours, numpys)


@kernel
def _visits(start, stop, step):
    counts = np.zeros((2, 20), np.int32)
    for number in range(start, stop):
        counts[0, number] += 1
    for number in range(start, stop, step):
        counts[1, number] += 1
    return counts


def test_loops_are_pythons():
    for arguments in itertools.product(_BOUNDS, _BOUNDS, (-2, 1, 3)):
        assert _visits(*arguments).tolist() == _visits.py_func(*arguments).tolist()
    with pytest.raises(ValueError, match="must not be zero"):
        _visits(0, 1, 0)


def test_bounds_are_checked_on_request_and_shapes_always(monkeypatch):
    @kernel
    def element(rows, row, column):
        return np.zeros((rows, 2))[row][column]

    monkeypatch.setattr(numba.config, "BOUNDSCHECK", 1)
    assert element(3, -3, 1) == 0
    for row, column in (3, 0), (-4, 0), (0, 2):
        with pytest.raises(IndexError):
            element(3, row, column)
    for rows in -1, 2**62:
        with pytest.raises(ValueError, match="shape"):
            element(rows, 0, 0)


class _Inner(NamedTuple):
    flag: bool
    scale: np.float32
    numbers: np.ndarray


class _Outer(NamedTuple):
    small: np.int8
    inner: _Inner
    rows: np.ndarray


@kernel
def _tail(inner):
    return inner.numbers[1:]


@kernel
def _last_of_many(outer, turns):
    """`kept` is at first a view of an argument, and then of arrays that only it keeps alive."""
    kept = _tail(outer.inner)
    for turn in range(turns):
        made = _Inner(True, outer.inner.scale, np.zeros(3))
        made.numbers[1] = kept[0] * outer.inner.scale + outer.rows[turn][0] + outer.small
        kept = _tail(made)[:] if outer.inner.flag else outer.rows[turn]
    return kept


def test_a_view_keeps_its_array_alive_and_nothing_leaks():
    numbers = np.array([0.0, 8.0])
    outer = _Outer(np.int8(-1), _Inner(True, np.float32(0.5), numbers), np.ones((3, 2)))
    references = sys.getrefcount(numbers)
    view = _last_of_many(outer, 0)
    assert view.tolist() == [8] and sys.getrefcount(numbers) == references + 1
    del view
    made = _last_of_many(outer, 3)
    assert made.tolist() == Pinned(_last_of_many, outer)(3).tolist() == [1, 0]
    assert made.base.refcount == 1 and sys.getrefcount(numbers) == references

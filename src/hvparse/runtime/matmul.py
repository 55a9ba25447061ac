"""Matrix multiplication (matmul) for kernels, in float32 and quantised to 16 bits.

BLAS would be as fast on large batches. But its last digits depend on what else is in the batch,
it starts threads of its own, and a kernel can only reach it through SciPy.
"""

import numpy as np

from hvparse.runtime.kernel import Floats, Ints, kernel, subroutine, unsigned
from hvparse.runtime.simd import WIDE, load_wide, store

# Fixed-point scales. Inputs are clipped to 128 and weights to 8, and sums have room up to 2048.
_INPUT_SCALE = np.float32(2**8)
_WEIGHT_SCALE = np.float32(2**12)
_LARGEST = np.float32(2**15 - 1)


@kernel
def add_product(
    out: Floats | Ints,
    left: Floats | Ints,
    row_stride: int,
    inner_stride: int,
    right: Floats | Ints,
) -> None:
    """out [row, column] += left @ right [inner, column]. Columns come in multiples of `WIDE`.

    `left` is read with these strides, so it may be transposed. Four rows of `out` are summed at
    once in registers, so that each load from `right` serves all four.
    """
    rows = len(out)
    inners, columns = right.shape
    left = left.reshape(-1)
    for a in range(0, rows, 4):
        # Past the last row, the last is worked out again.
        b = min(a + 1, rows - 1)
        c = min(a + 2, rows - 1)
        d = min(a + 3, rows - 1)
        for column in range(0, columns, WIDE):
            first = load_wide(out, a * columns + column)
            second = load_wide(out, b * columns + column)
            third = load_wide(out, c * columns + column)
            fourth = load_wide(out, d * columns + column)
            for inner in range(inners):
                weights = load_wide(right, inner * columns + column)
                at = inner * inner_stride
                first += left[unsigned(a * row_stride + at)] * weights
                second += left[unsigned(b * row_stride + at)] * weights
                third += left[unsigned(c * row_stride + at)] * weights
                fourth += left[unsigned(d * row_stride + at)] * weights
            store(out, a * columns + column, first)
            store(out, b * columns + column, second)
            store(out, c * columns + column, third)
            store(out, d * columns + column, fourth)


@kernel
def add_rounded_product(out: Floats, left: Floats, paired: Ints) -> None:
    """out += left @ weights, in 16 bits, which is nearly twice as fast. See `pair_up`."""
    inputs = left.reshape(-1)
    rounded = np.empty(len(inputs), np.int16)
    for at in range(len(inputs)):
        rounded[at] = _rounded(inputs[at] * _INPUT_SCALE)
    sums = np.zeros(out.shape, np.int32)
    add_product(sums, rounded.view(np.int32), len(paired), 1, paired)
    unit = np.float32(1) / (_INPUT_SCALE * _WEIGHT_SCALE)
    for row in range(len(out)):
        for column in range(out.shape[1]):
            out[row, column] += np.float32(sums[row, column]) * unit


@subroutine
def pair_up(weights: Floats, paired: Ints) -> None:
    """Quantise `weights` [inner, column] into `paired` [inner / 2, column], two to a number."""
    for pair in range(len(paired)):
        for column in range(paired.shape[1]):
            low = _rounded(weights[2 * pair, column] * _WEIGHT_SCALE)
            high = _rounded(weights[2 * pair + 1, column] * _WEIGHT_SCALE)
            paired[pair, column] = high << 16 | low & 0xFFFF


@subroutine
def _rounded(number: np.float32) -> np.int32:
    return np.int32(np.rint(np.minimum(np.maximum(number, -_LARGEST), _LARGEST)))

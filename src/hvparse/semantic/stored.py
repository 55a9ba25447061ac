"""The parts of a model file. Kernels check no bounds, so every array is checked on its way in."""

from typing import Any

from numpy.typing import DTypeLike, NDArray

Fields = dict[str, Any]
Arrays = dict[str, NDArray[Any]]


def require(
    array: NDArray[Any], dtype: DTypeLike, shape: tuple[int, ...], most: float | None = None
) -> NDArray[Any]:
    """The array, if it has this type and shape; and is from 0 to `most`, if that is given."""
    fits = most is None or ((array >= 0) & (array <= most)).all()
    if array.dtype != dtype or array.shape != shape or not fits:
        raise ValueError("an array has the wrong type, shape or range")
    return array

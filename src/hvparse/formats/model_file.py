"""The model file: safetensors arrays and one sorted JSON header. Loading it runs no code."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import DTypeLike, NDArray

from hvparse.errors import InputError, PathLike, place
from hvparse.formats.files import naming_faults
from hvparse.formats.replacing import write_atomically

FORMAT_VERSION = 3
# One key only: safetensors writes several in random order.
_HEADER_KEY = "hvparse"
_LARGEST = 1e6

Model = TypeVar("Model")
Fields = dict[str, Any]
Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class StoredModel:
    """What a model keeps on disk. `kind` says which class opens it."""

    kind: str
    fields: Fields
    arrays: Arrays


def require(
    array: NDArray[Any], dtype: DTypeLike, shape: tuple[int, ...], most: float | None = None
) -> NDArray[Any]:
    """The array, if it has this type and shape; and is from 0 to `most`, if that is given."""
    fits = most is None or ((array >= 0) & (array <= most)).all()
    if array.dtype != dtype or array.shape != shape or not fits:
        raise ValueError("an array has the wrong type, shape or range")
    return array


def arrays_under(name: str, arrays: Arrays) -> Arrays:
    """The arrays of one part of a stored model, by their names within it."""
    prefix = f"{name}."
    return {key.removeprefix(prefix): arrays[key] for key in arrays if key.startswith(prefix)}


def write_model(path: PathLike, model: StoredModel) -> None:
    arrays = {name: np.ascontiguousarray(array) for name, array in model.arrays.items()}
    header = {"format": FORMAT_VERSION, "kind": model.kind, "fields": model.fields}
    header["checksum"] = _checksum(header, arrays)
    write_atomically(path, safetensors.numpy.save(arrays, {_HEADER_KEY: _sorted_json(header)}))


def read_model(path: PathLike, openers: Mapping[str, Callable[[StoredModel], Model]]) -> Model:
    """Open a model with the opener for its kind.

    Every number is finite. Kernels check no bounds, so an opener validates the rest, and raises
    `ValueError` on a fault.
    """
    with naming_faults(path), Path(path).open("rb"):
        pass  # safetensors' own messages do not say why a file will not open.
    try:
        with safetensors.safe_open(path, framework="numpy") as file:
            header = json.loads(file.metadata()[_HEADER_KEY])
            if header["format"] > FORMAT_VERSION:
                raise InputError(
                    f"a newer hvparse saved this model (format {header['format']}; "
                    f"this one reads up to {FORMAT_VERSION}); upgrade hvparse"
                )
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if header.pop("checksum") != _checksum(header, arrays):
            raise ValueError("wrong checksum")
        if not all(map(_is_moderate, arrays.values())):
            raise ValueError("a weight is too large, or not a number")
        if header["kind"] not in openers:
            raise InputError(f"this model is a {header['kind']}; give a {' or a '.join(openers)}")
        return openers[header["kind"]](StoredModel(header["kind"], header["fields"], arrays))
    except InputError as error:
        raise InputError(f"{place(path)}: {error}") from error.__cause__
    except (
        safetensors.SafetensorError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        ArithmeticError,
        RecursionError,
    ) as error:
        raise InputError(
            f"{place(path)}: damaged, or not an hvparse model; copy it again or retrain"
        ) from error


def looks_like_model(path: PathLike) -> bool:
    """Whether a file starts as a model does, even if it is damaged further on."""
    start = f'{{"__metadata__":{{"{_HEADER_KEY}"'.encode()
    with naming_faults(path), Path(path).open("rb") as file:
        return file.read(8 + len(start)).endswith(start)  # Eight bytes of length come first.


def _is_moderate(array: NDArray[Any]) -> bool:
    """Whether sums of these numbers stay finite."""
    if array.dtype == np.float16:  # NumPy is slow with these, and only the exponent matters.
        return bool((array.view(np.uint16) & 0x7C00 != 0x7C00).all())
    if array.dtype.kind == "f":
        return bool((abs(array) <= _LARGEST).all())
    return array.dtype.kind in "biu"


def _sorted_json(header: Mapping[str, Any]) -> str:
    return json.dumps(header, sort_keys=True, separators=(",", ":"), allow_nan=False)


def _checksum(header: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> str:
    digest = hashlib.sha256(_sorted_json(header).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode())
        digest.update(array.data)
    return digest.hexdigest()

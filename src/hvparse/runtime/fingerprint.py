"""A digest of all the code and constants that go into a kernel, in whichever files they are."""

import hashlib
import inspect
import pickle
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numba
import numpy as np


def fingerprint(kernel: Any, circumstances: object) -> str:
    """Docstrings and the names of local variables play no part, so editing them costs nothing."""
    versions = sys.implementation.cache_tag, numba.__version__, np.__version__
    digest = hashlib.sha256(repr((versions, numba.config.BOUNDSCHECK, circumstances)).encode())
    kernels = [kernel]
    for each in kernels:  # The list grows as callees are found.
        function = each.py_func
        codes = list(_nested(function.__code__))
        for code in codes:
            digest.update(_essence(code, function.__doc__))
        digest.update(repr((function.__module__, function.__qualname__)).encode())
        digest.update(repr((function.__defaults__, each.targetoptions)).encode())
        package = function.__module__.partition(".")[0]
        names = [name for code in codes for name in code.co_names]
        for value in (*_enclosed(function), *_named(function.__globals__, names, package)):
            if hasattr(value, "py_func"):
                if value not in kernels:
                    kernels.append(value)
                digest.update(b"kernel %d" % kernels.index(value))
            elif callable(value) and _is_within(package, getattr(value, "__module__", "")):
                digest.update(_definition(value))
            else:
                digest.update(pickle.dumps(value))
    return digest.hexdigest()[:24]


def _essence(code: CodeType, docstring: str | None) -> bytes:
    constants = [
        constant
        for constant in code.co_consts
        if not isinstance(constant, CodeType) and (constant is None or constant is not docstring)
    ]
    parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    return repr((code.co_code, code.co_names, parameters, constants)).encode()


def _definition(value: Any) -> bytes:
    if fields := getattr(value, "_fields", None):  # A named tuple.
        return repr((value.__module__, value.__qualname__, fields, value._field_defaults)).encode()
    # An intrinsic is made by the rest of its file too, and by what it encloses.
    function = inspect.unwrap(value)
    source = Path(inspect.getfile(function)).read_bytes()
    return source + b"".join(map(pickle.dumps, _enclosed(function)))


def _enclosed(function: Any) -> list[Any]:
    return [cell.cell_contents for cell in getattr(function, "__closure__", None) or ()]


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _named(namespace: dict[str, Any], names: list[str], package: str) -> Iterator[Any]:
    """The values of `names`, also as attributes of the package's own modules."""
    for value in (namespace[name] for name in names if name in namespace):
        if not isinstance(value, ModuleType):
            yield value
        elif _is_within(package, value.__name__):
            yield from _named(vars(value), names, package)


def _is_within(package: str, module: str) -> bool:
    return module.partition(".")[0] == package

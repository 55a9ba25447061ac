"""A digest of all the code and constants that go into a kernel, in whichever files they are."""

import hashlib
import inspect
import pickle
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any


def fingerprint(kernel: Any, circumstances: object) -> str:
    digest, kernels = hashlib.sha256(repr(circumstances).encode()), [kernel]
    for each in kernels:  # The list grows as callees are found.
        function, codes = each.py_func, list(_nested(each.py_func.__code__))
        for code in codes:
            constants = [own for own in code.co_consts if not isinstance(own, CodeType)]
            digest.update(repr((code.co_code, code.co_names, code.co_varnames, constants)).encode())
        digest.update(repr((function.__module__, function.__qualname__)).encode())
        digest.update(repr((function.__defaults__, each.targetoptions)).encode())
        package = function.__module__.partition(".")[0]
        names = [name for code in codes for name in code.co_names]
        for value in (*_enclosed(function), *_named(function.__globals__, names, package)):
            if hasattr(value, "py_func"):
                kernels += [] if value in kernels else [value]
                digest.update(b"kernel %d" % kernels.index(value))
            elif callable(value) and _is_within(package, getattr(value, "__module__", "")):
                # An intrinsic is made by the rest of its file too, and by what it encloses.
                made = inspect.unwrap(value)
                digest.update(Path(inspect.getfile(made)).read_bytes())
                digest.update(b"".join(map(pickle.dumps, _enclosed(made))))
            else:
                digest.update(pickle.dumps(value))
    return digest.hexdigest()[:24]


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

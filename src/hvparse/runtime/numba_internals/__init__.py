"""Numba, made quicker to compile and to load. Only this package uses its private API.

`dispatcher.py` is the way in. If this Numba's internals differ, importing it fails or its
`Dispatcher.compile` raises `NumbaInternalsError`, and `kernel.py` turns to `numba_public.py`.

To compile, `pipeline.py` runs Numba's passes, with the help of `shortcuts.py`; `lowering.py` emits
LLVM IR, with `variables.py`, `arrays.py` and `borrowed.py`; and `library.py` makes machine code.
"""

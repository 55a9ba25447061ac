"""Numba, made quicker to compile and to load. Only this package uses its private API.

`dispatcher.py` is the way in. If this Numba's internals differ, importing it fails or its
`Dispatcher.compile` raises `NumbaInternalsError`, and `kernel.py` turns to `numba_public.py`.
"""

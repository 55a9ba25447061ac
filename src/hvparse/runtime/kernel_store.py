"""Where compiled kernels are kept between runs."""

import contextlib
import logging
import mmap
import os
import stat
import tempfile
from pathlib import Path

_log = logging.getLogger("hvparse.compiling")
_announced = mmap.mmap(-1, 1)  # A flag that forked workers share.


def read(name: str) -> bytes | None:
    for folder in _folders():
        with contextlib.suppress(OSError), (folder / f"{name}.kernel").open("rb") as file:
            if _is_trusted(os.fstat(file.fileno())):
                return file.read()
    return None


def write(name: str, content: bytes) -> None:
    """A full disk only means that the next run compiles again."""
    if folder := _writable_folder():
        with contextlib.suppress(OSError), tempfile.TemporaryDirectory(dir=folder) as private:
            with (draft := Path(private, name)).open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.chmod(0o644)
            draft.replace(folder / f"{name}.kernel")


def announce_compiling() -> None:
    if _announced[0]:
        return
    _announced[0] = True
    if _writable_folder():
        _log.warning("Compiling for this machine, which can take a minute. Later runs need not.")
    else:
        _log.warning(
            "Compiling for this machine, which can take a minute. Every run must, as no folder for "
            "the result is writable; set NUMBA_CACHE_DIR to a folder of your own."
        )


def _folders() -> list[Path]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen, "hvparse")]
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    folders = Path(__file__).absolute().with_name("__pycache__"), Path(home, "hvparse")
    return [folder for folder in folders if folder.is_absolute()]  # A user may have no home.


def _writable_folder() -> Path | None:
    for folder in _folders():
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return folder
    return None


def _is_trusted(file: os.stat_result) -> bool:
    """A kernel is code, so only this user, root or the installer may have written it."""
    if os.name == "nt":
        return True
    owners = os.geteuid(), 0, Path(__file__).stat().st_uid
    return file.st_uid in owners and not file.st_mode & (stat.S_IWGRP | stat.S_IWOTH)

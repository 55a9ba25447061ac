"""Where compiled kernels are kept between runs."""

import contextlib
import logging
import mmap
import os
import stat
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

_DAY = 24 * 60 * 60
_DAYS_KEPT_UNUSED = 30
_PATIENCE = 300  # Seconds to wait for another process's compiler, which may have been suspended.
_OWN_FOLDER = Path(__file__).absolute().with_name("__pycache__")

_log = logging.getLogger("hvparse.compiling")
_announced = mmap.mmap(-1, 1)  # A flag that forked workers share.


def read(name: str) -> bytes | None:
    for folder in _folders():
        path = folder / f"{name}.kernel"
        with contextlib.suppress(OSError), path.open("rb") as file:
            status = os.fstat(file.fileno())
            if _is_trusted(status):
                if status.st_mtime < _cut_off(folder, days=1):
                    with contextlib.suppress(OSError):
                        os.utime(path)  # Its date is that of its last use.
                return file.read()
    return None


def has(name: str) -> bool:
    return any(os.access(folder / f"{name}.kernel", os.R_OK) for folder in _folders())


def write(name: str, content: bytes) -> None:
    """A full disk only means that the next run compiles again."""
    if folder := writable_folder():
        with contextlib.suppress(OSError), tempfile.TemporaryDirectory(dir=folder) as private:
            with (draft := Path(private, name)).open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.chmod(0o644)
            draft.replace(folder / f"{name}.kernel")


@contextlib.contextmanager
def compiling_alone(name: str) -> Iterator[None]:
    """Wait for any other process that is compiling this kernel, so that it is compiled only once.

    A kernel's lock is taken before its callees', so two processes never wait for each other.
    """
    with contextlib.ExitStack() as held:
        if sys.platform != "win32" and not has(name) and (folder := writable_folder()):
            import fcntl

            with contextlib.suppress(OSError):  # Some file systems have no locks.
                path = folder / f"{name}.lock"
                lock = os.open(path, os.O_RDONLY | os.O_CREAT | os.O_NOFOLLOW, 0o600)
                held.callback(os.close, lock)
                deadline = time.monotonic() + _PATIENCE
                while time.monotonic() < deadline:
                    try:
                        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    except BlockingIOError:
                        announce_compiling()
                        time.sleep(0.02)
                    else:
                        held.callback(_remove, path)
                        break
        yield


def _clear_old() -> None:
    """Remove kernels that have gone unused, as those of an earlier release do.

    Several installations may share a folder, so only age can tell which are no longer wanted.
    """
    if folder := writable_folder():
        cut_off = _cut_off(folder, _DAYS_KEPT_UNUSED)
        for path in (*folder.glob("*.kernel"), *folder.glob("*.lock")):
            with contextlib.suppress(OSError):
                if path.stat().st_mtime < cut_off:
                    path.unlink()


def announce_compiling() -> None:
    """Once a run, say why it is slow; and, as there is time, tidy up."""
    if _announced[0]:
        return
    _announced[0] = True
    _clear_old()
    if writable_folder():
        _log.warning("Compiling for this machine, which can take a minute. Later runs need not.")
    else:
        _log.warning(
            "Compiling for this machine, which can take a minute. Every run must, as no folder for "
            "the result is writable; set NUMBA_CACHE_DIR to a folder of your own."
        )


def _cut_off(folder: Path, days: int) -> float:
    """So many days ago or, in the package's own folder, when this release was installed."""
    now = time.time()
    installed = Path(__file__).stat().st_mtime
    is_exclusive = folder == _OWN_FOLDER and installed < now
    return max(now - days * _DAY, installed if is_exclusive else 0.0)


def _remove(path: Path) -> None:
    with contextlib.suppress(OSError):
        path.unlink()


def _folders() -> list[Path]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen, "hvparse")]
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    folders = _OWN_FOLDER, Path(home, "hvparse")
    return [folder for folder in folders if folder.is_absolute()]  # A user may have no home.


def writable_folder() -> Path | None:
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

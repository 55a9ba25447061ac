"""Replacing a file, whole or not at all."""

import os
import secrets
from pathlib import Path
from typing import IO

from hvparse.errors import PathLike
from hvparse.formats.files import naming_faults


def write_atomically(path: PathLike, content: bytes) -> None:
    """Replace `path`, so that a reader or a crash finds either the old file or the new one."""
    target = Path(path).resolve()
    draft = target.parent / f".{target.name}.{secrets.token_hex(4)}.tmp"
    with naming_faults(path, "write"):
        if target.is_char_device() or target.is_fifo():  # Renaming would destroy /dev/null.
            target.write_bytes(content)
            return
        try:
            if not _written_unnamed(draft, content, target):
                with draft.open("xb") as file:
                    _fill(file, content, target)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def _written_unnamed(draft: Path, content: bytes, target: Path) -> bool:
    """Linux can name a file after it is whole, so that even a killed process leaves no draft."""
    try:
        with os.fdopen(os.open(draft.parent, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb") as file:
            _fill(file, content, target)
            # Given any `src_dir_fd`, Python follows the link in /proc.
            os.link(f"/proc/self/fd/{file.fileno()}", draft, src_dir_fd=file.fileno())
    except (AttributeError, OSError):
        return False
    return True


def _fill(file: IO[bytes], content: bytes, target: Path) -> None:
    if target.exists() and hasattr(os, "fchmod"):
        os.fchmod(file.fileno(), target.stat().st_mode)
    file.write(content)
    file.flush()
    os.fsync(file.fileno())

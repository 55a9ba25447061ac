"""The `hvparse` command's process, also run as `python -m hvparse`."""

import contextlib
import gc
import os
import sys
import threading

from hvparse.app.cli import main
from hvparse.runtime.garbage import collect_seldom


def run() -> None:
    """Set what only the owner of a process may, and run the command."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads would spin.
    collect_seldom()
    if sys.platform != "linux":  # Workers cannot be forked, and this module is safe to spawn.
        import multiprocessing

        multiprocessing.set_start_method("spawn")
    try:
        main(prog_name="hvparse")
    except SystemExit as end:
        if end.code == 1 and threading.active_count() > 1:  # As on Ctrl-C. Python would join them.
            with contextlib.suppress(OSError):
                sys.stdout.flush()
            os._exit(1)
        raise
    finally:
        gc.freeze()  # Or Python would walk every object several times before it exits.


if __name__ == "__main__":
    run()

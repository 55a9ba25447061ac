"""The `hvparse` command's process, also run as `python -m hvparse`."""

import gc
import os
import sys

from hvparse.app.cli import main
from hvparse.work.garbage import collect_seldom


def run() -> None:
    """Set what only the owner of a process may, and run the command."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads would spin.
    collect_seldom()
    if sys.platform != "linux":  # Workers cannot be forked, and this module is safe to spawn.
        import multiprocessing

        multiprocessing.set_start_method("spawn")
    try:
        main(prog_name="hvparse")
    finally:
        gc.freeze()  # Or Python would walk every object several times before it exits.


if __name__ == "__main__":
    run()

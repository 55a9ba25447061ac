"""The `hvparse` command's process, also run as `python -m hvparse`."""

import gc
import os

from hvparse.app.cli import main


def run() -> None:
    """Set what only the owner of a process may, and run the command."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads would spin.
    gc.set_threshold(200_000)  # Little here makes cycles, so looking for them often is waste.
    try:
        main(prog_name="hvparse")
    finally:
        gc.freeze()  # Or Python would walk every object several times before it exits.


if __name__ == "__main__":
    run()

"""The command line in a process of its own."""

import subprocess
import sys


def run_without(modules, *arguments):
    """Run the command line as if these were not installed."""
    hide = f"import sys; sys.modules.update(dict.fromkeys({modules!r}))"
    command = [
        sys.executable,
        "-c",
        f"{hide}; from hvparse.app.cli import main; main()",
        *map(str, arguments),
    ]
    return subprocess.run(command, capture_output=True, text=True)

"""What a call or a command costs, and tables that set it beside a peer's."""

import hashlib
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from tasks import print_header, print_row, timed

HVPARSE = [sys.executable, "-m", "hvparse"]
PEER = [sys.executable, Path(__file__).parents[1] / "peer_command.py"]

# A child inherits its parent's peak memory, so a small parent starts each command.
_MEASURED = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, time.perf_counter() - started, used.ru_maxrss, file=sys.stderr)
"""


class Cost(NamedTuple):
    cpu: float  # Seconds, with those of its workers.
    wall: float
    mib: float  # The peak of its largest process.
    digest: str  # Of its output.


def command(*arguments, repeats=3, **options):
    """The run with the fewest CPU seconds. One that takes long is made once."""
    costs = []
    while len(costs) < repeats and sum(cost.cpu for cost in costs) < 5:
        with tempfile.TemporaryFile() as output:
            line = [sys.executable, "-c", _MEASURED, *map(str, arguments)]
            done = subprocess.run(line, stdout=output, stderr=subprocess.PIPE, text=True, **options)
            if done.returncode:
                sys.exit(done.stderr)
            output.seek(0)
            digest = hashlib.file_digest(output, "sha256").hexdigest()[:8]
        cpu, wall, kib = map(float, done.stderr.split()[-3:])
        costs.append(Cost(cpu, wall, kib / 1024, digest))
    return min(costs)


def seconds(work):
    return timed(work, 5, patience=3)[1]


def print_race_header():
    print_header("job", "input", "unit", "hvparse", "peer", "times as fast")


def print_race(job, given, ours, theirs=None, *, count=None, unit="CPU s"):
    """From CPU seconds. With a `count` of items, it shows their rate."""
    figures = (
        "" if own is None else figure(count / own if count else own) for own in (ours, theirs)
    )
    unit = f"{unit} a CPU s" if count else unit
    print_row(job, given, unit, *figures, figure(theirs / ours) if theirs else "")


def figure(number):
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"

"""growth.py, in a process of its own."""

import subprocess
import sys

import growth


def run(bench):
    sys.stdout.flush()
    subprocess.run([sys.executable, growth.__file__], check=True)

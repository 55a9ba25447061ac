"""Write the list of kernels that training calls, from which a first run compiles ahead.

Run it after changing the arguments of such a kernel: a test says when.
"""

from unittest import mock

import hvparse
from hvparse.app.demo import TIMETABLE
from hvparse.runtime.numba_internals.dispatcher import Dispatcher
from hvparse.runtime.numba_internals.signatures import to_line
from hvparse.runtime.progress import Warnings
from hvparse.semantic.train import KERNELS


def main():
    lines = []

    def record(dispatcher, compiled, add_overload=Dispatcher.add_overload):
        if type(dispatcher) is Dispatcher:  # Python calls it, and not only other kernels.
            lines.append(to_line(dispatcher.py_func, compiled.signature.args))
        add_overload(dispatcher, compiled)

    examples = hvparse.read(TIMETABLE / "examples.jsonl")
    with mock.patch.object(Dispatcher, "add_overload", record):
        hvparse.train(examples, catalog=TIMETABLE / "catalog.json", jobs=1, progress=Warnings())
    KERNELS.write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()

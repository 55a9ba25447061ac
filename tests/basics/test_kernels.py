"""Kernels are compiled once, and never run stale. Each `load` stands for a new process."""

import copy
import glob
import importlib
import logging
import multiprocessing
import os
import subprocess
import sys
import time

import numba
import numpy as np
import pytest

from hvparse.runtime import kernel, kernel_store, parallel
from hvparse.runtime.ahead import compiling_ahead
from hvparse.runtime.fingerprint import fingerprint
from hvparse.runtime.numba_internals.signatures import to_line

SOURCES = {
    "vector": """
from numba import int64
from numba.extending import intrinsic
def constant(number):
    @intrinsic
    def give(_):
        return int64(), lambda context, *_: context.get_constant(int64, number)
    return give
""",
    "below": """
from hvparse.runtime.kernel import kernel
from toy.vector import constant
nought = constant(0)
STEP = 1
@kernel
def step(number):
    "A docstring."
    total = number + STEP
    return total + nought()
""",
    "above": """
from typing import NamedTuple
import numpy as np
from hvparse.runtime.kernel import kernel
from toy import below
from toy.below import step
class Pair(NamedTuple):
    left: int
    right: int
@kernel
def steps(pair):
    return np.full(1, step(pair.left) + step(10) + 100 * below.STEP)
def answer():
    return steps(Pair(1, 2))[0]
""",
}


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Import the toy package afresh, with one text replaced."""
    (tmp_path / "toy").mkdir()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))

    def load(old="", new=""):
        for name, source in SOURCES.items():
            (tmp_path / "toy" / f"{name}.py").write_text(source.replace(old, new))
        for name in [name for name in sys.modules if name.partition(".")[0] == "toy"]:
            del sys.modules[name]
        return importlib.import_module("toy.above")

    return load


@pytest.fixture
def notices(monkeypatch, caplog):
    monkeypatch.setattr(kernel_store, "_announced", [0])
    monkeypatch.setattr(logging.getLogger("hvparse.compiling"), "disabled", False)
    return caplog


def test_a_later_process_loads_the_kernel_without_the_compiler(load, notices, tmp_path):
    assert load().answer() == 113
    assert len(notices.messages) == 1 and "Later runs need not" in notices.text
    assert len(list(tmp_path.rglob("step.*.kernel"))) == 1  # Not one for each constant.
    code = "import sys, toy.above; print(toy.above.answer(), 'numba.np.linalg' in sys.modules)"
    later = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True)
    assert (later.stdout.split(), later.stderr) == ([b"113", b"False"], b"")


def test_python_can_call_a_callee_before_or_after_its_caller(load):
    first = load()
    second = load("100 *", "200 *")
    assert (first.step(5), first.answer(), second.answer(), second.step(5)) == (6, 113, 213, 6)


@pytest.mark.parametrize(
    "old, new, answer",
    [
        ("number + STEP", "number - STEP", 109),
        ("STEP = 1", "STEP = 2", 215),
        ("(int64, number)", "(int64, 7)", 127),
        ("constant(0)", "constant(7)", 127),
        ("left: int\n    right: int", "right: int\n    left: int", 114),
    ],
)
def test_an_edit_in_any_file_is_noticed(load, old, new, answer):
    assert (load().answer(), load(old, new).answer()) == (113, answer)


@pytest.mark.parametrize(
    "edit", [("@kernel", "# A remark.\nOTHER = 3\n@kernel"), ("A doc", "The doc"), ("total", "sum")]
)
def test_other_edits_compile_nothing(load, edit):
    assert fingerprint(load(*edit).steps, None) == fingerprint(load().steps, None)


@kernel.kernel
def _weighed(tables, flag, scale, row):
    matrix, (marks, offset) = tables
    total = 0.0
    for column in range(matrix.shape[1]):
        total += matrix[row, column] * marks[column]
    return total * scale + offset * flag + matrix.size


def test_a_pinned_kernel_reads_its_tables_as_a_plain_call_does():
    matrix = np.arange(24, dtype=np.int16).reshape(4, 6)[:, ::2]
    tables = (matrix, (np.array([True, False, True]), -7)), True, np.float32(0.5)
    pinned = kernel.Pinned(_weighed, *tables)
    assert [pinned(0), pinned(3)] == [0.5 * (0 + 4) - 7 + 12, 0.5 * (18 + 22) - 7 + 12]
    copied = copy.deepcopy(pinned)
    matrix[:] = 0
    assert (pinned(3), copied(3)) == (5, 25)


def test_a_callee_can_print(load, capsys):
    assert load("    return total", "    print('at', total)\n    return total").answer() == 113
    assert capsys.readouterr().out == "at 2\nat 11\n"


def test_a_mistake_in_a_kernel_is_not_blamed_on_numba(load, notices):
    with pytest.raises(Exception, match="Unknown attribute 'absent'"):
        load("number + STEP", "number.absent").answer()
    assert "differs" not in notices.text


@pytest.mark.parametrize("change", ["a module is gone", "a method is gone"])
def test_a_numba_with_other_internals_costs_only_time(load, notices, monkeypatch, change):
    monkeypatch.setattr(kernel._Kernel, "uses_internals", True)  # So that it is put back.
    if change == "a module is gone":
        monkeypatch.setitem(sys.modules, "hvparse.runtime.numba_internals.dispatcher", None)
    else:
        monkeypatch.setattr("hvparse.runtime.numba_internals.dispatcher.serialize", None)
    toy = load()
    assert kernel.Pinned(toy.steps, toy.Pair(1, 2))()[0] == toy.answer() == 113
    assert notices.text.count("This release of Numba differs") == 1
    assert load("number + STEP", "number - STEP").answer() == 109  # Numba's cache is not stale.


@pytest.mark.skipif(sys.platform != "linux", reason="this forks")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_workers_compile_a_kernel_once_between_them(load, monkeypatch, tmp_path):
    def write(name, content, write=kernel_store.write):
        with (tmp_path / "written").open("a") as log:
            print(name.partition(".")[0], file=log)
        write(name, content)

    monkeypatch.setattr(kernel_store, "write", write)
    monkeypatch.setattr(parallel, "_can_fork", lambda: True)
    toy = load()
    answers = parallel.parallel_map(lambda _: toy.answer(), range(3), 3, mode="processes")
    assert list(answers) == [113] * 3
    assert (tmp_path / "written").read_text().split() == ["step", "steps"]
    assert not list(tmp_path.rglob("*.lock"))


@pytest.mark.skipif(sys.platform != "linux", reason="this forks")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_another_core_compiles_ahead_only_in_a_first_run(load, notices, monkeypatch, tmp_path):
    monkeypatch.setattr(parallel, "_can_fork", lambda: True)
    toy = load()
    listing = tmp_path / "kernels.jsonl"
    steps = to_line(toy.steps, [numba.typeof(toy.Pair(1, 2))])
    out_of_date = ['["toy.above:gone"]', '["toy.above:steps", "bool"]']
    listing.write_text("\n".join([steps, *out_of_date]))
    with compiling_ahead(listing, 2):
        deadline = time.monotonic() + 60
        # Path.rglob would raise if the other process removed a temporary folder meanwhile.
        while not glob.glob("**/steps.*.kernel", root_dir=tmp_path, recursive=True):  # noqa: PTH207
            assert time.monotonic() < deadline
            time.sleep(0.02)
    assert toy.answer() == 113 and len(list(tmp_path.rglob("steps.*.kernel"))) == 1
    listing.write_text("\n".join([steps, out_of_date[1]]))
    with compiling_ahead(listing, 2):
        assert not [each for each in multiprocessing.active_children() if "Fork" in each.name]


def test_a_kernel_that_was_cut_short_is_compiled_again(load, notices, tmp_path):
    load().step(1)
    (path,) = tmp_path.rglob("*.kernel")
    path.write_bytes(path.read_bytes()[:100])
    assert load().step(1) == 2 and path.stat().st_size > 100
    assert "differs" not in notices.text


def test_the_programs_own_numba_functions_still_compile(load):
    """They share Numba's implementation of `np.full` with ours, where it has no machine code."""
    assert load().answer() == 113
    own = numba.njit(lambda number: np.full(1, number + 1), nogil=True, error_model="numpy")
    assert own(1).tolist() == [2]


def test_kernels_that_go_unused_are_cleared_away(load, notices, tmp_path):
    long_ago = time.time() - 40 * 24 * 60 * 60
    for name in ("used", "unused"):
        kernel_store.write(name, b"code")
        os.utime(tmp_path / f"cache/hvparse/{name}.kernel", (long_ago, long_ago))
    kernel_store.write("new", b"code")
    kernel_store.read("used")
    kernel_store.announce_compiling()
    assert {path.stem for path in tmp_path.rglob("*.kernel")} == {"used", "new"}


def test_an_upgrade_clears_the_kernels_in_the_package(load, notices, monkeypatch, tmp_path):
    monkeypatch.setattr(kernel_store, "_OWN_FOLDER", tmp_path / "cache/hvparse")
    installed = os.stat(kernel_store.__file__).st_mtime  # noqa: PTH116
    for name, used in (("earlier", installed - 1), ("current", time.time())):
        kernel_store.write(name, b"code")
        os.utime(tmp_path / f"cache/hvparse/{name}.kernel", (used, used))
    kernel_store.announce_compiling()
    assert {path.stem for path in tmp_path.rglob("*.kernel")} == {"current"}


def test_with_no_writable_folder_it_runs_and_says_why_it_is_slow(load, notices, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", os.devnull)
    assert load().step(np.int32(1)) == 2
    assert "set NUMBA_CACHE_DIR" in notices.text


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_a_kernel_that_others_could_have_written_is_not_run(load, tmp_path):
    kernel_store.write("name", b"code")
    assert kernel_store.read("name") == b"code"
    (tmp_path / "cache/hvparse/name.kernel").chmod(0o666)
    assert kernel_store.read("name") is None

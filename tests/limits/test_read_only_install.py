import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from corpora import lamps, write_examples

import hvparse

# Root can write anywhere, unless it gives up that power.
AS_A_USER = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
KEEPING_KERNELS = """
import pathlib, sys
from hvparse.app.cli import main
from hvparse.runtime import kernel_store

def read(name, read=kernel_store.read):
    names.append(name)
    return read(name)

names, kernel_store.read = [], read
main(sys.argv[2:], standalone_mode=False)
for name in names.copy():
    pathlib.Path(sys.argv[1], name + ".kernel").write_bytes(read(name))
"""


pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="permissions differ elsewhere")
SAVED = Path(__file__).parents[1] / "saved_models"


@pytest.fixture
def prefix():
    prefix = [] if os.geteuid() else AS_A_USER
    if prefix and not (shutil.which(prefix[0]) and not subprocess.call([*prefix, "true"])):
        pytest.skip("root cannot give up its powers here")
    return prefix


@pytest.mark.parametrize("kind", ["crf-small", "treebank"])
def test_compile_readies_all_that_a_model_needs(tmp_path, prefix, kind):
    """The kernels that `compile` uses are put in a read-only folder, and no others."""
    model = SAVED / f"format-2-{kind}.hvp"
    (folder := tmp_path / "hvparse").mkdir()
    subprocess.run([sys.executable, "-c", KEEPING_KERNELS, folder, "compile", model], check=True)
    folder.chmod(0o555)
    texts = ["She lifted the kite .", "turn on the kitchn lamp", "dim to twenty-one", "zxq"]
    parsed = subprocess.run(
        [*prefix, sys.executable, "-m", "hvparse", "parse", model, "--nbest", "2", *texts],
        env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert parsed.returncode == 0 and "lamp" in parsed.stdout
    assert "Compiling" not in parsed.stderr


def test_compile_says_when_it_could_keep_nothing(run, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", os.devnull)
    result = run("compile")
    assert result.exit_code == 1 and "set NUMBA_CACHE_DIR" in result.output


def test_training_needs_no_writable_home_or_install_folder(tmp_path, run, prefix):
    train = ["train", write_examples(tmp_path / "a.jsonl", lamps()), "--method", "hvs", "-o"]
    run(*train, tmp_path / "expected.hvp")  # This compiles the kernels that the copy will hold.
    locked = tmp_path / "locked"
    shutil.copytree(Path(hvparse.__file__).parent, locked / "hvparse")
    for path in (locked, *locked.rglob("*")):
        path.chmod(0o555)
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "PYTHONPATH"), str(locked))

    def save_as(path):
        command = [*prefix, sys.executable, "-m", "hvparse", *train, path]
        return subprocess.run(
            command, cwd=locked, env=os.environ | homes, capture_output=True, text=True
        )

    assert "is not writable" in save_as(locked / "model.hvp").stderr
    assert save_as(tmp_path / "model.hvp").returncode == 0
    assert (tmp_path / "model.hvp").read_bytes() == (tmp_path / "expected.hvp").read_bytes()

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


@pytest.mark.skipif(sys.platform != "linux", reason="permissions differ elsewhere")
def test_training_needs_no_writable_home_or_install_folder(tmp_path, run):
    prefix = [] if os.geteuid() else AS_A_USER
    if prefix and not (shutil.which(prefix[0]) and not subprocess.call([*prefix, "true"])):
        pytest.skip("root cannot give up its powers here")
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

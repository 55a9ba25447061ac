import re
import shutil
from pathlib import Path

import pytest


@pytest.mark.parametrize("page", ["reranking.md", "treebanks.md"])
def test_the_python_examples_run(page, corpus, tmp_path, monkeypatch):
    for path in (*corpus["train"], *corpus["dev"]):
        shutil.copy(path, tmp_path)
    shutil.copy(corpus["test"][0], tmp_path / "new.nbest")
    shutil.copy(corpus["test"][1], tmp_path / "treebank.mrg")
    text = (Path(__file__).parents[2] / "docs" / page).read_text(encoding="utf-8")
    (example,) = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(example, names)
    assert (names.get("tree") or names["ranking"].best).words == ["Owls", "hoot"]

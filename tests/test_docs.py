"""The manual's examples run, page by page, among files with the names that it uses."""

import gzip
import json
import re
import shlex
from pathlib import Path

import pytest
from corpora import lamps, trips, write_examples
from made_up_treebank import make_trees
from toy_treebank import bllip_text, gold_text, make_sentences

import hvparse

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+) ?(\S*)\n(.*?)^```", re.M | re.S)
COMMAND = re.compile(r"^(\$ )?hvparse (.*)\n((?:(?!\$ |hvparse ).*\n)*)", re.M)
# Usage lines; and what needs a network, which the server's and the encoder's own tests cover.
NOT_RUN = re.compile(r"\[|^serve|--scheduler|--encoder|model\.hvp")


def meanings(folder):
    for name in ("train", "test"):
        write_examples(folder / f"{name}.jsonl", trips())
    (folder / "my-rasa-bot").mkdir()
    (folder / "my-rasa-bot/nlu.yml").write_text(hvparse.convert(lamps(), to="rasa"))
    utterance = {"data": [{"text": "to "}, {"text": "Oslo", "entity": "city", "slot_name": "to"}]}
    (folder / "assistant.json").write_text(
        json.dumps({"intents": {"go": {"utterances": [utterance]}}})
    )


def lists(folder):
    for seed, name in enumerate(["train", "dev", "new"]):
        sentences = make_sentences(60, seed)
        (folder / f"{name}.nbest").write_text(bllip_text(sentences))
        (folder / f"{name}.nbest.gz").write_bytes(gzip.compress(bllip_text(sentences).encode()))
        (folder / f"{name}.mrg").write_text(gold_text(sentences))


def treebanks(folder):
    trees = "".join(f"{tree}\n" for tree in make_trees(30, 0))
    for name in ("treebank", "test", "gold", "parses", "first", "second"):
        (folder / f"{name}.mrg").write_text(trees)
    (folder / "sentences.txt").write_text("Owls hoot.\n")
    (folder / "COLLINS.prm").write_text("LABELED 1\n")


def run_commands(run, block):
    """A command after a prompt is followed by what it prints."""
    for prompt, command, shown in COMMAND.findall(block.replace("\\\n", "")):
        if not NOT_RUN.search(command):
            command, _, output = command.partition(" > ")
            result = run(*shlex.split(command, comments=True))
            assert result.exit_code == 0, f"{command}: {result.stderr}"
            assert not prompt or result.stdout == shown
            if output:
                Path(output).write_text(result.stdout, encoding="utf-8")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```" in page.read_text("utf-8")], ids=lambda page: page.stem
)
def test_the_examples_run(page, run, tmp_path, monkeypatch):
    for furnish in (meanings, lists, treebanks):
        furnish(tmp_path)
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for language, file, block in BLOCK.findall(page.read_text("utf-8")):
        if file:
            Path(file).parent.mkdir(parents=True, exist_ok=True)
            Path(file).write_text(block, encoding="utf-8")
        elif language == "python":
            exec(block, names)
        elif language in ("sh", "console"):
            run_commands(run, block)
        elif language == "json":
            assert all(map(json.loads, block.splitlines()))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_pages_and_their_headings(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text("utf-8")))
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]

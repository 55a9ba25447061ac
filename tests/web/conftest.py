import os
import re
import shutil
import subprocess
import sys

import pytest
from corpora import lamps
from playwright.sync_api import sync_playwright

import hvparse

MARKUP = "<img/src/onerror=document.title++>"


@pytest.fixture(scope="session")
def markup():
    """Legal as a text, a label and a value; a page that ran it would gain an image."""
    return MARKUP


@pytest.fixture(scope="session")
def lamp_model(tmp_path_factory):
    path = tmp_path_factory.mktemp("served") / "model.hvp"
    odd = [(f"say {word}", f'"{MARKUP}"(what="{word}")') for word in ("a", "b", "c", MARKUP)]
    hvparse.train([*lamps(), *odd]).save(path)
    return path


@pytest.fixture(scope="session")
def port(lamp_model):
    """Where `hvparse serve` is listening, on loopback."""
    options = ["--port", "0", "--max-body", "5000", "--max-batch", "100", "--allow-host", "Proxy"]
    command = [sys.executable, "-m", "hvparse", "serve", lamp_model, *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            serving = next(line for line in server.stderr if not line.startswith("Compiling"))
            yield int(re.search(r"http://127\.0\.0\.1:(\d+)/", serving)[1])
        finally:
            server.terminate()
        assert "Traceback" not in server.stderr.read()


@pytest.fixture(scope="module")
def browser():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if not (program := program or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """A tab in which a script error, or anything that the page's policy blocks, fails the test."""
    faults = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        yield page
    assert faults == []

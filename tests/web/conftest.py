import asyncio
import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from corpora import lamps
from playwright.sync_api import sync_playwright

import hvparse
from hvparse.app.server import create_app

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
def serving(lamp_model):
    """Runs `hvparse serve` on loopback. A traceback or a user's word in its log fails the test."""

    @contextlib.contextmanager
    def serving(*options):
        command = [sys.executable, "-m", "hvparse", "serve", lamp_model, "--port", "0", *options]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                line = next(line for line in server.stderr if not line.startswith("Compiling"))
                yield server, int(re.search(r"http://127\.0\.0\.1:(\d+)/", line)[1])
            finally:
                server.terminate()
            log = server.stderr.read()
            assert "Traceback" not in log and "secret" not in log

    return serving


@pytest.fixture(scope="session")
def port(serving):
    limits = ["--max-body", "5000", "--max-batch", "100", "--timeout", "2"]
    with serving(*limits, "--allow-host", "Proxy") as (_, port):
        yield port


@pytest.fixture(scope="session")
def call_app():
    """Posts bodies at once to `create_app(parser)`, in this process. Gives statuses and replies."""

    async def post(app, path, body):
        sent = []

        async def receive():
            return {"type": "http.request", "body": json.dumps(body).encode()}

        async def send(message):
            sent.append(message)

        await app({"type": "http", "method": "POST", "path": path, "headers": []}, receive, send)
        return sent[0]["status"], json.loads(sent[1]["body"])

    def call_app(parser, path, bodies, **options):
        app = create_app(parser, **options)

        async def post_all():
            return await asyncio.gather(*(post(app, path, body) for body in bodies))

        with ThreadPoolExecutor(1) as thread:  # Playwright may have a loop in this thread.
            return thread.submit(asyncio.run, post_all()).result()

    return call_app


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

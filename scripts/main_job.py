"""What a user first does with the package, or with one extra. check_installs.py runs it.

It runs in an empty folder, and imports only what that installation gives.
"""

import contextlib
import gzip
import json
import re
import subprocess
import sys
import urllib.request
from pathlib import Path

import hvparse

TESTS = Path(__file__).resolve().parents[1] / "tests"
SAVED_PARSER = TESTS / "saved_models" / "format-2-crf-small.hvp"
SAVED_ENCODER = TESTS / "semantic" / "format-2-encoder.hvp"
COMMAND = Path(sys.executable).with_name("hvparse")
EXAMPLES = [
    *[(f"light the {room}", f'light(room="{room}")') for room in ("hall", "attic", "garage")],
    *[(f"heat it to {degrees} degrees", f"heat(to={degrees})") for degrees in (17, 19, 22)],
]
TEMPLATES = """\
language: en
intents:
  wake:
    data:
      - sentences: ["(wake|rouse) me [up] in {minutes} minutes"]
lists:
  minutes:
    range: {from: 2, to: 20}
"""


def run(*arguments: object) -> str:
    done = subprocess.run([COMMAND, *map(str, arguments)], capture_output=True, text=True)
    assert not done.returncode, done.stderr
    return done.stdout


def base() -> None:
    """Reads, trains, parses and reports, so that each dependency is used."""
    import openpyxl

    book = openpyxl.Workbook()
    for row in [("text", "meaning"), *EXAMPLES[:3]]:
        book.active.append(row)
    book.save("lights.xlsx")
    lines = (json.dumps({"text": text, "meaning": meaning}) for text, meaning in EXAMPLES[3:])
    Path("heat.jsonl.gz").write_bytes(gzip.compress("\n".join(lines).encode()))
    Path("wake.yaml").write_text(TEMPLATES)
    Path("greet.csv").write_bytes("text,intent\nolá,greet\nhi there,greet\n".encode("cp1252"))
    run("train", "lights.xlsx", "heat.jsonl.gz", "wake.yaml", "greet.csv", "-o", "model.hvp")

    parser = hvparse.load("model.hvp")
    assert str(parser.parse("heat it to twenty one degrees").meaning) == "heat(to=21)"
    assert str(parser.parse("light the cellar").meaning) == 'light(room="cellar")'
    assert str(parser.parse("wake me in 12 minutes").meaning) == "wake(minutes=12)"
    assert hvparse.find_values("am 3. März", language="de")
    run("eval", "model.hvp", "lights.xlsx", "--html", "report.html")
    assert "<html" in Path("report.html").read_text()


def serve() -> None:
    command = [COMMAND, "serve", SAVED_PARSER, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            addresses = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in server.stderr)
            address = next(filter(None, addresses))[0]
            body = json.dumps({"text": "hello"}).encode()
            request = urllib.request.Request(
                f"{address}/parse", body, {"Content-Type": "application/json"}
            )
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with direct.open(request, timeout=300) as reply:
                assert json.load(reply)["text"] == "hello"
        finally:
            server.terminate()


def dask() -> None:
    from distributed import LocalCluster

    Path("texts.txt").write_text("hello\n" * 10)
    options = {"n_workers": 1, "processes": False, "protocol": "tcp://", "host": "127.0.0.1"}
    with contextlib.closing(LocalCluster(dashboard_address=None, **options)) as cluster:
        address = cluster.scheduler_address
        results = run("parse", SAVED_PARSER, "-i", "texts.txt", "--scheduler", address)
    assert len(results.splitlines()) == 10


def onnx() -> None:
    saved = json.loads(SAVED_ENCODER.with_suffix(".json").read_text())
    result = hvparse.load(SAVED_ENCODER).parse("Turn on the attic lamp!")
    assert json.loads(hvparse.to_json(result))["concepts"] == saved["concepts"][0]
    assert abs(result.confidence - saved["confidences"][0]) < 0.01


def encoder() -> None:
    name = "sentence-transformers/all-MiniLM-L6-v2"
    hvparse.train(EXAMPLES, encoder=name, encoder_layers=1).save("model.hvp")
    result = hvparse.load("model.hvp").parse("light the cellar")
    assert str(result.meaning) == 'light(room="cellar")'


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (base, serve, dask, onnx, encoder)}
    jobs[sys.argv[1]]()

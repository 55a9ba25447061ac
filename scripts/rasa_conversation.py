"""Hold a conversation with a real Rasa 3.6 whose NLU is `hvparse serve`, all on loopback.

    python scripts/rasa_conversation.py PATH/TO/rasa [--record]

Rasa needs an environment of its own, with Python 3.10. `--record` rewrites the exchanges that
tests/web/test_rasa_replies.py replays.
"""

import argparse
import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

TESTS = Path(__file__).parents[1] / "tests" / "web"
HVPARSE = [sys.executable, "-m", "hvparse"]
START_SECONDS = 900
# What the user says, and what the bot must answer.
CONVERSATION = [
    ("hello there", "Hello! What will it be?"),
    ("how much does an hour cost", "Boats are 200 kroner an hour."),
    ("do you have jackets", "Life jackets come with every boat."),
    ("purple elephants juggle quietly", "Sorry, I only hire out boats."),
    ('/hire{"boat": "canoe"}', "When do you want the canoe?"),
    ("on 9 June 2031 at 3pm", "For how many?"),
    ("three of us", "A canoe for 3 at 2031-06-09T15:00:00.000+02:00."),
    ("/restart", None),
    ("I would like to rent a kayak", "When do you want the kayak?"),
]


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("rasa", type=lambda path: Path(path).absolute())
    options.add_argument("--record", action="store_true")
    arguments = options.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(TESTS / "rasa_bot", folder, dirs_exist_ok=True)
        with contextlib.chdir(folder), running_bot(arguments.rasa) as url:
            exchanges = [exchange(url, text, expected) for text, expected in CONVERSATION]
    if arguments.record:
        lines = (json.dumps(reply, ensure_ascii=False) + "\n" for reply in exchanges)
        (TESTS / "rasa_exchanges.jsonl").write_text("".join(lines), "utf-8")
    print("Rasa gave every expected answer.")


@contextlib.contextmanager
def running_bot(rasa: Path) -> Iterator[str]:
    """The steps of docs/rasa.md. Gives Rasa's address."""
    nlu_port = free_port()
    rasa_port = free_port()
    Path("endpoints.yml").write_text(f"nlu:\n  url: http://127.0.0.1:{nlu_port}\n")
    own = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    own |= {"RASA_TELEMETRY_ENABLED": "false", "HOME": str(Path.cwd())}
    subprocess.run([*HVPARSE, "train", ".", "-o", "bot.hvp"], check=True)
    subprocess.run([rasa, "train", "core"], check=True, env=own)
    serve = [*HVPARSE, "serve", "bot.hvp", "--port", str(nlu_port)]
    run = [rasa, "run", "--enable-api", "--interface", "127.0.0.1", "--port", str(rasa_port)]
    with subprocess.Popen(serve) as nlu, subprocess.Popen(run, env=own) as bot:
        try:
            wait_for(nlu, f"http://127.0.0.1:{nlu_port}/status")
            wait_for(bot, f"http://127.0.0.1:{rasa_port}/status")
            yield f"http://127.0.0.1:{rasa_port}"
        finally:
            nlu.terminate()
            bot.terminate()


def exchange(url: str, text: str, expected: str | None) -> dict[str, Any]:
    """Say one thing to the bot, and give the reply that Rasa got from hvparse."""
    messages = call(f"{url}/webhooks/rest/webhook", {"sender": "user", "message": text})
    answers = [message["text"] for message in messages]
    print(f"> {text}", *answers, sep="\n")
    if answers != ([expected] if expected else []):
        sys.exit(f"expected {expected!r}")
    events = call(f"{url}/conversations/user/tracker?include_events=ALL")["events"]
    reply: dict[str, Any] = [e for e in events if e["event"] == "user"][-1]["parse_data"]
    for added_by_rasa in ("message_id", "metadata"):
        reply.pop(added_by_rasa, None)
    reply["intent"].pop("full_retrieval_intent_name", None)
    return reply


def call(url: str, body: Any = None) -> Any:
    content = None if body is None else json.dumps(body).encode()
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(url, content, timeout=120) as response:
        return json.load(response)


def wait_for(server: subprocess.Popen[bytes], url: str) -> None:
    deadline = time.monotonic() + START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError):
            call(url)
            return
        time.sleep(1)
    sys.exit(f"{url} never answered")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


if __name__ == "__main__":
    main()

"""Requests a second from `hvparse serve` on loopback, under load from wrk."""

import argparse
import json
import re
import subprocess
import tempfile
from pathlib import Path

import psutil
from demo_model import HVPARSE, save_model, texts
from tasks import print_header, print_row

_SCRIPT = """
local bodies, at = {}, 0
for line in io.lines("bodies") do bodies[#bodies + 1] = line end
request = function()
  at = at % #bodies + 1
  return wrk.format("POST", nil, {["Content-Type"] = "application/json"}, bodies[at])
end
done = function(summary, latency)
  local e = summary.errors
  print(summary.requests, summary.duration, e.connect + e.read + e.write + e.status + e.timeout,
        latency:percentile(50), latency:percentile(99))
end
"""


def load(folder, url, bodies, seconds, server):
    (folder / "bodies").write_text("".join(json.dumps(body) + "\n" for body in bodies))
    (folder / "load.lua").write_text(_SCRIPT)
    command = ["wrk", "-t1", "-c16", f"-d{seconds}s", "-s", "load.lua", url]
    before = sum(server.cpu_times()[:2])
    output = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
    requests, microseconds, errors, median, slow = map(int, output.splitlines()[-1].split())
    used = sum(server.cpu_times()[:2]) - before
    rates = (
        f"{count:,.0f}" for count in (requests, 1e6 * requests / microseconds, requests / used)
    )
    return *rates, errors, median / 1e3, slow / 1e3


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--seconds", type=int, default=30)
    seconds = arguments.parse_args().seconds
    sample = list(texts(20_000))
    singles = [{"text": text} for text in sample]
    batches = [{"texts": sample[at : at + 100]} for at in range(0, len(sample), 100)]
    runs = [
        ("`/parse`, one text", "parse", singles),
        ("`/model/parse`", "model/parse", singles),
        ("`/parse`, 100 texts", "parse", batches),
    ]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        save_model(folder / "model")
        command = [*HVPARSE, "serve", folder / "model", "--port", "0"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                url = re.search(r"http://\S+/", server.stderr.readline())[0]
                print_header(
                    "route", "requests", "a second", "a CPU second", "errors", "median ms", "99% ms"
                )
                for title, route, bodies in runs:
                    print_row(
                        title,
                        *load(folder, url + route, bodies, seconds, psutil.Process(server.pid)),
                    )
            finally:
                server.terminate()


if __name__ == "__main__":
    main()

"""`hvparse serve`, and the peer behind the same web libraries, under load from wrk on loopback."""

import contextlib
import json
import re
import subprocess

import psutil
from tasks import print_header, print_row

from timing.costs import HVPARSE, PEER, figure

_SECONDS = 4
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


def run(bench):
    task = bench.task
    texts = task.texts
    singles = [{"text": text} for text in texts]
    batches = [{"texts": texts[at - 100 : at]} for at in range(100, len(texts), 100)]
    print_header(
        "request", "clients", "server", "a second", "a CPU s", "median ms", "99% ms", "errors"
    )
    with (
        serving(*HVPARSE, "serve", bench.model(task), "--port", "0") as ours,
        serving(*PEER, "serve", bench.peer_model(task)) as theirs,
    ):
        both = {"hvparse": ours, "peer": theirs}
        for title, route, bodies, clients, servers in [
            ("`/parse`, one text", "parse", singles, 1, both),
            ("`/parse`, one text", "parse", singles, 16, both),
            ("`/parse`, 100 texts", "parse", batches, 4, both),
            ("`/model/parse`", "model/parse", singles, 16, {"hvparse": ours}),
        ]:
            for name, (url, process) in servers.items():
                _load(bench.folder, url + route, bodies, clients, 1, process)  # Loads the kernels.
                figures = _load(bench.folder, url + route, bodies, clients, _SECONDS, process)
                print_row(title, clients, name, *figures)


@contextlib.contextmanager
def serving(*command):
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            urls = (re.search(r"http://\S+/", line) for line in server.stderr)
            yield next(filter(None, urls))[0], psutil.Process(server.pid)
        finally:
            server.terminate()


def _load(folder, url, bodies, clients, seconds, server):
    (folder / "bodies").write_text("".join(json.dumps(body) + "\n" for body in bodies))
    (folder / "load.lua").write_text(_SCRIPT)
    command = ["wrk", "-t1", f"-c{clients}", f"-d{seconds}s", "-s", "load.lua", url]
    before = sum(server.cpu_times()[:2])
    output = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
    requests, microseconds, errors, median, slow = map(int, output.splitlines()[-1].split())
    used = sum(server.cpu_times()[:2]) - before
    rates = 1e6 * requests / microseconds, requests / used
    return *map(figure, (*rates, median / 1e3, slow / 1e3)), errors

"""What each kind of input costs through Python, HTTP and the command line."""

import http.client
import itertools
import json
import random
import time
import urllib.parse

from tasks import print_header, print_row, read_tasks

import hvparse
from timing.costs import HVPARSE, command, figure
from timing.serving import serving

_TRAINING = 300
_SINGLES = 150
_BATCH = 100
_TEMPLATES = """
intents:
  dim: {data: [{sentences: ["(dim|set) the {room} [light[s]] to {0..100:level}[ percent]"]}]}
  heat: {data: [{sentences: ["(heat|warm) [up] the {room} to {5..30:degrees}[ degrees]"]}]}
  note: {data: [{sentences: ["(note|write down) [that] {words}"]}]}
lists:
  room: {values: [hall, attic, study, porch, cellar, garage, guest room, loft]}
  words: {wildcard: true}
"""


def run(bench):
    print_header(
        "input", "utterances", "`parse`", "`parse_many`", "`/parse`", f"`/parse`, {_BATCH} texts",
        "`hvparse parse -i`", "its start-up, CPU s",
    )  # fmt: skip
    for name, model, records in _inputs(bench):
        singles, rest = records[:_SINGLES], records[_SINGLES:]
        parser = hvparse.load(model)
        parser.parse("load the kernels, and hten stop please")
        costs = [
            _cpu(lambda: [parser.parse(**r) for r in singles]) / len(singles),  # noqa: B023
            _cpu(lambda: parser.parse_many(_utterances(rest), jobs=1)) / len(rest),  # noqa: B023
            *_over_http(model, singles, rest),
        ]
        start_up, whole = (
            _command_line(bench, model, f"{name}-{len(own)}.jsonl", own)
            for own in (records[:1], records * 5)
        )
        costs.append((whole - start_up) / (5 * len(records)))
        print_row(name, len(records), *(figure(1e6 * cost) for cost in costs), figure(start_up))
    print("\nFigures are CPU µs an utterance, but for the last. The command reads each five times.")


def _inputs(bench):
    """For each kind: its name, a model, and the fields of utterances that it has not seen."""
    names = ["snips", "nlupp-hotels", "sgd-restaurant-calls", "dstc2-speech"]
    plain, typed, calls, speech = read_tasks(bench.given.data, names)

    def model_of(task):
        def train(path):
            hvparse.train(task.train[:_TRAINING], jobs=1, **task.options).save(path)

        return bench.made(f"{task.name}-{_TRAINING}.hvp", train)

    def records_of(task):
        lines = (
            bench.file(task, "train").read_text(encoding="utf-8").splitlines()[_TRAINING:][:1000]
        )
        records = map(json.loads, lines)
        return [
            {k: v for k, v in each.items() if k in hvparse.Utterance._fields} for each in records
        ]

    yield "plain text", model_of(plain), records_of(plain)
    yield "second parses", model_of(plain), list(_awkward(records_of(plain)))
    yield "typed values", model_of(typed), records_of(typed)
    yield "context", model_of(calls), records_of(calls)
    yield "ten hypotheses", model_of(speech), records_of(speech)

    samples = hvparse.read(bench.written("templates.yaml", [_TEMPLATES]))
    model = bench.made("templates.hvp", lambda path: hvparse.train(samples, jobs=1).save(path))
    rooms = itertools.product(range(120), ["attic", "porch", "guest room", "loft"])
    yield "templates", model, [{"text": f"set the {room} lights to {n}"} for n, room in rooms]


def _awkward(records):
    """Each is polite, mistyped, or joined to the next."""
    chance = random.Random(0)
    for one, other in itertools.pairwise(record["text"] for record in records):
        texts = f"um, could you {one}, thanks", one[:2] + one[3:], f"{one} and then {other}"
        yield {"text": chance.choice(texts)}


def _utterances(records):
    return [hvparse.Utterance(**record) for record in records]


def _cpu(work, clock=time.process_time):
    started = clock()
    work()
    return clock() - started


def _over_http(model, singles, rest):
    """The server's CPU seconds an utterance: one a request, and in batches."""
    batches = [{"texts": rest[at : at + _BATCH]} for at in range(0, len(rest), _BATCH)]
    with serving(*HVPARSE, "serve", model, "--port", "0") as (url, server):
        connection = http.client.HTTPConnection(urllib.parse.urlsplit(url).netloc)

        def post(bodies):
            for body in bodies:
                connection.request("POST", "/parse", json.dumps(body))
                reply = connection.getresponse()
                content = reply.read()
                assert reply.status == 200, content

        def clock():
            return sum(server.cpu_times()[:2])

        post([{"text": "load the kernels, and hten stop please"}])
        one_by_one = _cpu(lambda: post(singles), clock) / len(singles)
        return one_by_one, _cpu(lambda: post(batches), clock) / len(rest)


def _command_line(bench, model, name, records):
    lines = bench.written(name, map(json.dumps, records))
    return command(*HVPARSE, "parse", model, "-i", lines, "--jobs", 1, repeats=2).cpu

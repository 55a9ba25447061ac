import contextlib
import http.client
import json
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from corpora import lamps

import hvparse
from hvparse import Utterance

TEXT = "open the blinds in the Hall"


@pytest.fixture
def ask(port):
    def ask(body=None, path="/parse", **headers):
        content = json.dumps(body) if isinstance(body, dict | list) else body
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            connection.request("GET" if body is None else "POST", path, content, headers)
            response = connection.getresponse()
            return response.status, json.load(response)

    return ask


def test_one_text_or_a_batch_as_the_library_parses_them(ask, lamp_model):
    texts = ["", *(text for text, _ in lamps() * 2)]
    results = hvparse.load(lamp_model).parse_many(texts, nbest=2)
    expected = [json.loads(hvparse.to_json(result, alternatives=True)) for result in results]
    assert ask({"texts": texts, "nbest": 2}) == (200, {"results": expected})
    assert ask({"texts": []}) == (200, {"results": []})
    with ThreadPoolExecutor(8) as clients:
        replies = list(clients.map(lambda text: ask({"text": text, "nbest": 2})[1], texts))
    assert [(r["text"], r["meaning"]) for r in replies] == [
        (r["text"], r["meaning"]) for r in expected
    ]


def test_options(ask):
    tree = "[IN:open open the blinds in the [SL:room Hall ] ]"
    assert ask({"text": TEXT, "format": "top"}) == (200, tree)
    assert ask({"text": TEXT, "roots": ["on"]})[1]["meaning"].partition("(")[0] in ("on", "")
    assert ask({"text": "turn the lamp", "min_confidence": 1})[1]["meaning"] == ""


def test_rasas_route_and_health(ask):
    status, reply = ask({"text": TEXT, "message_id": "1"}, "/model/parse")
    assert (status, reply["intent"]["name"]) == (200, "open")
    assert reply["intent_ranking"][0] == reply["intent"]
    assert reply["entities"] == [{"entity": "room", "start": 23, "end": 27, "value": "hall"}]
    assert ask({"text": ""}, "/model/parse")[1]["intent"]["name"] == "nlu_fallback"
    assert ask(path="/health") == (200, {"status": "ok"})
    assert ask(path="/status")[1]["model_file"] == "model.hvp"
    assert ask(path="/version")[1]["version"].startswith("3.6")


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ('{"text": ', 400, "not valid JSON"),
        ("", 400, "not valid JSON"),
        (b"\xff", 400, "not UTF-8"),
        ("[" * 4000, 400, "JSON"),
        ('{"text": "\\ud83c"}', 400, "retype"),
        (["a"], 400, "not a JSON object"),
        ({}, 400, 'send {"text"'),
        ({"text": 5}, 400, 'send {"text"'),
        ({"texts": "abc"}, 400, 'send {"text"'),
        ({"text": "a", "n_best": 2}, 400, "no field 'n_best'"),
        ({"text": "a", "nbest": True}, 400, "from 1 to 20"),
        ({"text": "a", "min_confidence": "high"}, 400, "from 0 to 1"),
        ({"text": "a", "roots": ["fly"]}, 400, "not a root"),
        ({"text": "a", "format": []}, 400, "one of jsonl"),
        ({"text": "a", "max_roots": 0}, 400, "1 or more"),
        ({"text": "a", "now": "Friday"}, 400, "ISO 8601"),
        ({"text": "a", "context": "on("}, 400, "in the context"),
        ({"text": "a", "hypotheses": ["b"]}, 400, "first hypothesis"),
        ({"texts": ["a"], "now": 5}, 400, "ISO 8601"),
        ({"texts": ["a"] * 101}, 413, "at most 100"),
        ({"text": "a" * 5000}, 413, "over 5000 bytes"),
        ((b"a" * 3000,) * 2, 413, "over 5000 bytes"),
        (None, 405, "Method Not Allowed"),
    ],
    ids=lambda case: repr(case)[:24],
)
def test_a_bad_request_gets_a_clear_4xx(ask, body, status, message):
    found, reply = ask(body)
    assert found == status and message in reply["error"]


def test_loopback_answers_only_to_its_own_names(ask):
    statuses = [ask({"text": "a"}, Host=name)[0] for name in ("localhost:1", "proxy", "other")]
    assert statuses == [200, 200, 421]
    assert [ask(path=path, Host="other")[0] for path in ("/", "/status")] == [421, 421]


def test_a_taken_port_and_a_missing_extra_are_named(run, port, lamp_model, monkeypatch):
    assert "choose another --host or --port" in run("serve", lamp_model, "--port", port).stderr
    monkeypatch.delitem(sys.modules, "hvparse.app.server.running")
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert 'pip install ".[serve]"' in run("serve", lamp_model).stderr


def test_a_bad_item_keeps_its_place_in_a_batch(ask):
    status, reply = ask(
        {"texts": [None, TEXT, "\ud83c", "secret " * 501, TEXT], "format": "meaning"}
    )
    meaning = 'open(room="hall")'
    assert (status, reply["results"]) == (200, ["", meaning, "", "", meaning])
    faults = {fault["index"]: fault["error"] for fault in reply["errors"]}
    assert faults.keys() == {0, 2, 3} and "over 500 words" in faults[3]


@pytest.fixture
def watched(lamp_model):
    """A parser that keeps what it is asked, and fails on a secret."""
    parser = hvparse.load(lamp_model)
    parse_many = parser.parse_many
    parser.asked = []

    def watching(utterances, **options):
        utterances = list(utterances)
        if any("secret" in str(utterance) for utterance in utterances):
            raise KeyError(utterances)
        parser.asked.append((utterances, options))
        return parse_many(utterances, **options)

    parser.parse_many = watching
    return parser


def test_whole_utterances_reach_the_parser(watched, call_app):
    fields = {"now": "2026-03-14", "context": "on", "prompt": "Which?"}
    call_app(watched, "/parse", [{"hypotheses": ["a", "b"], "max_roots": 2, **fields}])
    utterances, options = watched.asked[-1]
    assert (utterances, options["max_roots"]) == (
        [Utterance("a", **fields, hypotheses=["a", "b"])],
        2,
    )
    items = ["a", {"text": "b", "context": "off"}, {"text": "c", "now": "soon"}, {"txt": "d"}]
    ((status, reply),) = call_app(watched, "/parse", [{"texts": items, **fields}])
    assert watched.asked[-1][0][:2] == [
        Utterance("a", **fields),
        Utterance("b", **fields | {"context": "off"}),
    ]
    assert (status, [fault["index"] for fault in reply["errors"]]) == (200, [2, 3])


def test_a_failure_logs_no_text_and_spares_the_other_requests(watched, call_app, caplog):
    replies = call_app(watched, "/parse", [{"text": "my secret"}, {"text": TEXT}])
    assert [status for status, _ in replies] == [500, 200]
    assert "KeyError" in caplog.text and "my secret" not in caplog.text

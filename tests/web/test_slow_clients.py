"""Clients that stall, on the test's own server."""

import socket
import time

HEADERS = b"POST /parse HTTP/1.1\r\nHost: localhost\r\nContent-Length: 50\r\n\r\n"


def stalled(port, sent):
    client = socket.create_connection(("127.0.0.1", port), timeout=30)
    client.sendall(sent)
    return client


def rest_of(client):
    with client, client.makefile("rb") as stream:
        try:
            return stream.read()
        except ConnectionResetError:
            return b""


def test_a_stalled_request_is_timed_out(port):
    clients = [stalled(port, sent) for sent in (b"", HEADERS[:30], HEADERS + b'{"text": ')]
    silent, in_headers, in_body = map(rest_of, clients)
    assert silent == in_headers == b""
    assert in_body.startswith(b"HTTP/1.1 408") and b"did not arrive within 2 seconds" in in_body


def test_sigterm_stops_it_despite_a_stalled_client(serving):
    with serving("--timeout", "600") as (server, port):
        client = stalled(port, HEADERS.replace(b"\r\n\r\n", b"\r\nExpect: 100-continue\r\n\r\n"))
        assert b"100 Continue" in client.recv(100)  # The request is under way.
        server.terminate()
        started = time.monotonic()
        server.wait(30)
        assert time.monotonic() - started < 10
        assert rest_of(client) == b""

"""A pickled peer as a command: `parse MODEL FILE`, or `serve MODEL` over HTTP."""

import pickle
import socket
import sys
from pathlib import Path

from hvparse import Result, to_json


def results(peer, texts):
    pairs = zip(texts, peer.parse_many(texts), strict=True)
    return [to_json(Result(text, meaning, 1.0)) for text, meaning in pairs]


def parse(peer, path):
    print("\n".join(results(peer, Path(path).read_text(encoding="utf-8").splitlines())))


def serve(peer):
    import uvicorn
    from starlette.applications import Starlette
    from starlette.responses import Response
    from starlette.routing import Route

    async def answer(request):
        body = await request.json()
        found = results(peer, body.get("texts") or [body["text"]])
        return Response(f"[{', '.join(found)}]", media_type="application/json")

    app = Starlette(routes=[Route("/parse", answer, methods=["POST"])])
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        print(f"http://127.0.0.1:{listener.getsockname()[1]}/", file=sys.stderr, flush=True)
        uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False)).run([listener])


if __name__ == "__main__":
    job, model, *others = sys.argv[1:]
    {"parse": parse, "serve": serve}[job](pickle.loads(Path(model).read_bytes()), *others)

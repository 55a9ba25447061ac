"""Whatever ends a command that saves a model, the earlier model stays, and nothing else does."""

import multiprocessing
import os
import signal
import sys
import time

import pytest
from corpora import lamps, write_examples
from toy_treebank import bllip_text, gold_text, make_sentences

from hvparse import __main__ as program
from hvparse.runtime.parallel import parallel_map

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="these fork, and need unnamed files"),
    pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"),
]
PATIENCE = 60  # Seconds; the work that is cut short would take ten times as long.


def in_a_process(prepare, *arguments):
    """The exit status and the messages of a command, once all of its processes have ended."""
    context = multiprocessing.get_context("fork")
    reading, writing = context.Pipe(duplex=False)

    def command():
        sys.argv = ["hvparse", *map(str, arguments)]
        sys.stderr = os.fdopen(writing.fileno(), "w")
        signal.signal(signal.SIGINT, signal.default_int_handler)
        prepare()
        program.run()

    process = context.Process(target=command)
    messages = b""
    with writing:
        process.start()
    while reading.poll(PATIENCE):
        if not (more := os.read(reading.fileno(), 4096)):
            process.join()
            return process.exitcode, messages.decode()
        messages += more
    process.kill()
    pytest.fail("the command, or one of its workers, did not end")


@pytest.fixture(scope="module", params=["train", "rerank train"])
def training(request, tmp_path_factory, run):
    """A command's arguments, and the model that an earlier run of it saved."""
    data = tmp_path_factory.mktemp("data")
    model = tmp_path_factory.mktemp("models") / "m.hvp"
    if request.param == "train":
        given = [write_examples(data / "examples.jsonl", lamps()), "--method", "hvs"]
    else:
        (data / "lists").write_text(bllip_text(sentences := make_sentences(6, 0)))
        (data / "gold").write_text(gold_text(sentences))
        given = [data / "lists", data / "gold", "--method", "pos"]
    arguments = [*request.param.split(), *given, "-o", model, "--jobs", 1]
    assert run(*arguments).exit_code == 0
    return arguments, model


def left_beside(model):
    return {path.name: (path.stat().st_ino, path.read_bytes()) for path in model.parent.iterdir()}


@pytest.mark.parametrize(
    ("name", "status"), [("SIGINT", 1), ("SIGTERM", -15), ("SIGKILL", -9), ("a full disk", 1)]
)
def test_an_end_while_saving_changes_nothing(training, name, status):
    def prepare():
        if name == "a full disk":
            import resource

            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        else:
            os.fsync = lambda descriptor: signal.raise_signal(getattr(signal, name))

    arguments, model = training
    before = left_beside(training[1])
    found, messages = in_a_process(prepare, *arguments)
    assert (found, left_beside(model)) == (status, before)
    assert "Traceback" not in messages
    assert ("m.hvp: cannot write it" in messages) == (name == "a full disk")


@pytest.mark.parametrize("mode", ["threads", "processes"])
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 1), ("SIGKILL", -9)])
def test_no_task_holds_up_the_end(mode, name, status):
    def prepare():
        command = os.getpid()

        def task(number):
            if number:
                time.sleep(0.05)
                os.kill(command, getattr(signal, name))
            time.sleep(10 * PATIENCE)

        program.main.command("work")(lambda: list(parallel_map(task, range(2), 2, mode=mode)))

    assert in_a_process(prepare, "work")[0] == status

"""Train with a pretrained encoder, and score and time the saved model."""

import tempfile
import time
from pathlib import Path

from tasks import print_header, print_row, read_tasks, task_arguments, timed

import hvparse

_TASKS = ["clinc-10", "hint3-mattress", "top-weather-25", "top-reminder-25", "snips"]


def measure(task, given, path):
    options = {"encoder": given.encoder, "encoder_layers": given.layers, "jobs": given.jobs}
    started = time.perf_counter()
    parser, seconds = timed(
        lambda: hvparse.train(task.train, dev=task.dev, **options, **task.options), 1
    )
    wall = time.perf_counter() - started
    parser.save(path)
    parser = hvparse.load(path)
    evaluation = hvparse.evaluate(parser, task.test, jobs=given.jobs)
    in_scope = [example for example in task.test if example.meaning]
    exact_match = hvparse.evaluate(parser, in_scope, jobs=given.jobs)["exact_match"]
    texts = [example.text for example in task.test[:200]]
    _, parsing = timed(lambda: [parser.parse(text) for text in texts])
    print_row(
        task.name,
        exact_match,
        f"{evaluation.calibration_error / 100:.3f}",
        f"{seconds:.0f} ({wall:.0f})",
        1000 * parsing / len(texts),
        path.stat().st_size / 1e6,
        "; ".join(parser.stages[stage] for stage in ("encoder", "reranker")),
    )


def tiny_arguments(data):
    return None  # It needs a pretrained model.


def main():
    arguments = task_arguments(__doc__)
    arguments.add_argument("--encoder", default="sentence-transformers/all-MiniLM-L6-v2")
    arguments.add_argument("--layers", type=int)
    arguments.add_argument("--jobs", type=int, default=1)
    arguments.add_argument("--keep", type=Path, help="a folder to keep the models in")
    given = arguments.parse_args()
    print_header(
        "task", "in-scope exact match", "calibration error", "training, CPU (wall) s",
        "one text, ms", "MB", "encoder; reranker",
    )  # fmt: skip
    with tempfile.TemporaryDirectory() as folder:
        for task in read_tasks(given.data, given.tasks or _TASKS):
            measure(task, given, Path(given.keep or folder, f"{task.name}.hvp"))


if __name__ == "__main__":
    main()

"""Train on each task with the default settings, and score its test set."""

import numpy as np
from tasks import print_header, print_row, read_tasks, task_arguments, timed

import hvparse

_FOREIGN_TEXTS = 300
# Tasks with fields beside the text, and those of few examples, have benchmarks of their own.
TASKS = [
    *("cs-restaurant", "hass-en", "hhtt", "pizza", "snips"),
    *("top-navigation", "top-reminder", "top-reminder-25", "top-weather-25"),
]


def doubted(parser, task, others):
    """For each other domain: the share of its texts that get no meaning, or a doubtful one."""
    shares = []
    for other in others:
        if other.name != task.name and not (task.name + other.name).count("reminder") > 1:
            results = parser.parse_many(example.text for example in other.train[:_FOREIGN_TEXTS])
            shares.append(np.mean([not r.meaning or r.confidence < 0.5 for r in results]))
    return 100 * np.array(shares)


def tiny_arguments(data):
    return [data, "tiny"]


def main():
    arguments = task_arguments(__doc__)
    arguments.add_argument("--on-dev", action="store_true", help="for tuning: leave test unread")
    given = arguments.parse_args()
    present = [name for name in TASKS if (given.data / "tasks" / name).is_dir()]
    others = [task for task in read_tasks(given.data, present) if task.name != "top-reminder-25"]
    for other in others:
        np.random.default_rng(0).shuffle(other.train)
    print_header(
        "task", "exact match", "HVS alone", "calibration error", "refused %",
        "other tasks doubted % (least)", "training, CPU s", "stages",
    )  # fmt: skip
    for task in read_tasks(given.data, given.tasks or present):
        gold = task.dev if given.on_dev else task.test
        options = task.options | {"jobs": 1}
        if gold is None:
            continue
        options["dev"] = None if given.on_dev else task.dev
        parser, seconds = timed(lambda t=task, o=options: hvparse.train(t.train, **o), 1)
        evaluation = hvparse.evaluate(parser, gold)
        foreign = doubted(parser, task, others)
        results = parser.parse_many(example.text for example in gold)
        print_row(
            task.name,
            evaluation["exact_match"],
            hvparse.evaluate(hvparse.train(task.train, method="hvs", **options), gold)[
                "exact_match"
            ],
            f"{evaluation.calibration_error / 100:.3f}",
            100 * sum(result.confidence == 0 for result in results) / len(results),
            f"{foreign.mean():.0f} ({foreign.min():.0f})",
            f"{seconds:.0f}",
            "HVS mixed in; " * ("HVS model" in parser.stages)
            + f"reranker {parser.stages['reranker']}",
        )


if __name__ == "__main__":
    main()

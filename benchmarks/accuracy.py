"""Train on each task with the default settings, and score its test set."""

from tasks import print_header, print_row, read_tasks, task_arguments

import hvparse


def main():
    arguments = task_arguments(__doc__)
    arguments.add_argument("--on-dev", action="store_true", help="for tuning: leave test unread")
    given = arguments.parse_args()
    print_header(
        "task", "unaligned", "exact match", "concept accuracy", "slot-value F", "refused %",
        "exact, no negatives",
    )  # fmt: skip
    for task in read_tasks(given.data, given.tasks):
        gold = task.dev if given.on_dev else task.test
        if gold is None:
            continue
        parser = hvparse.train(task.train, **task.options)
        results = parser.parse_many(example.text for example in gold)
        scores = hvparse.score(gold, results, ordered=parser.ordered)
        plain = hvparse.train(task.train, negatives="none", **task.options)
        print_row(
            task.name,
            len(parser.unaligned),
            scores["exact_match"],
            scores["concept_accuracy"],
            scores.get("slot_value_f", ""),
            100 * sum(result.confidence == 0 for result in results) / len(results),
            hvparse.evaluate(plain, gold)["exact_match"],
        )


if __name__ == "__main__":
    main()

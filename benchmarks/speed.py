"""hvparse against string matching + CRFsuite + logistic regression, on one thread, in one run."""

import numpy as np
from gold_spans import abstract
from peer import Peer
from tasks import print_header, print_row, read_tasks, task_arguments, timed
from threadpoolctl import threadpool_limits

import hvparse
from hvparse.scoring.significance import Ratio, shuffling_test
from hvparse.semantic.course import Course
from hvparse.semantic.hvs.training import HvsTraining
from hvparse.semantic.settings import Settings
from hvparse.text.catalog import Catalog
from hvparse.text.numbers import Numbers

# The peer needs values that occur in the text, and one root.
_TASKS = ["top-weather-25", "hass-en", "top-reminder-25", "snips", "top-reminder"]


def race(task):
    texts = [example.text for example in task.test]
    parser, training = timed(
        lambda: hvparse.train(task.train, dev=task.dev, jobs=1, **task.options)
    )
    peer, peer_training = timed(lambda: Peer(task.train))
    results, batch = timed(lambda: parser.parse_many(texts, jobs=1), 5)
    meanings, peer_batch = timed(lambda: peer.parse_many(texts), 5)
    _, single = timed(lambda: [parser.parse(text) for text in texts[:250]], 5)
    _, peer_single = timed(lambda: [peer.parse_many([text]) for text in texts[:250]], 5)
    exact = [
        hvparse.score(task.test, found)["exact_match"]
        for found in (results, zip(texts, meanings, strict=True))
    ]
    print_row(
        task.name,
        f"{training:.2f} / {peer_training:.2f} ({peer_training / training:.1f}x)",
        f"{len(texts) / batch:,.0f} / {len(texts) / peer_batch:,.0f} ({peer_batch / batch:.1f}x)",
        f"{single * 4:.2f} / {peer_single * 4:.2f} ({peer_single / single:.1f}x)",
        f"{exact[0]:.1f} / {exact[1]:.1f}",
    )


def em_pass(examples):
    context = Catalog(), Numbers.of_language("en"), Settings(), 0, hvparse.Progress()
    estimator = HvsTraining(Course(examples, [], *context), None, 1, hvparse.Progress()).estimator
    start, everything = estimator.start(), np.ones(len(estimator.examples), dtype=bool)
    return timed(lambda: estimator.iterate(start, everything))[1]


def shuffling(sentences=2733):
    """The worst case: the two systems differ on every sentence."""
    sizes = np.random.default_rng(0).integers(10, 40, sentences)
    return timed(lambda: shuffling_test(Ratio(sizes - 1, sizes), Ratio(sizes - 2, sizes)))[1]


def main():
    given = task_arguments(__doc__).parse_args()
    print("Each cell is hvparse / peer.\n")
    print_header("task", "training, s", "texts a second", "one text, ms", "exact match")
    with threadpool_limits(1):
        hvparse.train([("warm the kernels up", 'up(what="kernels")')])
        for task in read_tasks(given.data, given.tasks or _TASKS):
            race(task)
    if given.tasks:
        return
    (snips,) = read_tasks(given.data, ["snips"])
    bare = [abstract(example) for example in snips.train]
    siblings = ", ".join(f"C{number}" for number in range(25))
    wide = [(" ".join(f"w{number}" for number in range(40)), f"ROOT({siblings})")]
    print()
    print_header("job", "CPU seconds")
    for job, seconds in {
        "an EM pass over snips, with values": em_pass(snips.train),
        "an EM pass over snips, abstract and unordered": em_pass(bare),
        "HVS training on snips, abstract and unordered": timed(
            lambda: hvparse.train(bare, method="hvs", jobs=1)
        )[1],
        "HVS training on 25 unordered, unpinned siblings": timed(
            lambda: hvparse.train(wide, method="hvs"), 1
        )[1],
        "a million shuffles of 2,733 sentences": shuffling(),
    }.items():
        print_row(job, f"{seconds:.2f}")


if __name__ == "__main__":
    main()

"""What the context, the prompt and a recogniser's n-best list each add, and what they cost."""

import json

import numpy as np
from tasks import print_header, print_row, read_tasks, task_arguments, timed

import hvparse
from hvparse.ml.listwise import Lists, cross_fitted_scores
from hvparse.semantic.rescore.hidden import train_hidden
from hvparse.trees.nbest import NBestList
from hvparse.trees.tree import Tree

TASKS = ["sgd-restaurants", "sgd-restaurant-calls", "dstc2-speech"]
ABSENT = {"context": None, "prompt": None, "hypotheses": ()}


def exact_match(meanings, examples):
    return 100 * np.mean([m.matches(e.meaning) for m, e in zip(meanings, examples, strict=True)])


def with_fields(examples, kept):
    absent = {name: nothing for name, nothing in ABSENT.items() if name not in kept}
    return [example.utterance._replace(**absent) for example in examples]


def with_own_answers(parser, examples, calls):
    """Each turn's context holds the parser's own last call, in place of the right one."""
    last = hvparse.Meaning()
    for example in examples:
        context = example.context
        if context and context[0].label in calls:
            context = hvparse.Meaning([*last, *context[1:]])
        last = parser.parse(example.utterance._replace(context=context)).meaning
        yield last


def previous_call(example, calls):
    return hvparse.Meaning(root for root in (example.context or ())[:1] if root.label in calls)


def as_tree(result, words):
    """The reranker's candidates must share their words, so each has all those of its list.

    A word's tag is its deepest concept, or says that this hypothesis lacks it.
    """
    tags = dict.fromkeys(result.text.split(), "filler")
    for path, concept in result.meaning.walk():
        if concept.start is not None:
            tags |= dict.fromkeys(result.text[concept.start : concept.end].split(), " ".join(path))
    leaves = tuple(Tree(tags.get(word, "absent"), word=word) for word in words)
    head = next((at for at, leaf in enumerate(leaves) if " " in leaf.label), 0)
    roots = " ".join(sorted(root.label for root in result.meaning)) or "nothing"
    return Tree("list", (Tree(roots, leaves, head=head),), head=0)


def hidden_values_trial(task):
    """Exact match on jackknifed lists, without and with Koo and Collins's model, and its error."""
    found = []
    right = []
    base = []
    half = len(task.train) // 2
    for held_out, training in (
        (task.train[:half], task.train[half:]),
        (task.train[half:], task.train[:half]),
    ):
        parser = hvparse.train(training, jobs=1, **task.options)
        for example in held_out:
            texts = [hypothesis.text for hypothesis in example.hypotheses] or [example.text]
            results = parser.parse_many(
                [example.utterance._replace(text=t, hypotheses=()) for t in texts], jobs=1
            )
            odds = np.array([(r.confidence + 1e-3) / rank for rank, r in enumerate(results, 1)])
            same = np.array([[a.meaning.matches(b.meaning) for a in results] for b in results])
            scores = np.log(same @ odds)
            words = list(dict.fromkeys(" ".join(texts).split())) or ["-"]
            nbest = NBestList.of([as_tree(result, words) for result in results], scores)
            found.append((slice(len(base), len(base) + len(results)), nbest))
            right += [result.meaning.matches(example.meaning) for result in results]
            base += scores.tolist()
    sizes = np.array([len(nbest) for _, nbest in found])
    lists = Lists(sizes, np.column_stack([base, base]), np.array(right))
    trainable = np.repeat(lists.totals(lists.right, np.logical_or), sizes)
    _, lists.features[:, 1] = train_hidden(found, lists.right, trainable, np.array(base), seed=0)
    before = lists.wins(np.array(base))
    after = lists.wins(cross_fitted_scores(lists, np.array([1.0, 0.0]), np.ones(2)))
    error = (after.astype(float) - before).std() / len(sizes) ** 0.5
    return 100 * before.mean(), 100 * after.mean(), 100 * error


def report(task, gold):
    options = task.options | {"jobs": 1, "dev": None if gold is task.dev else task.dev}
    parser, seconds = timed(lambda: hvparse.train(task.train, **options), 1)
    given = [name for name in ABSENT if any(getattr(example, name) for example in task.train)]
    print_row(task.name, "training, CPU s", "", "", seconds)
    for kept in dict.fromkeys([tuple(given), *((name,) for name in given), ()]):
        utterances = with_fields(gold, kept)
        results, seconds = timed(lambda u=utterances: parser.parse_many(u, jobs=1))
        evaluation = hvparse.Evaluation(gold, results)
        print_row(
            task.name,
            " and ".join(kept) or "text alone",
            evaluation["exact_match"],
            f"{evaluation.calibration_error / 100:.3f}",
            f"{1e6 * seconds / len(gold):.0f} µs a turn",
        )
    if "context" in parser.stages:
        calls = {root.label for example in task.train for root in example.meaning}
        own = exact_match(with_own_answers(parser, gold, calls), gold)
        copied = exact_match((previous_call(example, calls) for example in gold), gold)
        print_row(task.name, "its own earlier answers as context", own, "", "")
        print_row(task.name, "no parser: copying the previous call", copied, "", "")


def main():
    arguments = task_arguments(__doc__)
    arguments.add_argument("--on-dev", action="store_true", help="for tuning: leave test unread")
    arguments.add_argument("--hidden", action="store_true", help="try Koo and Collins's model")
    given = arguments.parse_args()
    print_header("task", "given", "exact match", "calibration error", "time")
    for task in read_tasks(given.data, given.tasks or TASKS):
        report(task, task.dev if given.on_dev else task.test)
        if given.hidden and any(example.hypotheses for example in task.train):
            before, after, error = hidden_values_trial(task)
            print_row(task.name, "jackknifed training lists", before, "", "")
            print_row(
                task.name, "reranked with hidden values", f"{after:.1f} ± {error:.1f}", "", ""
            )


def tiny_arguments(data):
    folder = data / "tasks" / "turns"
    folder.mkdir(exist_ok=True)
    turns = [
        {
            "hypotheses": [f"make it {number}", f"make it {number + 1}"],
            "meaning": f'timer(name="{name}", minutes={number + number % 2})',
            "context": f'timer(name="{name}", minutes=1)',
            "prompt": "Is that right?",
        }
        for number, name in enumerate(["tea", "rice", "eggs", "soup"] * 3, start=2)
    ]
    for part in ("train", "dev", "test"):
        (folder / f"{part}.jsonl").write_text("".join(json.dumps(turn) + "\n" for turn in turns))
    return [data, "turns", "--hidden"]


if __name__ == "__main__":
    main()

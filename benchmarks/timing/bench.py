"""The inputs and models that the parts share. Each is made when it is first asked for."""

import functools
import itertools
import pickle

from tasks import read_tasks

import hvparse
from hvparse.app.demo import TIMETABLE
from hvparse.formats.nbest import unread_lists
from timing.costs import HVPARSE, command


class Bench:
    def __init__(self, given, folder):
        self.given = given
        self.folder = folder
        self.treebank = given.data / "nbest" / given.treebank
        self.sizes = {"reranker": given.lists, "treebank parser": given.trees}
        folder.mkdir(exist_ok=True)

    @functools.cached_property
    def task(self):
        return next(read_tasks(self.given.data, self.given.tasks))

    def file(self, task, part):
        return self.given.data / "tasks" / task.name / f"{part}.jsonl"

    def made(self, name, make):
        if not (path := self.folder / name).exists():
            make(path)
        return path

    def written(self, name, lines):
        content = (line + "\n" for line in lines)
        return self.made(name, lambda path: path.write_text("".join(content), encoding="utf-8"))

    def texts(self, task, count):
        """A file of the task's texts, over again if they are too few."""
        texts = itertools.cycle(task.texts)
        return self.written(f"{task.name}-{count}.txt", itertools.islice(texts, count))

    @staticmethod
    @functools.cache
    def compile_parser():
        examples = hvparse.read(TIMETABLE / "examples.jsonl")
        parser = hvparse.train(examples, catalog=TIMETABLE / "catalog.json", jobs=1)
        parser.parse("compile the kernels now", nbest=2)
        parser.align(examples[:1])

    def train(self, task, jobs=1):
        return hvparse.train(task.train, dev=task.dev, jobs=jobs, **task.options)

    def model(self, task):
        return self.made(f"{task.name}.hvp", lambda path: self.train(task).save(path))

    def peer_model(self, task):
        from peer import Peer  # Parts with no peer need not have it installed.

        return self.made(
            f"{task.name}.peer", lambda p: p.write_bytes(pickle.dumps(Peer(task.train)))
        )

    def first_trees(self, count):
        """Files of the first training lists, and of their gold trees."""
        lists = itertools.islice(unread_lists(self.treebank / "train.nbest.gz"), count)
        golds = (self.treebank / "train.gold.mrg").read_text(encoding="utf-8").splitlines()
        name = f"{self.given.treebank}-{count}"
        lines = (line for unread in lists for _, line in (*unread.lines, (0, "")))
        return self.written(f"{name}.nbest", lines), self.written(f"{name}.mrg", golds[:count])

    def train_on_trees(self, kind, jobs, count=None):
        """The model file of a "reranker" or a "treebank parser", and what training it cost."""
        lists, golds = self.first_trees(count or self.sizes[kind])
        model = golds.with_name(f"{golds.stem} {kind} {jobs}.hvp")
        dev = self.treebank / "dev.nbest.gz", self.treebank / "dev.gold.mrg"
        given = ["train", golds, "--dev", dev[1]]
        if kind == "reranker":
            given = ["rerank", "train", lists, golds, "--dev", *dev]

        def train(path):
            if not count:
                self.train_on_trees(kind, 1, min(60, self.sizes[kind]))  # Compiles the kernels.
            cost = command(*HVPARSE, *given, "-o", model, "--jobs", jobs, repeats=1)
            path.write_bytes(pickle.dumps(cost))

        return model, pickle.loads(self.made(f"{model.stem}.cost", train).read_bytes())

    def sentences(self, part):
        """A file of up to 1,500."""
        trees = hvparse.read(self.treebank / f"{part}.gold.mrg")[-1500:]
        return self.written(f"{self.given.treebank}-{part}.txt", (" ".join(t.words) for t in trees))

"""The paper's experiment: learn from ordered abstract trees, and score against the gold spans."""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

from gold_spans import abstract, read_snips, read_top
from tasks import print_header, print_row

import hvparse
from hvparse.scoring.meanings import MeaningScores
from hvparse.scoring.significance import shuffling_test
from hvparse.trees.examples import as_examples

_TARGETS_TRIED = 4  # As in the paper's Table 2.


class Experiment:
    def __init__(self, train, dev, test):
        self.train = train
        self.gold = {"test": test, "dev": dev}
        self.leaves = [
            (concept.label, example.text[concept.start : concept.end])
            for example in train
            for path, concept in example.meaning.walk()
            if len(path) > 1 and not concept.children
        ]

    def run(self, parts, **options):
        """Span matches on each part. The intent covers its whole sentence, so it is left out."""
        parser = hvparse.train(map(abstract, self.train), method="hvs", ordered=True, **options)
        found = {}
        for part in parts:
            results = as_examples(parser.parse_many(example.text for example in self.gold[part]))
            found[part] = MeaningScores(self.gold[part], results).spans(roots=False)
        return found

    def catalog(self, step):
        """Every `step`-th distinct value of each slot in the training set."""
        values = defaultdict(set)
        for label, value in self.leaves:
            values[label].add(value)
        return {label: sorted(texts)[::step] for label, texts in values.items()}

    def print_tables(self):
        both = ("test", "dev")
        baseline = self.run(both, negatives="none")
        auto = self.run(both)
        print("\nTable 2: dev, by the target of the negative examples\n")
        print_header("", "LP", "LR", "LF", "p")
        _print_scores("baseline", ["dev"], baseline)
        for label, _ in Counter(label for label, _ in self.leaves).most_common(_TARGETS_TRIED):
            _print_scores(label, ["dev"], self.run(["dev"], negatives=[label]), baseline)
        _print_scores("auto", ["dev"], auto, baseline)

        print("\nTable 3: test and dev\n")
        print_header("", *(f"{part} {name}" for part in both for name in ("LP", "LR", "LF", "p")))
        _print_scores("baseline", both, baseline)
        _print_scores("auto", both, auto, baseline)
        for name, options in {
            "paper's setting": {"paper": True},
            "half catalog": {"catalog": self.catalog(2)},
            "full catalog": {"catalog": self.catalog(1)},
        }.items():
            without = self.run(both, negatives="none", **options)
            _print_scores(f"{name}, baseline", both, without)
            _print_scores(f"{name}, auto", both, self.run(both, **options), without)


def _print_scores(name, parts, found, baseline=None):
    cells = []
    for part in parts:
        ours = found[part]
        p_value = ""
        if baseline:
            p_value = shuffling_test(baseline[part].f, ours.f)
            p_value = "< 0.001" if p_value < 0.001 else f"{p_value:.3f}"
        cells += [ours.precision.percent, ours.recall.percent, ours.f.percent, p_value]
    print_row(name, *cells)


def tiny_arguments(data):
    cities = ["oslo", "bern", "riga"]
    for part in ("train", "valid", "test"):
        (folder := data / "native/snips-bio" / part).mkdir(parents=True)
        (folder / "seq.in").write_text("".join(f"go to {city}\n" for city in cities))
        (folder / "seq.out").write_text("O O B-city\n" * len(cities))
        (folder / "label").write_text("go\n" * len(cities))
    (data / "native/top").mkdir()
    rows = "".join(f"trips\tgo to {city}\t[IN:GO go to [SL:CITY {city} ] ]\n" for city in cities)
    for part in ("train", "eval", "test"):
        header = "domain\tutterance\tsemantic_parse\n"
        (data / f"native/top/navigation_{part}.tsv").write_text(header + rows)
    return [data]


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("data", type=Path, help="the folder that holds native/")
    native = arguments.parse_args().data / "native"
    print("## snips")
    parts = (read_snips(native / "snips-bio" / part) for part in ("train", "valid", "test"))
    Experiment(*parts).print_tables()
    print("\n## top")
    parts = (read_top(native / f"top/navigation_{part}.tsv") for part in ("train", "eval", "test"))
    Experiment(*parts).print_tables()


if __name__ == "__main__":
    main()

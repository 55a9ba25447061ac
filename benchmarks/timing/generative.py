"""Training the HVS model alone, where alignment is hardest."""

from gold_spans import abstract

import hvparse
from timing.costs import print_race, print_race_header, seconds


def run(bench):
    siblings = ", ".join(f"C{number}" for number in range(25))
    wide = [(" ".join(f"w{number}" for number in range(40)), f"ROOT({siblings})")]
    corpora = {
        f"{bench.task.name}, with values": bench.task.train,
        f"{bench.task.name}, abstract and unordered": list(map(abstract, bench.task.train)),
        "25 unordered, unpinned siblings": wide,
    }
    print_race_header()
    for name, examples in corpora.items():
        hvparse.train(examples[:50], method="hvs", jobs=1)  # Compiles the kernels.
        cost = seconds(lambda examples=examples: hvparse.train(examples, method="hvs", jobs=1))
        print_race("train, `--method hvs`", name, cost)

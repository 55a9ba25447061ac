"""SuPar's CRF constituency parser, trained on the trees that `treebank_parser.py` trains on.

    uv run --extra encoder --with supar==1.1.4 python benchmarks/supar_peer.py DATA/nbest/wsj-sample

It has SuPar's default network, a BiLSTM over words and letters, with no pretrained embeddings. The
dev trees choose the epoch. It runs on one thread, and hvparse scores its trees.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import torch
from supar import CRFConstituencyParser

import hvparse
from hvparse.rerank import Tree
from hvparse.syntax.cleaning import clean
from hvparse.trees.tree import is_wrapped

NETWORK = {"encoder": "lstm", "feat": ["char"], "embed": None, "n_embed": 100, "mbr": True}
OPTIMISER = {"lr": 2e-3, "mu": 0.9, "nu": 0.9, "eps": 1e-12, "weight_decay": 0}
SCHEDULE = {"decay": 0.75, "decay_steps": 5000, "checkpoint": False, "verbose": True}
# A fifth of SuPar's default. A small treebank then gets enough updates in a few epochs.
WORDS_A_BATCH = 1000
HAS_BFLOAT16 = torch.cpu.get_capabilities().get("avx512_bf16", False)


def rooted(tree: Tree) -> Tree:
    return Tree("TOP", tree.children if is_wrapped(tree) else (tree,))


def write_trees(path: Path, trees: list[Tree]) -> str:
    path.write_text("".join(f"{rooted(clean(tree))}\n" for tree in trees), "utf-8")
    return str(path)


def use_mixed_precision(parser: CRFConstituencyParser) -> None:
    """Where the processor has it, it halves the time. The CRF stays in full precision."""
    forward = torch.autocast("cpu", torch.bfloat16, enabled=HAS_BFLOAT16)(parser.model.forward)
    parser.model.forward = lambda *inputs: [scores.float() for scores in forward(*inputs)]


def tiny_arguments(data):
    return None  # SuPar saves no model until one scores on dev.


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("folder", type=Path)
    arguments.add_argument("--epochs", type=int, default=24)
    folder, epochs = vars(arguments.parse_args()).values()
    os.environ["TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"] = "1"  # SuPar pickles the model that it makes.
    torch.manual_seed(0)
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        trees = {p: hvparse.read(folder / f"{p}.gold.mrg") for p in ("train", "dev", "test")}
        files = {part: write_trees(scratch / part, own) for part, own in trees.items()}
        model = str(scratch / "model")
        # Training parses a test set after every epoch, so it is given one tree for that.
        data = files | {"test": write_trees(scratch / "one", trees["dev"][:1])}
        started = time.process_time()
        parser = CRFConstituencyParser.build(model, **data, **NETWORK, **OPTIMISER, **SCHEDULE)
        use_mixed_precision(parser)
        parser.train(**data, epochs=epochs, batch_size=WORDS_A_BATCH)
        seconds = time.process_time() - started

        parser = CRFConstituencyParser.load(model)
        use_mixed_precision(parser)
        print("| part | epochs | training, CPU s | scores | sentences a CPU s |")
        print("|---|--:|--:|---|--:|")
        for part in ("dev", "test"):
            started = time.process_time()
            parser.predict(files[part], pred=str(scratch / "parses"), verbose=False)
            rate = len(trees[part]) / (time.process_time() - started)
            scores = hvparse.score(files[part], scratch / "parses")
            print(f"| {part} | {epochs} | {seconds:,.0f} | {scores} | {rate:.0f} |")


if __name__ == "__main__":
    main()

"""Make the reranker's supersense table from WordNet 3.0, as Debian's wordnet-base installs it.

uv run python scripts/make_supersenses.py /usr/share/wordnet
"""

import argparse
import gzip
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from hvparse.rerank.supersenses import MOST_SENSES, SUPERSENSES, TABLE


def records(path: Path) -> Iterator[list[str]]:
    """The fields of each line. Indented lines are the licence."""
    return (line.split() for line in path.read_text().splitlines() if not line.startswith(" "))


def supersenses_by_lemma(folder: Path, part: str) -> dict[str, list[str]]:
    """Each one-word lemma's supersenses, commonest first, as WordNet orders its senses."""
    supersense_of = {
        offset: SUPERSENSES[int(file_number)]
        for offset, file_number, *_ in records(folder / f"data.{part}")
    }
    return {
        lemma: list(dict.fromkeys(supersense_of[offset] for offset in rest[-int(count) :]))
        for lemma, _, count, *rest in records(folder / f"index.{part}")
        if "_" not in lemma
    }


def table_lines(folder: Path, part: str) -> Iterator[str]:
    """A line for each set of supersenses: their names, a tab, and the words that have them."""
    senses = supersenses_by_lemma(folder, part)
    for form, *lemmas in records(folder / f"{part}.exc"):
        inherited = [sense for lemma in lemmas for sense in senses.get(lemma, [])]
        if inherited and "_" not in form:
            senses[f"+{form}"] = list(dict.fromkeys(inherited))
    words = defaultdict(list)
    for word, names in sorted(senses.items()):
        words[" ".join(names[:MOST_SENSES])].append(word)
    return (f"{names}\t{' '.join(words[names])}\n" for names in sorted(words))


def notice(folder: Path) -> str:
    lines = (folder / "data.noun").read_text().splitlines()
    numbered = (line.strip() for line in lines if line.startswith(" "))
    return "".join(line.partition(" ")[2] + "\n" for line in numbered)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wordnet", type=Path, help="the folder that holds data.noun")
    folder = parser.parse_args().wordnet
    table = "".join(line for part in ("noun", "verb") for line in table_lines(folder, part))
    TABLE.write_bytes(gzip.compress(table.encode(), mtime=0))
    TABLE.with_name("WORDNET-LICENSE").write_text(notice(folder))


if __name__ == "__main__":
    main()

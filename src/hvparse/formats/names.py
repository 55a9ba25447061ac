"""The formats' names, apart from their code so that `--help` need not load it."""

READERS = (
    "jsonl",
    "rasa",
    "snips",
    "top",
    "bio",
    "conll",
    "massive",
    "slurp",
    "chat",
    "csv",
    "tsv",
)
WRITERS = ("jsonl", "top", "bio", "rasa")
RESULT_FORMATS = ("jsonl", "meaning", "top", "rasa", "tools", "json")

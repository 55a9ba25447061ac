"""The formats' names, apart from their code so that `--help` need not load it."""

READERS = (
    "jsonl",
    "rasa",
    "snips",
    "dialogflow",
    "templates",
    "tools",
    "top",
    "mtop",
    "bio",
    "conll",
    "massive",
    "slurp",
    "chat",
    "csv",
    "tsv",
    "xlsx",
)
WRITERS = ("jsonl", "top", "bio", "rasa")
RESULT_FORMATS = ("jsonl", "meaning", "top", "rasa", "tools", "json")

"""The table of formats, and telling which of them a file or a record is in.

A file's syntax follows from its extension, or else from its first lines. JSON and YAML hold
records, and each record's keys tell its format.
"""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from hvparse.errors import PathLike
from hvparse.formats import bio, dialogflow, examples, massive, mtop, snips, tool_calls, top
from hvparse.formats.chat.messages import is_chat
from hvparse.formats.chat.turns import read_chat
from hvparse.formats.collector import Collector
from hvparse.formats.delimited import find_header, read_delimited
from hvparse.formats.files import NumberedLine, extension_of
from hvparse.formats.rasa import nlu
from hvparse.formats.table import TITLE_LINES
from hvparse.formats.templates.grammar import is_templates, read_templates
from hvparse.formats.workbook import read_workbook

Record = dict[str, Any]


class RecordFormat(NamedTuple):
    recognises: Callable[[Record], bool]
    read: Callable[[Record, Collector], None]


RECORD_FORMATS = {
    "jsonl": RecordFormat(examples.is_example, examples.read_example),
    "chat": RecordFormat(is_chat, read_chat),
    "massive": RecordFormat(massive.is_annotated, massive.read_annotated),
    "rasa": RecordFormat(nlu.is_rasa, nlu.read_rasa),
    "snips": RecordFormat(snips.is_snips, snips.read_snips),
    "templates": RecordFormat(is_templates, read_templates),
    "tools": RecordFormat(tool_calls.is_tools, tool_calls.read_tools),
}
"""In the order in which they are tried."""
LINE_FORMATS: dict[str, Callable[[Sequence[NumberedLine], PathLike, Collector], None]] = {
    "csv": read_delimited,
    "top": top.read_top,
    "mtop": mtop.read_mtop,
    "bio": bio.read_conll,
    "markdown": nlu.read_markdown,
}
ARCHIVE_FORMATS: dict[str, Callable[[PathLike, Collector], None]] = {
    "xlsx": read_workbook,
    "dialogflow": dialogflow.read_agent,
}
OTHER_NAMES = {"slurp": "massive", "conll": "bio", "tsv": "csv"}

BY_EXTENSION = {
    **dict.fromkeys(("jsonl", "ndjson"), "jsonl"),
    **dict.fromkeys(("yml", "yaml"), "yaml"),
    **dict.fromkeys(("conll", "bio", "iob"), "bio"),
    **dict.fromkeys(("csv", "tsv"), "csv"),
    **dict.fromkeys(("xlsx", "xlsm"), "xlsx"),
    "json": "json",
    "top": "top",
}
"""The syntax of each extension that is for data alone. `.md`, `.txt` and `.zip` hold anything."""


class UnreadFormat(NamedTuple):
    name: str
    cure: str


_EXPORT_IT = "export its examples as CSV, with the columns `text` and `intent`"
_SAVE_IT = "save it as .xlsx or CSV"
_AGENT_FILE = UnreadFormat("one file of a Dialogflow agent", "give the agent's zip file or folder")
UNREAD_FILES = {
    "xls": UnreadFormat("an Excel 97 workbook", _SAVE_IT),
    "xlsb": UnreadFormat("a binary Excel workbook", _SAVE_IT),
    "ods": UnreadFormat("an OpenDocument spreadsheet", _SAVE_IT),
    "numbers": UnreadFormat("a Numbers spreadsheet", _SAVE_IT),
    "parquet": UnreadFormat("a Parquet file", "write it as JSON Lines"),
    "arrow": UnreadFormat("an Arrow file", "write it as JSON Lines"),
    "spacy": UnreadFormat("a spaCy DocBin", "write it as CoNLL"),
    "lu": UnreadFormat("LUIS's .lu format", _EXPORT_IT),
    "ini": UnreadFormat("Rhasspy's sentences.ini", "write the templates in hassil's syntax"),
    "blob": UnreadFormat("a Dialogflow CX agent in its binary form", "export it as a JSON package"),
}
"""Known formats that are not read, by extension."""
UNREAD_RECORDS = {
    "luis_schema_version": UnreadFormat("a LUIS application", _EXPORT_IT),
    "projectFileVersion": UnreadFormat("an Azure CLU project", _EXPORT_IT),
    "dialog_nodes": UnreadFormat("a Watson Assistant skill", _EXPORT_IT),
    "workspace_id": UnreadFormat("a Watson Assistant skill", _EXPORT_IT),
    "interactionModel": UnreadFormat("an Alexa interaction model", _EXPORT_IT),
    "sampleUtterances": UnreadFormat("an Amazon Lex intent", _EXPORT_IT),
    "importType": UnreadFormat("an Amazon Lex bot", _EXPORT_IT),
    "isTemplate": _AGENT_FILE,
    "trainingPhrases": _AGENT_FILE,
    "mlMinConfidence": _AGENT_FILE,
    "openapi": UnreadFormat("an OpenAPI document", "give its operations as a list of tools"),
    "stories": UnreadFormat("a file of Rasa's stories, with no `nlu` key", "give the bot's folder"),
}
"""The same, by a key that gives a record away."""

YAML_KEY = re.compile(
    r"""\s*["']?(nlu|responses)["']?\s*:\s*(#.*|\[.*)?$|[\s-]*(sentences|utterances)\s*:"""
    r"""|(lists|expansion_rules|skip_words|tools)\s*:|type\s*:\s*["']?(intent|entity)\b""",
    re.IGNORECASE,
)
"""A line that only YAML with training data has."""
_JSON_START = re.compile(r'\{\s*("|$|\})|\[\s*(\{|$)')


def archive_format_of(path: PathLike) -> str:
    """The format of a zip file, or of a folder that is read whole; "" for any other file."""
    if Path(path).is_dir():
        return "dialogflow" if dialogflow.is_agent(Path(path)) else "bio"
    return {"zip": "dialogflow", "xlsx": "xlsx", "xlsm": "xlsx"}.get(extension_of(path), "")


def syntax_of(lines: Sequence[NumberedLine], path: PathLike) -> str:
    """A name in `BY_EXTENSION` or `LINE_FORMATS`, or "" if the file looks like none of them."""
    named = BY_EXTENSION.get(extension_of(path), "")
    opening = [line for _, line in lines[:TITLE_LINES] if line.strip()]
    first = opening[0].strip() if opening else "{}"
    if named in ("yaml", "bio", "xlsx"):
        return named
    if named in ("jsonl", "json") or (not named and _JSON_START.match(first)):
        a_record_a_line = named == "jsonl" or (first.endswith("}") and len(opening) != 1)
        return "jsonl" if a_record_a_line and not re.match(r"\[\s*(\{|$)", first) else "json"
    if extension_of(path) == "md" or (not named and any(map(nlu.HEADING.match, opening))):
        return "markdown" if any(nlu.HEADING.match(line) for _, line in lines) else ""
    if find_header(lines):
        return "csv"
    if any(map(mtop.is_mtop, opening)):
        return "mtop"
    if not named and any(map(YAML_KEY.match, opening)):
        return "yaml"
    if named != "top" and bio.looks_like_conll(opening):
        return "bio"
    return "top" if any("[IN:" in line or top.OPENING.search(line) for line in opening) else named


def format_of(record: Any) -> str:
    """A name in `RECORD_FORMATS`, or "" if none of them knows the record."""
    if not isinstance(record, dict):
        return ""
    return next((name for name, kind in RECORD_FORMATS.items() if kind.recognises(record)), "")


def unread_kind(record: Any) -> UnreadFormat | None:
    """The record's format, if it is known but not read."""
    if not isinstance(record, dict) or "text" in record:
        return None
    metadata = record.get("metadata")
    keys = [*record, *(metadata if isinstance(metadata, dict) else ())]
    return next((UNREAD_RECORDS[key] for key in keys if key in UNREAD_RECORDS), None)

"""A Rasa bot's folder: where it is, and the settings that a stand-in for its NLU needs."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hvparse.formats.collector import Collector
from hvparse.formats.files import opening_lines
from hvparse.formats.rasa.nlu import read_responses
from hvparse.formats.yaml_text import parse_yaml
from hvparse.trees.schema import Duckling

NOT_TRAINING_DATA = ("results", "tests", "models", "train_test_split")
"""The folders that Rasa's own commands write, or keep tests in."""
_DEFAULT_PIPELINE = ({"name": "FallbackClassifier"},)
"""The part of Rasa's that matters here."""
_DEFAULT_THRESHOLD = 0.3
_CONFIG_KEY = re.compile(r"(pipeline|policies|recipe|language)\s*:")


def is_bot(folder: Path) -> bool:
    has_data = (folder / "data").is_dir()
    if any(folder.glob("domain.y*ml")) or (any(folder.glob("domain/*.y*ml")) and has_data):
        return True
    # Many other projects have a config.yml.
    opening = (line for file in _configs(folder) for _, line in opening_lines(file, 200))
    keys = {match[1] for match in map(_CONFIG_KEY.match, opening) if match}
    return bool(keys - {"language"} or (keys and has_data))


def bot_above(path: Path) -> Path | None:
    """The bot in whose `data` folder a file or folder lies."""
    path = path.resolve()
    roots = (above.parent for above in (path, *path.parents) if above.name == "data")
    return next(filter(is_bot, roots), None)


def read_settings(bot: Path, found: Collector) -> None:
    """The language and Duckling's settings from config.yml, and the domain's responses."""
    for config in _documents(_configs(bot), found):
        if isinstance(config.get("language"), str):
            found.background.declare_language(config["language"])
        pipeline = config.get("pipeline")
        for component in pipeline if isinstance(pipeline, list) else _DEFAULT_PIPELINE:
            name = str(component.get("name")).lower() if isinstance(component, dict) else ""
            if "duckling" in name:
                _add_duckling(component, found.background.schema.duckling)
            elif name.endswith("fallbackclassifier"):
                with found.at_item(component):
                    found.background.schema.fallback_threshold = _threshold(component)
    domains = [*bot.glob("domain.y*ml"), *bot.glob("domain/**/*.y*ml")]
    for domain in _documents(sorted(domains), found):
        with found.at_item(domain):
            read_responses(domain, found)


def _threshold(component: dict[str, Any]) -> float:
    written = str(component.get("threshold", _DEFAULT_THRESHOLD))
    if re.fullmatch(r"0?\.\d+|[01]\.?0*", written, re.ASCII):
        return float(written)
    return _DEFAULT_THRESHOLD  # It may come from the environment, as ${THRESHOLD}.


def _add_duckling(component: dict[str, Any], settings: Duckling) -> None:
    listed = component.get("dimensions")
    dimensions = list(map(str, listed)) if isinstance(listed, list) else []
    earlier = settings.get("dimensions")
    wants_all = not dimensions or earlier == []
    settings["dimensions"] = [] if wants_all else list(dict.fromkeys((earlier or []) + dimensions))
    for key in ("locale", "timezone"):
        if isinstance(component.get(key), str) and component[key] not in ("", "null"):
            settings[key] = str(component[key])


def _configs(folder: Path) -> list[Path]:
    return [file for file in (folder / "config.yml", folder / "config.yaml") if file.is_file()]


def _documents(files: Iterable[Path], found: Collector) -> list[dict[str, Any]]:
    documents = (document for file in files for document in parse_yaml(found.lines(file), file))
    return [document for document in documents if isinstance(document, dict)]

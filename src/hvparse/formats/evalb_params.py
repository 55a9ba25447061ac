"""evalb's parameter file."""

import re
from dataclasses import dataclass, field

from hvparse.errors import InputError, PathLike, excerpt, place
from hvparse.formats.files import numbered_lines

_COUNT = re.compile(r"\d{1,18}").fullmatch


@dataclass
class EvalbParams:
    """The settings, with evalb's defaults. Each pair of equivalents is held in both orders."""

    max_error: int = 10
    cutoff_len: int = 40
    labeled: int = 1
    debug: int = 0
    delete_label: set[str] = field(default_factory=set)
    delete_label_for_length: set[str] = field(default_factory=set)
    quote_label: set[str] = field(default_factory=set)
    eq_label: set[tuple[str, str]] = field(default_factory=set)
    eq_word: set[tuple[str, str]] = field(default_factory=set)


def read_evalb_params(path: PathLike) -> EvalbParams:
    params = EvalbParams()
    settings = [entry for entry in numbered_lines(path) if entry[1].strip()[:1] not in ("", "#")]
    if not settings:
        raise InputError(f"{place(path)}: no settings; give a parameter file such as COLLINS.prm")
    for number, line in settings:
        keyword, *values = line.split()
        name = keyword.lower()
        match name, values:
            case "max_error" | "cutoff_len" | "labeled" | "debug", [count] if _COUNT(count):
                setattr(params, name, int(count))
            case "delete_label" | "delete_label_for_length" | "quote_label", [label]:
                getattr(params, name).add(label)
            case "eq_label" | "eq_word", [first, second]:
                getattr(params, name).update({(first, second), (second, first)})
            case _:
                raise InputError(
                    f"{place(path, number)}: {excerpt(line)} is not an evalb setting; write one "
                    "keyword and its value, as in CUTOFF_LEN 40, DELETE_LABEL TOP or "
                    "EQ_LABEL ADVP PRT"
                )
    return params

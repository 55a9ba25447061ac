"""Unicode's normal forms, in time that grows only with the length of the text."""

import unicodedata
from typing import Literal

import regex

_LONGEST_RUN = 250
# The two halfwidth sound marks count as letters, until NFKC makes combining marks of them.
_RUN_OF_MARKS = regex.compile(rf"([\p{{M}}\uff9e\uff9f]{{{_LONGEST_RUN}}})")


def normalised(form: Literal["NFC", "NFKC"], text: str) -> str:
    """Python sorts combining marks in quadratic time, so a run that no language has is cut up."""
    if len(text) <= _LONGEST_RUN or text.isascii():
        return unicodedata.normalize(form, text)
    return "".join([unicodedata.normalize(form, piece) for piece in _RUN_OF_MARKS.split(text)])

"""Tables of phrases and their values, for the tests of the value grammar."""

import datetime

NOW = datetime.datetime(2026, 3, 10, 9, 30)


def cases(*tables):
    """A line is `text = values`."""
    return [tuple(line.split(" = ")) for table in tables for line in table.strip().splitlines()]


def shown(values):
    return "; ".join(map(_shown, values)) or "nothing"


def _shown(found):
    if found.type == "ordinal":
        return f"ordinal {found.value}"
    if found.type == "duration":
        return f"{found.value.total_seconds():.0f}s"
    if found.type == "money":
        return f"{found.value.amount} {found.value.currency}"
    return str(found.value).removesuffix(":00")

"""Time zones: one that a text names, and the system's own."""

import datetime
import zoneinfo


def zone_of(said: float | str) -> datetime.tzinfo:
    """From hours east of UTC, or from a name in the IANA database."""
    if isinstance(said, str):
        return zoneinfo.ZoneInfo(said)
    return datetime.timezone(datetime.timedelta(hours=said))


class _LocalZone(datetime.tzinfo):
    """The system's zone. What `astimezone()` gives is one day's offset, and wrong in six months."""

    def utcoffset(self, moment: datetime.datetime | None) -> datetime.timedelta | None:
        if moment is None:
            return None
        # A time that the clocks skip keeps the offset from before the change, as in `zoneinfo`.
        wall = moment.replace(tzinfo=None, microsecond=0)
        seconds = wall.replace(tzinfo=datetime.UTC).timestamp() - wall.timestamp()
        return datetime.timedelta(seconds=seconds)

    def tzname(self, moment: datetime.datetime | None) -> str | None:
        return moment.replace(tzinfo=None).astimezone().tzname() if moment else None

    def dst(self, moment: datetime.datetime | None) -> None:
        return None

    def fromutc(self, moment: datetime.datetime) -> datetime.datetime:
        local = moment.replace(tzinfo=datetime.UTC).astimezone()
        first = local.replace(tzinfo=self)
        # When the clocks go back, an hour comes twice.
        return first if first.utcoffset() == local.utcoffset() else first.replace(fold=1)

    def __repr__(self) -> str:
        return "LOCAL_ZONE"


LOCAL_ZONE = _LocalZone()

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
        return moment.replace(tzinfo=None).astimezone().utcoffset() if moment else None

    def tzname(self, moment: datetime.datetime | None) -> str | None:
        return moment.replace(tzinfo=None).astimezone().tzname() if moment else None

    def dst(self, moment: datetime.datetime | None) -> None:
        return None

    def fromutc(self, moment: datetime.datetime) -> datetime.datetime:
        return moment.replace(tzinfo=datetime.UTC).astimezone().replace(tzinfo=self)

    def __repr__(self) -> str:
        return "LOCAL_ZONE"


LOCAL_ZONE = _LocalZone()

"""Time zones, and moments in them."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from oddwatch.errors import UsageError


@dataclass(frozen=True)
class Clock:
    zone: tzinfo | None = None  # None is this computer's

    @classmethod
    def of(cls, timezone: str | None) -> Clock:
        if timezone is None:
            return cls(None)
        with suppress(ValueError):
            return cls(datetime.strptime(timezone, "%z").tzinfo)
        try:
            return cls(UTC if timezone.upper() == "UTC" else ZoneInfo(timezone))
        except ZoneInfoNotFoundError, ValueError, OSError:
            raise UsageError(
                f"{timezone!r} is not a time zone. Give one like Europe/Paris, UTC or +02:00."
            ) from None

    def at(self, epoch_s: float) -> datetime:
        return datetime.fromtimestamp(round(epoch_s, 3), UTC).astimezone(self.zone)

    def epoch_s(self, moment: datetime) -> float:
        return (moment if moment.tzinfo else moment.replace(tzinfo=self.zone)).timestamp()

"""Time zones, and moments in them."""

from bisect import bisect_left
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from oddwatch.errors import UsageError
from oddwatch.video.frames import Span

_DAY_S = 86400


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

    def offsets(self, span: Span) -> list[tuple[float, float]]:
        """Each offset from UTC that holds in `span`, after the moment from which it does."""

        def offset_s(epoch_s: float) -> float:
            return (self.at(epoch_s).utcoffset() or timedelta()).total_seconds()

        found = [(0.0, offset_s(span.start_s))]
        for day_s in range(int(span.start_s), int(span.end_s) + 1, _DAY_S):
            if (later_s := offset_s(day_s + _DAY_S)) != found[-1][1]:
                seconds = range(day_s, day_s + _DAY_S + 1)
                at = bisect_left(seconds, True, key=lambda s: offset_s(s) != found[-1][1])
                found.append((seconds[at], later_s))
        return found

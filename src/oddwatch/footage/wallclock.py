"""When a clip was filmed, from its name or its metadata."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from oddwatch.errors import UsageError
from oddwatch.video.clip import Clip

_DATE = r"(?<!\d)(?P<Y>(?:19|20)\d\d)[-_./]?(?P<m>\d\d)[-_./]?(?P<d>\d\d)"
_TIME = r"(?P<H>\d\d)[-_.:h]?(?P<M>\d\d)[-_.:m]?(?P<S>\d\d)"
_OFFSET = r"(?P<z>Z(?![a-z])|[-+][01]\d:?[0134][05](?!\d))"
_HALF = r"(?:\W?(?P<p>[AP]M|[ap]m)(?![A-Za-z]))?"
# Each is tried on the path without its extension, and must reach into the last name.
_PATTERNS = (
    re.compile(rf"{_DATE}T{_TIME}{_OFFSET}[^/]*$"),
    re.compile(rf"{_DATE}(?:[-_ T.]|[-_ ]at[-_ ]|--|__)?{_TIME}{_HALF}[^/]*$"),
    re.compile(rf"{_DATE}[-_ T](?P<H>\d\d)[-_.:h]?(?P<M>\d\d)(?!\d){_HALF}[^/]*$"),
    # Under a date's folder, six digits after a word are more likely a counter.
    re.compile(rf"{_DATE}/(?:[^/]*/){{0,3}}(?:[^/]*[^\d/](?=\d\d\D))??{_TIME}(?!\d)[^/]*$"),
)
_FRIGATE = re.compile(rf"{_DATE}/(?P<H>\d\d)/[^/]+/(?P<M>\d\d)\.(?P<S>\d\d)$")
_EPOCH = re.compile(r"(?<!\d)(1[3-9]\d{8})(\d{3})?(?!\d)")
_FORMAT_CODES = {
    "Y": r"\d{4}",
    "z": r"Z|[-+]\d\d:?\d\d",
    "b": "[A-Za-z]{3}",
    "p": "[AaPp][Mm]",
    "f": r"\d{1,6}",
    "j": r"\d{3}",
}


@dataclass(frozen=True)
class Clock:
    zone: tzinfo | None = None  # None is this computer's
    name_format: str | None = None

    @classmethod
    def of(cls, timezone: str | None, name_format: str | None = None) -> Clock:
        if timezone is None:
            return cls(None, name_format)
        with suppress(ValueError):
            return cls(datetime.strptime(timezone, "%z").tzinfo, name_format)
        try:
            return cls(UTC if timezone.upper() == "UTC" else ZoneInfo(timezone), name_format)
        except ZoneInfoNotFoundError, ValueError, OSError:
            raise UsageError(
                f"{timezone!r} is not a time zone. Give one like Europe/Paris, UTC or +02:00."
            ) from None

    def at(self, epoch_s: float) -> datetime:
        return datetime.fromtimestamp(round(epoch_s, 3), UTC).astimezone(self.zone)

    def epoch_s(self, moment: datetime) -> float:
        return (moment if moment.tzinfo else moment.replace(tzinfo=self.zone)).timestamp()

    def start_of(self, clip: Clip) -> float | None:
        """The name comes first: metadata often holds when the file was exported instead."""
        path = clip.path.absolute()
        text = (path if clip.is_folder else path.with_suffix("")).as_posix()
        moment = _by_format(path, self.name_format) if self.name_format else _by_pattern(text)
        moment = moment or clip.created
        return None if moment is None else self.epoch_s(moment)


def split_at_time(stem: str) -> tuple[str, str] | None:
    """The text before and after the time in a name, if it has one."""
    match = re.search(rf"{_DATE}[-_ T.]{{0,2}}\d\d[-_.:h\d]*", stem) or _EPOCH.search(stem)
    return (stem[: match.start()], stem[match.end() :]) if match else None


def _by_pattern(text: str) -> datetime | None:
    for pattern in (_FRIGATE, *_PATTERNS):
        if match := pattern.search(text):
            parts = match.groupdict()
            offset = "Z" if pattern is _FRIGATE else parts.get("z")
            with suppress(ValueError):
                year, month, day, hour, minute, second = (int(parts.get(k, 0)) for k in "YmdHMS")
                if half := parts.get("p"):
                    hour = hour % 12 + 12 * (half.lower() == "pm")
                zone = datetime.strptime(offset, "%z").tzinfo if offset else None
                return datetime(year, month, day, hour, minute, second, tzinfo=zone)
    if match := _EPOCH.search(text.rpartition("/")[2]):
        return datetime.fromtimestamp(int(match[1]) + int(match[2] or 0) / 1000, UTC)
    return None


def _by_format(path: Path, name_format: str) -> datetime:
    """strptime wants the whole text, so first find the part of the path that has its shape."""
    shape = re.sub(
        r"%(.)",
        lambda code: f"(?:{_FORMAT_CODES.get(code[1], '[0-9]{1,2}')})",
        re.escape(name_format),
    )
    for text in reversed(re.findall(shape, path.as_posix())):
        with suppress(ValueError, re.error):
            return datetime.strptime(text, name_format)
    raise UsageError(f"{path.name!r} has no time in the form {name_format}.")

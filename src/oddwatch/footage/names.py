"""Times in the names of files and folders."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from pathlib import Path

from oddwatch.errors import UsageError

_DATE = r"(?<!\d)(?P<Y>(?:19|20)\d\d)[-_./Y年]?(?P<m>\d\d)[-_./M月]?(?P<d>\d\d)[D日]?"
_DATE_YEAR_LAST = r"(?<!\d)(?P<m>\d\d?)[-_.](?P<d>\d\d?)[-_.](?P<Y>20\d\d)"
_TIME = r"(?P<H>\d\d)[-_.:hH时]?(?P<M>\d\d)[-_.:mM分]?(?P<S>\d\d)"
_SPOKEN_TIME = r"(?P<H>\d\d?)[-_.:](?P<M>\d\d)[-_.:](?P<S>\d\d)"
_BETWEEN = r"(?:[-_ T.]|,? |[-_ ]at[-_ ]|--|__)"
_OFFSET = r"(?P<z>Z(?![a-z])|[-+][01]\d:?[0134][05](?!\d))"
_HALF = r"(?:\W?(?P<p>[AP]M|[ap]m)(?![A-Za-z]))?"
_ZONE = r"(?:[ _]?(?P<z>(?:GMT|UTC)(?:[-+]\d\d?(?:[:.]?\d\d)?)?))?"
_FRIGATE = re.compile(rf"{_DATE}/(?P<H>\d\d)/[^/]+/(?P<M>\d\d)\.(?P<S>\d\d)$")
# Each is tried on the path without its extension, and must reach into the last name.
_PATTERNS = [
    re.compile(rf"{pattern}(?=[^/]*$)")
    for pattern in (
        rf"{_DATE}T{_TIME}{_OFFSET}",
        rf"{_DATE}{_BETWEEN}?{_TIME}{_HALF}{_ZONE}",
        rf"{_DATE}{_BETWEEN}{_SPOKEN_TIME}{_HALF}{_ZONE}",
        rf"{_DATE}[-_ T](?P<H>\d\d)[-_.:h]?(?P<M>\d\d)(?!\d){_HALF}",
        rf"{_DATE_YEAR_LAST}{_BETWEEN}{_SPOKEN_TIME}{_HALF}{_ZONE}",
        rf"{_DATE_YEAR_LAST}{_BETWEEN}{_TIME}{_HALF}{_ZONE}",
        # Under a date's folder, six digits after a word are more likely a counter.
        rf"{_DATE}/(?:[^/]*/){{0,3}}(?:[^/]*[^\d/](?=\d\d\D))??{_TIME}(?!\d)",
        # A folder for each hour, and in it a file for each minute.
        rf"{_DATE}[-_/]?(?P<H>\d\d)H?/(?P<M>\d\d)(?:$|[-_.M](?P<S>\d\d)(?:$|S))",
    )
]
_EPOCH = re.compile(r"(?<!\d)(1[3-9]\d{8})(\d{3})?(?!\d)(?=[^/]*$)")
_FORMAT_CODES = {
    "Y": r"\d{4}",
    "z": r"Z|[-+]\d\d:?\d\d",
    "b": "[A-Za-z]{3}",
    "p": "[AaPp][Mm]",
    "f": r"\d{1,6}",
    "j": r"\d{3}",
}


@dataclass(frozen=True)
class NamedTime:
    moment: datetime  # naive if the name gives no zone
    before: str  # the rest of the last name, on either side of the time
    after: str
    is_day_first: bool | None = None  # if the year comes last
    swapped: datetime | None = None  # if day and month could also be the other way round


def time_in_path(
    path: Path, *, is_folder: bool, name_format: str | None = None
) -> NamedTime | None:
    text = (path if is_folder else path.with_suffix("")).absolute().as_posix()
    if name_format:
        return _by_format(path.absolute(), len(text), name_format)
    for pattern in (_FRIGATE, *_PATTERNS):
        if (match := pattern.search(text)) and (found := _by_pattern(match)):
            return found
    if match := _EPOCH.search(text):
        moment = datetime.fromtimestamp(int(match[1]) + int(match[2] or 0) / 1000, UTC)
        return NamedTime(moment, *_around(match, text))
    return None


def _by_pattern(match: re.Match[str]) -> NamedTime | None:
    parts, around = match.groupdict(), _around(match, match.string)
    year, month, day, hour, minute, second = (int(parts.get(key) or 0) for key in "YmdHMS")
    if half := parts.get("p"):
        hour = hour % 12 + 12 * (half.lower() == "pm")

    def moment(month: int, day: int) -> datetime | None:
        with suppress(ValueError):
            zone = UTC if match.re is _FRIGATE else _zone(parts.get("z"))
            return datetime(year, month, day, hour, minute, second, tzinfo=zone)
        return None

    month_first = moment(month, day)
    if match.start("Y") < match.start("m") or month == day:
        return NamedTime(month_first, *around) if month_first else None
    day_first = moment(day, month)
    if month_first and day_first:  # those who write "pm" mostly put the month first
        likelier, other = (month_first, day_first) if half else (day_first, month_first)
        return NamedTime(likelier, *around, is_day_first=not half, swapped=other)
    only = month_first or day_first
    return NamedTime(only, *around, is_day_first=only is day_first) if only else None


def _zone(text: str | None) -> tzinfo | None:
    if text is None:
        return None
    offset = re.search(r"([-+])(\d\d??)[:.]?(\d\d)?$", text)
    if offset is None:
        return UTC
    size = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
    return timezone(size if offset[1] == "+" else -size)


def _around(match: re.Match[str], text: str) -> tuple[str, str]:
    name_start = text.rfind("/") + 1
    start = match.start()
    if start < name_start and "H" in match.re.groupindex:  # the date is a folder's
        start = match.start("H")
    return text[name_start:start], text[match.end() :]


def _by_format(path: Path, stem_end: int, name_format: str) -> NamedTime:
    """strptime wants the whole text, so first find the part of the path that has its shape."""
    shape = re.sub(
        r"%(.)",
        lambda code: f"(?:{_FORMAT_CODES.get(code[1], '[0-9]{1,2}')})",
        re.escape(name_format),
    )
    text = path.as_posix()
    for match in reversed(list(re.finditer(shape, text))):
        with suppress(ValueError, re.error):
            moment = datetime.strptime(match[0], name_format)
            return NamedTime(moment, *_around(match, text[:stem_end]))
    raise UsageError(f"{path.name!r} has no time in the form {name_format}.")

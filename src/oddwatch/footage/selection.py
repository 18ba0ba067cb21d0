"""The footage that a job is asked for, and which parts of each recording that means."""

import math
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, time, timedelta
from pathlib import Path
from typing import Literal

from oddwatch.errors import UsageError
from oddwatch.footage.camera import DatedRecording
from oddwatch.footage.wallclock import Clock
from oddwatch.paths import StrPath, locate
from oddwatch.video.frames import Span, hull
from oddwatch.wording import parse_duration

type _Bound = float | time | datetime | None  # into each file, of day, or absolute
_TIME_OF_DAY = re.compile(r"([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?")


def select(
    recordings: Sequence[DatedRecording],
    start: str | float | None,
    end: str | float | None,
    clock: Clock,
) -> list[DatedRecording]:
    """Recordings that fall outside stay in the list, with no spans, to warm up the next one."""
    if start is None and end is None:
        return list(recordings)
    dated = [Span(r.clock_s, r.clock_s + r.duration_s) for r in recordings if r.clock_s is not None]
    spans, is_on_clock = parse_period(start, end, hull(dated) if dated else None, clock)
    chosen = [_by_clock(r, spans) if is_on_clock else _within(r, spans) for r in recordings]
    if not any(recording.spans for recording in chosen):
        raise UsageError(f"No footage lies from {start or 'the start'} to {end or 'the end'}.")
    return chosen


def parse_period(
    start: str | float | None, end: str | float | None, whole: Span | None, clock: Clock
) -> tuple[list[Span], bool]:
    """The stretches that --from and --to mean, and whether those are on the clock.

    Otherwise they are offsets into each recording. `whole` is the footage's clock time, if any.
    """
    first, last = _parse(start, whole is not None), _parse(end, whole is not None)
    if isinstance(first, float | None) and isinstance(last, float | None):
        return [Span(first or 0.0, math.inf if last is None else last)], False
    if isinstance(first, float) or isinstance(last, float):
        raise UsageError("--from and --to must both be clock times, or both be offsets.")
    return (_windows(first, last, whole, clock) if whole else []), True


def parse_moment(text: str | datetime) -> datetime:
    with suppress(ValueError):
        moment = text if isinstance(text, datetime) else datetime.fromisoformat(text.strip())
        if 1971 <= moment.year <= 2200:
            return moment
    raise UsageError(f"{text!r} is not a time. Write it like 2027-01-31T22:00:00.")


def _parse(bound: str | float | None, has_clock: bool) -> _Bound:
    if not isinstance(bound, str):
        return None if bound is None else float(bound)
    of_day = _TIME_OF_DAY.fullmatch(bound.strip())
    if of_day and has_clock:
        return time(int(of_day[1]), int(of_day[2]), int(of_day[3] or 0))
    if of_day and of_day[3] is None and int(of_day[1]):
        raise UsageError(
            f"The footage has no clock, so {bound} is unclear. For a time of day add "
            f"--start-time; for minutes and seconds into the file write +{bound}."
        )
    if (offset_s := parse_duration(bound.removeprefix("+"))) is not None:
        return offset_s
    with suppress(UsageError):
        return parse_moment(bound)
    raise UsageError(
        f"{bound!r} is not a time. Write it like 90, +1:30, 22:00 or 2027-01-31T22:00."
    )


def _by_clock(recording: DatedRecording, windows: list[Span]) -> DatedRecording:
    if (start_s := recording.clock_s) is None:
        raise UsageError(
            f"{recording.source} has no clock time to compare --from and --to with. "
            "Add --start-time or --name-format."
        )
    return _within(recording, [Span(w.start_s - start_s, w.end_s - start_s) for w in windows])


def _windows(
    first: time | datetime | None, last: time | datetime | None, whole: Span, clock: Clock
) -> list[Span]:
    """Two times of day give that stretch of every day, across midnight if need be."""

    def nearest(of_day: time) -> float:
        """The first that falls in the footage; if none does, the nearest."""
        moments = _each_day(of_day, whole, clock)
        return min(moments, key=lambda s: max(whole.start_s - s, s - whole.end_s, 0))

    if first is None and isinstance(last, time):
        return [Span(whole.start_s, nearest(last))]
    if isinstance(first, time):
        starts = (
            list(_each_day(first, whole, clock)) if isinstance(last, time) else [nearest(first)]
        )
    else:
        starts = [clock.epoch_s(first) if first else whole.start_s]
    if isinstance(last, time):
        ends = list(_each_day(last, whole, clock))
        return [
            Span(start, next((end for end in ends if end > start), math.inf)) for start in starts
        ]
    return [Span(starts[0], clock.epoch_s(last) if last else math.inf)]


def _each_day(of_day: time, whole: Span, clock: Clock) -> Iterator[float]:
    day = clock.at(whole.start_s).date() - timedelta(days=1)
    while day <= clock.at(whole.end_s).date() + timedelta(days=1):
        yield clock.epoch_s(datetime.combine(day, of_day))
        day += timedelta(days=1)


def _within(recording: DatedRecording, spans: list[Span]) -> DatedRecording:
    duration_s = recording.duration_s
    inside = (
        Span(max(s.start_s, 0.0), s.end_s if s.end_s < duration_s else math.inf) for s in spans
    )
    return replace(
        recording, spans=tuple(span for span in inside if recording.seconds_in(span) > 0)
    )


@dataclass(frozen=True)
class Footage:
    """Video files, folders of numbered frames or folders of either, and how to read them."""

    paths: StrPath | Iterable[StrPath]
    fps: float | None = field(default=None, kw_only=True)
    start_time: str | datetime | None = field(default=None, kw_only=True)
    timezone: str | None = field(default=None, kw_only=True)
    name_format: str | None = field(default=None, kw_only=True)
    metadata_time: Literal["utc", "local"] | None = field(default=None, kw_only=True)
    group_by: str = field(default="auto", kw_only=True)
    start: str | float | None = field(default=None, kw_only=True)  # --from
    end: str | float | None = field(default=None, kw_only=True)  # --to

    def __post_init__(self) -> None:
        if self.fps is not None and not 0.01 <= self.fps <= 1000:
            raise UsageError(f"The frame rate must be between 0.01 and 1000, not {self.fps}.")
        if self.metadata_time not in (None, "utc", "local"):
            raise UsageError(f"metadata_time is utc or local, not {self.metadata_time!r}.")

    @classmethod
    def of(cls, footage: AnyFootage, fps: float | None = None) -> Footage:
        request = footage if isinstance(footage, Footage) else cls(footage)
        return request if fps is None else replace(request, fps=fps)

    def locations(self) -> list[Path]:
        paths = self.paths
        if isinstance(paths, str | os.PathLike) or not isinstance(paths, Iterable):
            paths = [paths]
        return [locate(path) for path in paths]


type AnyFootage = Footage | StrPath | Iterable[StrPath]

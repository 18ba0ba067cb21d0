"""A question, and the answer to it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import msgspec

from oddwatch.arrays import Box
from oddwatch.errors import UsageError
from oddwatch.model.zones import MAX_CORNERS, Polygon, parse_corners, parse_polygon

_MAX_LIMIT = 10**9
type Corners = str | Sequence[Sequence[float]]


@dataclass(frozen=True, kw_only=True)
class Query:
    area: Corners | None = None
    line: Corners | None = None
    changed: Corners | None = None
    like: str | None = None  # an event's id, or a track's
    what: str | None = None
    camera: str | None = None
    start: str | float | None = None  # --from
    end: str | float | None = None  # --to
    limit: int | None = None

    def __post_init__(self) -> None:
        if self.changed is not None and (self.area or self.line or self.like or self.what):
            raise UsageError("--changed finds places, not tracks, so it takes no other question.")
        if self.limit is not None and not 1 <= self.limit <= _MAX_LIMIT:
            raise UsageError(f"--limit must be from 1 to {_MAX_LIMIT:,}, not {self.limit}.")
        if self.line is not None and not len(ends := self.corners("line")) == len(set(ends)) == 2:
            raise UsageError(f'A line has two ends, like "0,0.5 1,0.5"; got {self.line!r}.')
        for name in ("area", "changed"):
            if getattr(self, name) is not None and len(set(self.corners(name))) < 3:
                raise UsageError(f'--{name} needs an area, like "0.4,0.2 0.6,0.8".')

    def corners(self, name: str) -> Polygon:
        """Empty if that was not asked."""
        given = getattr(self, name) or ()
        corners = parse_corners(given) if name == "line" else parse_polygon(given)
        if len(corners) > MAX_CORNERS or not all(0 <= n <= 1 for pair in corners for n in pair):
            raise UsageError(
                f"--{name} takes up to {MAX_CORNERS} corners in fractions of the frame, "
                f"from 0 to 1; got {given!r}."
            )
        return corners


class Match(msgspec.Struct, gc=False):
    track_id: str | None  # for a change, of whatever was at that place, if anything
    camera: str
    source: str
    start_s: float
    end_s: float
    clearest_s: float
    box: Box  # at `clearest_s`
    axis_s: float  # of its start, on the camera's timeline
    start_time: datetime | None = None
    end_time: datetime | None = None
    direction: str | None = None
    label: str | None = None
    before: str | None = None  # the pictures of a change
    after: str | None = None


@dataclass
class Found:
    matches: list[Match] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)  # of a line's crossings, by direction
    has_more: bool = False  # beyond the limit
    notes: list[str] = field(default_factory=list)  # on what could not be searched

    def __iter__(self) -> Iterator[Match]:
        return iter(self.matches)

    def __len__(self) -> int:
        return len(self.matches)

    def summary(self) -> dict[str, Any]:
        """What --json prints."""
        summary: dict[str, Any] = msgspec.to_builtins(self)
        return summary

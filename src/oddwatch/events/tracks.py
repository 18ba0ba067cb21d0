"""A track: one thing, or one group that cannot be told apart, from entering to leaving."""

import math
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from oddwatch.arrays import Box
from oddwatch.events.samples import KEPT_LEVEL, Sample
from oddwatch.features.boxes import Point, ThinnedPath, box_at
from oddwatch.features.resting import Rest
from oddwatch.features.tracker import NO_TONES, Position, Tones
from oddwatch.model.calibration import MIN_LENGTH_S


@dataclass(frozen=True)
class Track:
    id: str
    path: tuple[Point, ...] = field(repr=False)  # the points that change its course
    has_travelled: bool = True  # a left bag has not
    # As for an event, and filled in once it is known.
    camera: str = ""
    source: str = ""
    start_time: datetime | None = None
    end_time: datetime | None = None
    label: str | None = None  # what it is, if it was named

    @property
    def start_s(self) -> float:
        return self.path[0][0]

    @property
    def end_s(self) -> float:
        return self.path[-1][0]

    def box_at(self, time_s: float) -> Box:
        return box_at(self.path, time_s)


def hex_id(track: int) -> str:
    return f"{track:016x}"


class TrackPart(NamedTuple):
    """What one segment holds of a track."""

    track: int
    path: tuple[Point, ...]
    has_travelled: bool
    rest: Rest | None  # if that is how it ends
    tones: Tones = NO_TONES


class Paths:
    """Gathers tracks from the positions in each sample."""

    def __init__(self) -> None:
        self._paths: dict[int, ThinnedPath] = {}
        self._latest: dict[int, Position] = {}
        self._scored: set[int] = set()

    def add(self, sample: Sample) -> None:
        for position in sample.positions:
            if path := self._paths.get(position.track):
                path.add(sample.time_s, position.box)
            else:
                first_s = round(max(sample.time_s - position.earlier_s, 0.0), 6)
                path = self._paths[position.track] = ThinnedPath(first_s, position.box)
                path.add(sample.time_s, position.box)
            self._latest[position.track] = position
        if sample.positions:
            self._scored.update(r.track for r in sample.regions if r.score >= KEPT_LEVEL)

    def track(self, track: int) -> Track | None:
        path = self._paths.get(track)
        return Track(hex_id(track), path.points) if path else None

    def parts(self, since_s: float = -math.inf) -> list[TrackPart]:
        """Those worth storing, which is all but noise, if they have been seen since then."""
        recent = (self._latest[track] for track, p in self._paths.items() if p.last[0] >= since_s)
        parts = (
            TrackPart(
                last.track,
                self._paths[last.track].points,
                last.has_travelled,
                last.rest,
                last.tones,
            )
            for last in recent
            if last.has_travelled or last.rest or last.track in self._scored
        )
        return [p for p in parts if p.has_travelled or p.path[-1][0] - p.path[0][0] >= MIN_LENGTH_S]

    def forget(self, before_s: float) -> None:
        for track in [track for track, path in self._paths.items() if path.last[0] < before_s]:
            del self._paths[track], self._latest[track]
        self._scored.intersection_update(self._paths)

"""The part of one camera's results that a search covers."""

from collections.abc import Mapping, Sequence

import numpy as np

from oddwatch.arrays import Array
from oddwatch.errors import UsageError
from oddwatch.events.tracks import hex_id
from oddwatch.features.boxes import rounded
from oddwatch.footage.selection import parse_period
from oddwatch.search.paths import Meetings
from oddwatch.search.query import Match, Query
from oddwatch.store.database import Store, clock_of
from oddwatch.store.recordings import placed_recordings
from oddwatch.video.frames import Span, hull, merged


class Scope:
    def __init__(self, store: Store, camera: str, query: Query) -> None:
        self.store, self.camera, self._clock = store, camera, clock_of(store)
        self._placed = placed_recordings(store, camera)
        spans = [Span(r.axis_s, r.axis_s + r.duration_s) for r in self._placed.values()]
        has_clock = bool(spans) and all(r.clock_s is not None for r in self._placed.values())
        whole = hull(spans) if has_clock else None
        windows, is_on_clock = parse_period(query.start, query.end, whole, self._clock)
        if is_on_clock and spans and not has_clock:
            raise UsageError(f"{camera} has no clock time to compare --from and --to with.")
        if query.start is None and query.end is None:
            windows = [Span(-np.inf)]
        elif not is_on_clock:
            (within,) = windows
            windows = [
                Span(span.start_s + within.start_s, min(span.start_s + within.end_s, span.end_s))
                for span in spans
            ]
        self._windows = merged(window for window in windows if window.start_s <= window.end_s)
        self.span = hull(self._windows) if self._windows else Span(0, -1)
        self.has_footage = self.covers(
            *np.reshape([(span.start_s, span.end_s) for span in spans], (-1, 2)).T
        ).any()

    def covers(self, starts_s: Array, ends_s: Array) -> Array:
        """Whether each stretch of the timeline overlaps the time that was asked about."""
        first = np.searchsorted([window.end_s for window in self._windows], starts_s)
        return np.asarray(np.take([*(w.start_s for w in self._windows), np.inf], first) <= ends_s)

    def matches(self, met: Meetings, labels: Mapping[int, str]) -> list[Match]:
        tracks, recordings, starts_s, boxes = met.starts
        times_s = np.column_stack((starts_s, met.clearest_s, met.ends_s))
        columns = (recordings, times_s, boxes, tracks, met.directions)
        return [
            self.match(one, times, box, track, direction=way or None, label=labels.get(track))
            for one, times, box, track, way in zip(*(c.tolist() for c in columns), strict=True)
        ]

    def match(
        self, recording_id: int, times_s: Sequence[float], box: Sequence[float],
        track: int | None, **more: str | None,
    ) -> Match:  # fmt: skip
        """`times_s` are its start, its clearest moment and its end, on the timeline."""
        source, clock_s, origin_s, _ = self._placed[recording_id]
        start_s, clearest_s, end_s = (round(time_s - origin_s, 3) for time_s in times_s)
        start, end = (
            None if clock_s is None else self._clock.at(clock_s + s) for s in (start_s, end_s)
        )
        return Match(
            None if track is None else hex_id(track), self.camera, source, start_s, end_s,
            clearest_s, rounded(box), round(times_s[0], 3), start, end, **more,
        )  # fmt: skip

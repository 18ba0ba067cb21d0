"""The part of one camera's results that a search covers."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter

import numpy as np

from oddwatch.arrays import Array
from oddwatch.errors import UsageError
from oddwatch.events.tracks import hex_id
from oddwatch.features.boxes import rounded
from oddwatch.footage.selection import parse_period
from oddwatch.search.paths import Meetings
from oddwatch.search.query import Match, Query
from oddwatch.store.database import Store, clock_of
from oddwatch.store.gaps import FootageGap
from oddwatch.store.recordings import Placed, placed_recordings
from oddwatch.store.searching import analysed_spans
from oddwatch.video.frames import MAX_FRAME_INTERVAL_S, Span, hull, merged, uncovered
from oddwatch.wording import format_position


class Scope:
    def __init__(self, store: Store, camera: str, query: Query) -> None:
        self.store, self.camera, self._clock = store, camera, clock_of(store)
        self.placed = placed_recordings(store, camera)
        spans = [
            Span(r.clock_s or 0, (r.clock_s or 0) + r.duration_s) for r in self.placed.values()
        ]
        has_clock = bool(spans) and all(r.clock_s is not None for r in self.placed.values())
        whole = hull(spans) if has_clock else None
        windows, is_on_clock = parse_period(query.start, query.end, whole, self._clock)
        if is_on_clock and spans and not has_clock:
            raise UsageError(f"{camera} has no clock time to compare --from and --to with.")
        self._clock_windows = windows if is_on_clock else [Span(-np.inf)]
        if query.start is None and query.end is None:
            windows = [Span(-np.inf)]
        else:
            windows = [
                part
                for one in self.placed.values()
                for part in _on_timeline(one, windows, is_on_clock)
            ]
        self._windows = merged(windows)
        self._ends_s = np.array([window.end_s for window in self._windows])
        self._starts_s = np.array([*(window.start_s for window in self._windows), np.inf])
        self.span = hull(self._windows) if self._windows else Span(0, -1)
        self.has_footage = bool(self._windows)

    def unsearched(self, gaps: Iterable[FootageGap]) -> Iterator[str]:
        """What of the time that was asked about has no results, in words."""
        origins = {one.source: one for one in self.placed.values()}
        for gap in (gap for gap in gaps if gap.camera == self.camera):
            # A watch's gaps are on the clock already.
            one, start_s, end_s = origins.get(gap.source), gap.start_s or 0.0, gap.end_s
            origin_s = (one.clock_s or 0.0) if one and gap.source != self.camera else 0.0
            windows = self._clock_windows
            if end_s is None or any(
                w.start_s < origin_s + end_s and origin_s + start_s < w.end_s for w in windows
            ):
                yield gap.reason
        for recording_id, rows in groupby(analysed_spans(self.store, self.camera), itemgetter(0)):
            source, _, origin_s, duration_s = self.placed[recording_id]
            spans = (row[1:] for row in rows if row[1] is not None)
            for left in uncovered(Span(0.0, duration_s), spans):
                is_asked = self.covers(origin_s + left.start_s + 0.1, origin_s + left.end_s - 0.1)
                if left.end_s - left.start_s > MAX_FRAME_INTERVAL_S and is_asked:
                    first, last = format_position(left.start_s), format_position(left.end_s)
                    yield f"{source} has no results from {first} to {last}."

    def covers(self, starts_s: Array | float, ends_s: Array | float) -> Array:
        """Whether each stretch of the timeline overlaps the time that was asked about."""
        return np.asarray(self._starts_s[np.searchsorted(self._ends_s, starts_s)] <= ends_s)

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
        source, clock_s, origin_s, _ = self.placed[recording_id]
        start_s, clearest_s, end_s = (round(time_s - origin_s, 3) for time_s in times_s)
        start, end = (
            None if clock_s is None else self._clock.at(clock_s + s) for s in (start_s, end_s)
        )
        return Match(
            None if track is None else hex_id(track), self.camera, source, start_s, end_s,
            clearest_s, rounded(box), round(times_s[0], 3), start, end, **more,
        )  # fmt: skip


def _on_timeline(one: Placed, windows: Sequence[Span], is_on_clock: bool) -> Iterator[Span]:
    """Recordings that overlap on the clock lie end to end on the timeline."""
    origin_s = (one.clock_s or 0.0) if is_on_clock else 0.0
    for window in windows:
        start_s, end_s = (
            max(window.start_s - origin_s, 0),
            min(window.end_s - origin_s, one.duration_s),
        )
        if start_s <= end_s:
            yield Span(one.axis_s + start_s, one.axis_s + end_s)

"""Finding when an area came to look different."""

from collections.abc import Callable, Iterator

import numpy as np

from oddwatch.arrays import Box
from oddwatch.events.traits import tiles_of
from oddwatch.features.boxes import box_at, covered, grown
from oddwatch.model.zones import Polygon, Zones
from oddwatch.search.paths import bounds_of
from oddwatch.search.query import Match
from oddwatch.search.scope import Scope
from oddwatch.store.alterations import alterations_near, tracks_during
from oddwatch.store.chunks import unpack_path

type Picturing = Callable[[int, str], str]  # from an alteration's id, and "before" or "after"
_NEAR, _AROUND_S = 0.03, 1.0


def change_matches(scope: Scope, area: Polygon, picturing: Picturing) -> Iterator[Match]:
    zones, tiles = Zones(watch=(area,)), tiles_of([bounds_of(area)])
    for row in alterations_near(scope.store, scope.camera, tiles, scope.span):
        number, recording_id, origin_s, start_s, end_s, place = row
        box, times_s = unpack_path(place)[0][1], np.add(origin_s, (start_s, end_s, end_s))
        if zones.holds(np.array([box]))[0] and scope.covers(times_s[0], times_s[2]):
            yield scope.match(
                recording_id, times_s.tolist(), box,
                _track_there(scope, number, box, start_s, end_s),
                before=picturing(number, "before"), after=picturing(number, "after"),
            )  # fmt: skip


def _track_there(scope: Scope, number: int, box: Box, start_s: float, end_s: float) -> int | None:
    """Whoever took it or left it, or failing that, the thing itself."""
    times_s = np.linspace(start_s - _AROUND_S, end_s + _AROUND_S, 9).tolist()
    fits = []
    for track, has_travelled, packed in tracks_during(scope.store, number, _AROUND_S):
        path = unpack_path(packed)
        if fit := max(covered(box_at(path, time_s), grown(box, _NEAR)) for time_s in times_s):
            fits.append((has_travelled, fit, track))
    return max(fits)[2] if fits else None

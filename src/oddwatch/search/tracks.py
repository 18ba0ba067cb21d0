"""Finding tracks: by area, line, name and likeness."""

from collections.abc import Iterator, Sequence
from itertools import batched

import numpy as np

from oddwatch.events.traits import tiles_of, unlikeness
from oddwatch.search.paths import Meetings, Points, bounds_of, crossings, visits, whole_tracks
from oddwatch.search.query import Match, Query
from oddwatch.search.scope import Scope
from oddwatch.store.labels import labels_of
from oddwatch.store.searching import all_traits, parts_of, track_ids

_BATCH = 1000
_ALL_TILES = -1
_LINE_PIECES = 16
_MOST_RANKED = 50_000  # past so many, nothing is like anything


def track_matches(scope: Scope, query: Query) -> Iterator[Match]:
    """Roughly in order of time."""
    area, line, tiles = query.corners("area"), query.corners("line"), _ALL_TILES
    if line:
        tiles = tiles_of([(x, y, x, y) for x, y in np.linspace(line[0], line[1], _LINE_PIECES)])
    elif area:
        tiles = tiles_of([bounds_of(area)])
    ids = track_ids(scope.store, scope.camera, scope.span, tiles, query.what)
    for batch in batched(ids, _BATCH, strict=False):
        yield from sorted(_matches(scope, query, batch), key=lambda match: match.axis_s)


def most_like(scope: Scope, query: Query, track: int, traits: bytes) -> Iterator[Match]:
    """The likest first, without the track itself."""
    ids, distances = unlikeness(b"".join(all_traits(scope.store, scope.camera, scope.span)), traits)
    best = (
        np.argpartition(distances, min(_MOST_RANKED, len(ids)) - 1)[:_MOST_RANKED]
        if len(ids)
        else ids
    )
    ranked = dict.fromkeys(ids[best[distances[best].argsort(kind="stable")]].tolist())
    ranked.pop(track, None)
    for batch in batched(ranked, _BATCH, strict=False):
        yield from _matches(scope, query, batch)


def _matches(scope: Scope, query: Query, ids: Sequence[int]) -> list[Match]:
    labels = labels_of(scope.store, ids)
    ids = [track for track in ids if query.what in (None, labels.get(track))]
    if not (parts := parts_of(scope.store, scope.camera, ids)):
        return []
    met = _meetings(Points.of(parts), query)
    return scope.matches(met.at(scope.covers(met.starts.axis_s, met.ends_s)), labels)


def _meetings(points: Points, query: Query) -> Meetings:
    area, line = query.corners("area"), query.corners("line")
    met = visits(points, area) if area else whole_tracks(points)
    if not line:
        return met
    crossed = crossings(points, line)
    return crossed.at(np.isin(crossed.starts.track, met.starts.track))

"""Finding tracks: by area, line, name and likeness."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import batched

import numpy as np

from oddwatch.events.traits import tiles_of, unlikeness
from oddwatch.search.paths import Meetings, Points, bounds_of, crossings, visits, whole_tracks
from oddwatch.search.query import Match, Query
from oddwatch.search.scope import Scope
from oddwatch.store.labels import labels_of
from oddwatch.store.searching import all_traits, parts_of, tracks_named, tracks_near

_BATCH = 1000
_ALL_TILES = -1
_LINE_PIECES = 16
_MOST_RANKED = 20_000  # past so many, nothing is like anything


def track_matches(scope: Scope, query: Query) -> Iterator[Match]:
    """In the order that their tracks begin, and by time within each batch."""
    for batch in batched(_candidates(scope, query), _BATCH, strict=False):
        yield from sorted(_matches(scope, query, batch), key=lambda match: match.axis_s)


def count_crossings(scope: Scope, query: Query) -> Counter[str]:
    """Several times quicker than making each a match."""
    counts: Counter[str] = Counter()
    for batch in batched(_candidates(scope, query), _BATCH, strict=False):
        if met := _meetings(scope, query, batch):
            counts.update(met.directions.tolist())
    return counts


def _candidates(scope: Scope, query: Query) -> Iterator[int]:
    area, line, tiles = query.corners("area"), query.corners("line"), _ALL_TILES
    if line:
        tiles = tiles_of([(x, y, x, y) for x, y in np.linspace(line[0], line[1], _LINE_PIECES)])
    elif area:
        tiles = tiles_of([bounds_of(area)])
    place, seen = (scope.store, scope.camera, scope.span), set()
    for track in tracks_named(*place, query.what) if query.what else tracks_near(*place, tiles):
        if track not in seen:
            seen.add(track)
            yield track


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
    met = _meetings(scope, query, ids)
    return scope.matches(met, labels) if met else []


def _meetings(scope: Scope, query: Query, ids: Sequence[int]) -> Meetings | None:
    if not (parts := parts_of(scope.store, scope.camera, ids)):
        return None
    points, area, line = Points.of(parts), query.corners("area"), query.corners("line")
    if line:
        met = crossings(points, line)
        if area:
            met = met.at(np.isin(met.starts.track, visits(points, area).starts.track))
    else:
        met = visits(points, area) if area else whole_tracks(points)
    return met.at(scope.covers(met.starts.axis_s, met.ends_s))

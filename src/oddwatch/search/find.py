"""oddwatch find."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

from oddwatch.errors import UsageError
from oddwatch.events.traits import along
from oddwatch.files import write_atomically
from oddwatch.paths import StrPath, as_text, natural_order
from oddwatch.search.changes import Picturing, change_matches
from oddwatch.search.paths import directions_of
from oddwatch.search.query import Corners, Found, Match, Query
from oddwatch.search.scope import Scope
from oddwatch.search.tracks import count_crossings, most_like, track_matches
from oddwatch.store import events
from oddwatch.store.alterations import picture_of
from oddwatch.store.cameras import camera_names
from oddwatch.store.database import Store, open_store, setting
from oddwatch.store.gaps import find_gaps
from oddwatch.store.labels import count_unsure, known_labels
from oddwatch.store.searching import lacks_tracks, longest_part, unnamed_tracks
from oddwatch.wording import counted

_LIKE_LIMIT, _NOTED = 20, 5


def find(
    results: StrPath,
    *,
    area: Corners | None = None,
    line: Corners | None = None,
    changed: Corners | None = None,
    like: str | None = None,
    what: str | None = None,
    camera: str | None = None,
    start: str | float | None = None,
    end: str | float | None = None,
    limit: int | None = None,
    pictures: StrPath | None = None,
) -> Found:
    """Search the folder `results`. With no question, it gives every track.

    The pictures of changes go into the folder `pictures`; by default, `changes` in `results`.
    """
    query = Query(
        area=area, line=line, changed=changed, like=like, what=what,
        camera=camera, start=start, end=end, limit=limit,
    )  # fmt: skip
    with open_store(Path(results)) as store:
        folder = Path(results, "changes") if pictures is None else Path(pictures)
        return answer(store, query, partial(_saved_picture, store, folder))


def answer(store: Store, query: Query, picturing: Picturing) -> Found:
    """Camera by camera in order of time, or the likest first."""
    cameras = sorted(camera_names(store), key=natural_order)
    if query.camera is not None:
        if query.camera not in cameras:
            raise UsageError(f"There is no camera {query.camera!r}, only {', '.join(cameras)}.")
        cameras = [query.camera]
    notes: list[str] = []
    if query.what is not None:
        query = replace(query, what=_label_meant(store, query.what, notes))
    limit = query.limit
    if query.like is not None:
        track, home, traits = _example(store, query.like)
        scopes = [Scope(store, query.camera or home, query)]
        limit, matches = limit or _LIKE_LIMIT, most_like(scopes[0], query, track, traits)
    else:
        scopes = [Scope(store, camera, query) for camera in cameras]
        matches = chain.from_iterable(_matches(scope, query, picturing) for scope in scopes)
    unsearched = _unsearched(store, scopes)
    if not any(scope.has_footage for scope in scopes) and (query.start or query.end):
        period = f"from {query.start or 'the start'} to {query.end or 'the end'}"
        raise UsageError(" ".join([f"No footage lies {period}.", *unsearched[:1]]))

    found = Found(list(islice(matches, limit)), notes=notes + unsearched)
    found.has_more = next(matches, None) is not None
    if line := query.corners("line"):
        counts = Counter(str(match.direction) for match in found)
        if found.has_more and not query.like:
            counts = sum((count_crossings(scope, query) for scope in scopes), Counter())
        found.counts = {direction: counts[direction] for direction in directions_of(line)}
    if query.like is None:
        found.matches.sort(key=lambda match: (cameras.index(match.camera), match.axis_s))
    return found


def _matches(scope: Scope, query: Query, picturing: Picturing) -> Iterator[Match]:
    area = query.corners("changed")
    return change_matches(scope, area, picturing) if area else track_matches(scope, query)


def _example(store: Store, like: str) -> tuple[int, str, bytes]:
    """The track that is meant, its camera and its traits."""
    listed = events.get(store, wanted := like.strip().lower())
    track_id = listed.event.track_id if listed else wanted
    is_id = re.fullmatch("[0-7][0-9a-f]{15}", track_id or "")
    if is_id and (part := longest_part(store, track := int(is_id[0], 16))):
        traits = along(part["traits"], listed.event.unusual_path) if listed else part["traits"]
        return track, part["camera"], traits
    raise UsageError(
        f"The event {like} has no track to compare with."
        if listed
        else f"No event or track has the id {like!r}."
    )


def _label_meant(store: Store, what: str, notes: list[str]) -> str:
    labels, what = known_labels(store), " ".join(what.lower().split())
    has_unnamed = next(unnamed_tracks(store), None) is not None
    is_watch = setting(store, "watching")
    if has_unnamed and not labels:
        remedy = "A watch needs objects = true." if is_watch else "Scan again with --objects."
        raise UsageError(f"No track here has a name. {remedy}")
    if has_unnamed and is_watch:
        notes.append("A watch names only the things in its events.")
    elif has_unnamed:
        notes.append(
            "Some tracks were never looked at for a name; scan --objects goes on with them."
        )
    if unsure := count_unsure(store):
        notes.append(f"{counted(unsure, 'track')} could not be named, and may be anything.")
    forms = (what, what.removesuffix("s"), what.removesuffix("es"), {"people": "person"}.get(what))
    if (label := next((label for label in labels if label in forms), None)) is None:
        notes.append(f"Nothing was named {what!r}. The names are: {', '.join(labels) or 'none'}.")
    return label or what


def _unsearched(store: Store, scopes: list[Scope]) -> list[str]:
    """No match must never be taken to mean that nothing happened in footage that went unseen."""
    gaps = find_gaps(store)
    missing = [gap.reason for gap in gaps if gap.camera is None]
    missing += [words for scope in scopes for words in scope.unsearched(gaps)]
    notes = [f"Not searched: {words}" for words in missing[:_NOTED]]
    if missing[_NOTED:]:
        notes.append(
            f"Nor were {len(missing) - _NOTED:,} more stretches. Ask about less time to see them."
        )
    for scope in scopes:
        if lacks_tracks(store, scope.camera):
            notes.append(
                f"{scope.camera}: release 0.1 kept only the tracks of events."
                + ("" if setting(store, "watching") else " Scan it again.")
            )
        if count := events.count_trouble(store, scope.camera, scope.span):
            notes.append(f"{scope.camera} had {counted(count, 'spell')} of camera trouble.")
    return notes


def _saved_picture(store: Store, folder: Path, number: int, when: str) -> str:
    """Named after its content, so that it replaces nobody's file."""
    jpeg = picture_of(store, number, when) or b""
    path = folder / f"{number}-{when}-{hashlib.sha256(jpeg).hexdigest()[:8]}.jpg"
    if not path.exists():
        write_atomically(path, jpeg)
    return as_text(path)

"""Bringing a camera's stored events into line with its regions and a person's decisions.

An event that is raised again keeps its id, its verdict and its clip. One that is not is hidden,
unless someone marked it real or its scores are gone. None is deleted.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from itertools import count as numbers

import numpy as np

from oddwatch.events.decisions import Decisions
from oddwatch.events.event import MOMENT, UNUSUAL, event_id
from oddwatch.features.boxes import box_at, covered, overlap
from oddwatch.store import events
from oddwatch.store.cameras import decisions_of
from oddwatch.store.database import Store, clock_of, setting
from oddwatch.store.derive import derive_events, top_moments
from oddwatch.store.events import Listed
from oddwatch.store.runs import Run
from oddwatch.video.frames import Span

TOP_MOMENTS = 5
_FEW_EVENTS = 3
_LOOK_BACK_S, _GONE_ON_S = 600.0, 5.0
_SAME_BOX, _SAME_SHARE = 0.5, 0.6


def rebuild_events(store: Store, camera: str) -> None:
    """It reads first and writes last, so that it holds up no live camera."""
    decisions = decisions_of(store, camera)
    changes = [
        new for old, new in _revised(store, camera, decisions, Span(-math.inf)) if new != old
    ]
    with store:
        for listed in changes:
            _save(store, listed)
    if not setting(store, "watching"):
        _rebuild_moments(store, camera, decisions)


def preview(store: Store, camera: str, decisions: Decisions, within: Span) -> Iterator[Listed]:
    """The unusual events that there would be. `within` is on the camera's timeline."""
    wider = Span(within.start_s - _LOOK_BACK_S, within.end_s + _LOOK_BACK_S)
    for _, new in _revised(store, camera, decisions, wider):
        is_within = new.axis_s <= within.end_s and new.origin_s + new.event.end_s >= within.start_s
        if is_within and new.event.kind == UNUSUAL and not new.is_hidden:
            yield new


def _revised(
    store: Store, camera: str, decisions: Decisions, within: Span
) -> Iterator[tuple[Listed | None, Listed]]:
    """Each event as it is stored, if it is, and as it should be."""
    claimed: set[str] = set()
    for run, new in derive_events(store, camera, decisions, within):
        same = _same_as(store, run, new)
        earlier = [old for old in same if old.event.id not in claimed or old.verdict]
        if any(old.is_ongoing for old in earlier) or (earlier and earlier[0].verdict == "normal"):
            continue
        old = earlier[0] if earlier else None
        if old and old.verdict and new.event.damping > 1:
            continue  # no example quietens what was marked real
        new = _carried_over(old, new) if old else _named(store, new, claimed)
        if new.event.id not in claimed:
            claimed.add(new.event.id)
            yield old, _relocated(store, camera, new) if new.verdict else new
    clause = "camera = ? AND kind != 'moment' AND end_axis_s >= ? AND axis_s <= ?"
    for old in events.select(store, clause, [camera, within.start_s, within.end_s]):
        if old.event.id not in claimed:
            yield old, _relocated(store, camera, _unraised(store, old))


def _same_as(store: Store, run: Run, new: Listed) -> list[Listed]:
    """Stored events of the same thing at the same time: those with a verdict first, real ahead."""
    event, end_s = new.event, new.origin_s + new.event.end_s
    clause = """rowid IN (SELECT rowid FROM events WHERE track_id = ?1
            UNION SELECT rowid FROM events WHERE camera = ?2 AND axis_s BETWEEN ?3 - ?5 AND ?4)
        AND axis_s <= ?4 AND (end_axis_s >= ?3 OR is_ongoing) AND camera = ?2"""
    values = [event.track_id, event.camera, new.axis_s - 1e-3, end_s + 1e-3, _LOOK_BACK_S]
    same = [
        old
        for old in events.select(store, clause, list(values))
        if old.event.kind == event.kind
        and old.recording_id in run.recording_ids
        and _is_alike(old, new)
    ]
    order = {"real": 0, "normal": 1, None: 2}
    return sorted(
        same,
        key=lambda old: (
            order[old.verdict],
            old.event.track_id != event.track_id,
            abs(old.axis_s - new.axis_s),
        ),
    )


def _is_alike(old: Listed, new: Listed) -> bool:
    """Tracks have other names if another release made them, and may be groups: so boxes decide."""
    before, after = old.event.shifted(old.origin_s - new.origin_s), new.event
    if not before.track or not after.track:
        return True
    if old.verdict == "normal" and after.leading_cue not in before.cues:
        return False
    start_s, end_s = max(before.start_s, after.start_s), min(before.end_s, after.end_s)
    times_s = np.linspace(start_s, max(start_s, end_s), 9).tolist()
    pairs = [(box_at(before.track, time_s), box_at(after.track, time_s)) for time_s in times_s]
    if before.track_id == after.track_id:
        return any(covered(*pair) > 0 for pair in pairs)
    shared = sum(covered(*pair) > _SAME_BOX and overlap(*pair) > 0.15 for pair in pairs)
    return shared >= _SAME_SHARE * len(pairs) and bool(set(before.cues) & set(after.cues))


def _carried_over(old: Listed, new: Listed) -> Listed:
    """What someone marked stays as they saw it, but for its score, unless it has since gone on."""
    if old.verdict and new.origin_s + new.event.end_s < old.origin_s + old.event.end_s + _GONE_ON_S:
        is_same_peak = abs(new.origin_s + new.event.peak_s - old.origin_s - old.event.peak_s) < 1e-3
        score = (new if is_same_peak else old).event.peak_score
        return replace(old, event=replace(old.event, peak_score=score), is_hidden=False)
    kept = ("id", "clip", "thumbnail", "evidence", "is_absorbed", "is_recurring", "verdict")
    event = replace(new.event, **{name: getattr(old.event, name) for name in kept})
    return replace(new, event=event)


def _named(store: Store, new: Listed, claimed: set[str]) -> Listed:
    """A track's first event is named after the track alone, and so at any sensitivity alike."""
    track_id = new.event.track_id
    names = chain(
        [event_id(track_id)] * bool(track_id), (event_id(new.event.id, n) for n in numbers())
    )
    free = next(name for name in names if name not in claimed and not events.get(store, name))
    return replace(new, event=replace(new.event, id=free))


def _relocated(store: Store, camera: str, listed: Listed) -> Listed:
    """Its recording may have another name or clock by now."""
    query = "SELECT source, clock_s FROM recordings WHERE id = ?"
    source, clock_s = store.execute(query, (listed.recording_id,)).fetchone()
    event = replace(listed.event, camera=camera, source=source)
    if clock_s is not None:
        start, end = (clock_of(store).at(clock_s + s) for s in (event.start_s, event.end_s))
        event = replace(event, start_time=start, end_time=end)
    return replace(listed, event=event)


def _unraised(store: Store, old: Listed) -> Listed:
    if old.verdict:
        return replace(old, is_hidden=old.verdict == "normal")
    query = """SELECT 1 FROM segments JOIN chunks ON segment_id = segments.id
        WHERE recording_id = ?1 AND chunks.start_s <= ?2 + 1e-3 AND ?2 < chunks.end_s"""
    is_scored = bool(store.execute(query, (old.recording_id, old.event.start_s)).fetchone())
    return replace(old, is_hidden=old.is_hidden or (is_scored and not old.is_ongoing))


def _rebuild_moments(store: Store, camera: str, decisions: Decisions) -> None:
    count = events.count(store, events.Filter(camera=camera, kind=UNUSUAL))
    found = (
        top_moments(store, camera, decisions, TOP_MOMENTS - count) if count < _FEW_EVENTS else []
    )
    earlier = {
        one.event.id: one for one in events.find(store, events.Filter(camera=camera, kind=MOMENT))
    }
    with store:
        store.execute("DELETE FROM events WHERE camera = ? AND kind = ?", (camera, MOMENT))
        for _, new in found:
            old = earlier.get(new.event.id)
            _save(store, _carried_over(old, new) if old else new)


def _save(store: Store, listed: Listed) -> None:
    query = "SELECT axis_s FROM recordings WHERE id = ?"
    if recording := store.execute(query, (listed.recording_id,)).fetchone():
        events.save(
            store, listed.event, listed.recording_id, recording[0],
            is_ongoing=listed.is_ongoing, is_hidden=listed.is_hidden,
        )  # fmt: skip

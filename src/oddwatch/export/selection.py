"""What goes into a summary video, and what is left out of it."""

import math
from collections import Counter
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from oddwatch.errors import OddwatchError, UsageError
from oddwatch.events.event import LIGHTING, MOMENT, Event
from oddwatch.export.clips import PADDING_S, Excerpt, clip_span, excerpts
from oddwatch.features.boxes import Point, rounded
from oddwatch.paths import as_text
from oddwatch.search.paths import Points
from oddwatch.search.query import Found, Match
from oddwatch.store import events
from oddwatch.store.database import Store
from oddwatch.store.recordings import placed_recordings
from oddwatch.store.searching import parts_of
from oddwatch.video import reader
from oddwatch.video.frames import MAX_FRAME_INTERVAL_S, Span
from oddwatch.wording import counted

TRIMMED_S = 12.0
MAX_SHOWN = 10_000


@dataclass(frozen=True)
class Shot:
    event: Event
    parts: list[Excerpt]
    is_marked: bool = False  # it is the event's own clip, since the footage is gone


@dataclass
class Selection:
    shots: list[Shot] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # in words


def of_events(store: Store, folder: Path, *, top: int | None, real: bool, whole: bool) -> Selection:
    """With no events, it is the top moments."""
    where = events.Filter(verdict="real" if real else None)
    alerting = (listed for listed in events.find(store, where) if listed.event.alerts)
    chosen = list(islice(alerting, top or MAX_SHOWN + 1))
    others = events.count(store, events.Filter()) - len(chosen)
    others -= events.count(store, events.Filter(kind=LIGHTING))
    if real and not chosen:
        raise OddwatchError("No event is marked real. Mark some with oddwatch review.")
    chosen = chosen or list(events.find(store, events.Filter(kind=MOMENT), limit=top or -1))
    selection = _select(store, folder, sorted(chosen, key=lambda one: one.axis_s), "event", whole)
    if others > 0:
        why = " not marked real" if real and not top else "; --all has them"
        selection.left_out.append(counted(others, "other event") + why)
    if normal := events.count(store, events.Filter(verdict="normal")):
        selection.left_out.append(f"{counted(normal, 'event')} marked normal")
    return selection


def of_matches(store: Store, folder: Path, found: Found) -> Selection:
    if not found.matches:
        raise OddwatchError("Nothing matches, so there is no video to make.")
    ids = {
        (camera, placed.source): recording_id
        for camera in {match.camera for match in found}
        for recording_id, placed in placed_recordings(store, camera).items()
    }
    chosen = [
        events.Listed(_as_event(store, match), ids[match.camera, match.source], match.axis_s, False)
        for match in found.matches[: MAX_SHOWN + 1]
    ]
    selection = _select(store, folder, chosen, "result", is_whole=True)
    selection.left_out += ["the matches beyond the limit"] * found.has_more
    return selection


def _select(
    store: Store, folder: Path, chosen: list[events.Listed], noun: str, is_whole: bool
) -> Selection:
    if len(chosen) > MAX_SHOWN:
        raise UsageError(f"A video holds at most {MAX_SHOWN:,} {noun}s. Choose fewer.")
    selection, losses = Selection(), Counter[str]()
    for listed in chosen:
        event = listed.event
        whole = Span(event.began_s - PADDING_S, event.end_s + PADDING_S)
        span = whole if is_whole else clip_span(event, TRIMMED_S)
        if parts := excerpts(store, listed, span):
            selection.shots.append(Shot(event, parts))
            is_trimmed = span.end_s - span.start_s < whole.end_s - whole.start_s - 0.01
            losses[f"all but {TRIMMED_S:g} s of {{}}; --whole keeps it"] += is_trimmed
            losses["part of {}, where the footage is gone"] += _lacks_a_file(parts, event)
        elif event.clip and (folder / event.clip).exists():
            span = Span(0, math.inf if is_whole else TRIMMED_S)
            own = Excerpt(reader.probe(folder / event.clip), span, 0.0)
            selection.shots.append(Shot(event, [own], is_marked=True))
            is_trimmed = min(span.end_s, own.recording.duration_s) < event.end_s - event.began_s
            losses["part of {}, of which only a clip is left"] += is_trimmed
        else:
            losses["{} whose footage is gone"] += 1
    if not selection.shots:
        raise OddwatchError(
            f"{as_text(folder)} has no {noun} whose footage or clip is still there."
        )
    selection.left_out = [text.format(counted(n, noun)) for text, n in losses.items() if n]
    return selection


def _lacks_a_file(parts: list[Excerpt], event: Event) -> bool:
    held_s = sum(
        max(
            min(p.offset_s + p.recording.duration_s, event.end_s) - max(p.offset_s, event.start_s),
            0,
        )
        for p in parts
    )
    return held_s < event.end_s - event.start_s - MAX_FRAME_INTERVAL_S


def _as_event(store: Store, match: Match) -> Event:
    path: tuple[Point, ...] = ((match.clearest_s, match.box),)
    if match.track_id and not match.before:
        points = Points.of(parts_of(store, match.camera, [int(match.track_id, 16)]))
        times_s = (points.axis_s - match.axis_s + match.start_s).tolist()
        path = tuple(zip(times_s, map(rounded, points.box.tolist()), strict=True))
    what = "The place changes" if match.before else (match.label or "something").capitalize()
    return Event(
        "match", match.start_s, match.end_s, match.clearest_s, 0.0, match.box,
        f"{what}, going {match.direction}" if match.direction else what,
        track=path, camera=match.camera, source=match.source, start_time=match.start_time,
    )  # fmt: skip

"""One connection of a live camera in the store, known by its location. The caller commits."""

from collections.abc import Sequence

from oddwatch.detectors.contract import Reasons
from oddwatch.events.event import Event
from oddwatch.events.tracks import TrackPart
from oddwatch.features.alterations import Alteration
from oddwatch.store import events
from oddwatch.store.alterations import save_alterations
from oddwatch.store.chunks import Chunk
from oddwatch.store.database import Store
from oddwatch.store.recordings import add_connection, save_duration
from oddwatch.store.scores import add_chunks, add_segment
from oddwatch.store.tracks import save_parts
from oddwatch.video.frames import Span


def begin(store: Store, location: str, camera: str, clock_s: float, reasons: Reasons) -> None:
    recording_id = add_connection(store, location, camera, clock_s, bool(reasons))
    add_segment(store, recording_id, Span(), reasons)


def save_chunk(store: Store, location: str, chunk: Chunk) -> None:
    recording_id, segment_id, _ = _place(store, location)
    add_chunks(store, segment_id, [chunk])
    save_duration(store, recording_id, chunk.end_s)


def save_things(
    store: Store, location: str, parts: Sequence[TrackPart], alterations: Sequence[Alteration]
) -> None:
    _, segment_id, _ = _place(store, location)
    save_parts(store, segment_id, parts)
    save_alterations(store, segment_id, alterations)


def save_event(store: Store, location: str, event: Event, **state: bool) -> None:
    recording_id, _, clock_s = _place(store, location)
    events.save(store, event, recording_id, clock_s, **state)


def _place(store: Store, location: str) -> tuple[int, int, float]:
    query = """SELECT recording_id, segments.id, clock_s
        FROM recordings JOIN segments ON recording_id = recordings.id WHERE location = ?"""
    recording_id, segment_id, clock_s = store.execute(query, (location,)).fetchone()
    return recording_id, segment_id, clock_s

"""Naming a scan's tracks from their footage."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from oddwatch.events.tracks import hex_id
from oddwatch.export.clips import before_s
from oddwatch.features.boxes import Point, box_at
from oddwatch.objects.naming import Namer
from oddwatch.objects.views import View, times_to_look
from oddwatch.progress import OnProgress, Progress
from oddwatch.store import events
from oddwatch.store.chunks import unpack_path
from oddwatch.store.database import Store
from oddwatch.store.recordings import recording_at_hand
from oddwatch.store.searching import longest_part, unnamed_tracks
from oddwatch.video import reader
from oddwatch.video.frames import Span
from oddwatch.video.recording import Recording
from oddwatch.video.stills import display_spec

MAX_NAMED = 2000  # in one scan; the next goes on with the rest
_LONGEST_SIDE = 1920


class _Subject(NamedTuple):
    recording: Recording
    path: Sequence[Point]
    earlier_path: Sequence[Point] = ()  # for a change, its place before it


def name_tracks(store: Store, namer: Namer, on_progress: OnProgress) -> None:
    """Each name is committed as it comes, so Ctrl-C loses none."""
    at_hand = (
        (track, subject)
        for track in dict.fromkeys(unnamed_tracks(store, namer.name))
        if (subject := _subject_of(store, track))
    )
    wanted = list(islice(at_hand, MAX_NAMED))
    for done, (track, (recording, path, earlier_path)) in enumerate(wanted, 1):
        now, before = (namer(_views(recording, p)) if p else None for p in (path, earlier_path))
        # What came or went is there on one side of the change only.
        label = None if now and before else now or before
        with store:
            events.give_label(store, hex_id(track), label, namer.name)
        on_progress(Progress("Naming", done, len(wanted), "tracks"))


def _views(recording: Recording, path: Sequence[Point]) -> Iterator[View]:
    side = min(max(recording.width, recording.height), _LONGEST_SIDE)
    spec = display_spec(recording.aspect, side)
    for time_s in times_to_look(path):
        for frame, pixels in islice(reader.pictures(recording, spec, Span(time_s)), 1):
            yield View.of(pixels, box_at(path, frame.time_s))


def _subject_of(store: Store, track: int) -> _Subject | None:
    earlier: list[Point] = []
    if listed := events.strongest_of(store, hex_id(track)):
        event, recording_id = listed.event, listed.recording_id
        path = event.unusual_path
        if event.is_change:
            earlier = [(max(before_s(event) - lead_s, 0.0), event.box) for lead_s in (0.5, 0.0)]
    elif part := longest_part(store, track):
        recording_id, path = part["recording_id"], unpack_path(part["path"])
    else:
        return None
    if (recording := recording_at_hand(store, recording_id)) is None:
        return None
    return _Subject(recording, [p for p in path if p[0] <= recording.duration_s] or path, earlier)

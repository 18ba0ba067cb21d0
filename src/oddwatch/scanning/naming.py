"""Naming a scan's tracks from their footage."""

from collections.abc import Iterator, Sequence
from itertools import islice

from oddwatch.events.tracks import hex_id
from oddwatch.features.boxes import Point, box_at
from oddwatch.objects.naming import Namer
from oddwatch.objects.views import View, times_to_look, unusual_path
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


def name_tracks(store: Store, namer: Namer, on_progress: OnProgress) -> None:
    """Each name is committed as it comes, so Ctrl-C loses none."""
    at_hand = (
        (track, footage)
        for track in dict.fromkeys(unnamed_tracks(store, namer.name))
        if (footage := _footage_of(store, track))
    )
    wanted = list(islice(at_hand, MAX_NAMED))
    for done, (track, footage) in enumerate(wanted, 1):
        label = namer(views_of(*footage))
        with store:
            events.give_label(store, hex_id(track), label, namer.name)
        on_progress(Progress("Naming", done, len(wanted), "tracks"))


def views_of(recording: Recording, path: Sequence[Point]) -> Iterator[View]:
    side = min(max(recording.width, recording.height), _LONGEST_SIDE)
    spec = display_spec(recording.aspect, side)
    for time_s in times_to_look(path):
        for frame, pixels in islice(reader.pictures(recording, spec, Span(time_s)), 1):
            yield View.of(pixels, box_at(path, frame.time_s))


def _footage_of(store: Store, track: int) -> tuple[Recording, list[Point]] | None:
    """In a crowd a track may be a group, and then its event's boxes show the thing itself."""
    if listed := events.strongest_of(store, hex_id(track)):
        recording_id, path = listed.recording_id, unusual_path(listed.event)
    elif part := longest_part(store, track):
        recording_id, path = part["recording_id"], unpack_path(part["path"])
    else:
        return None
    if recording := recording_at_hand(store, recording_id):
        return recording, [point for point in path if point[0] <= recording.duration_s] or path
    return None

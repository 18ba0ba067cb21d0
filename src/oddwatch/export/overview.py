"""The data that the front end takes, whether embedded or over HTTP."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import msgspec

from oddwatch.frontend.page import data_url
from oddwatch.store import events
from oddwatch.store.cameras import camera_row, relearning_of
from oddwatch.store.database import Store, clock_of, setting
from oddwatch.store.gaps import FootageGap
from oddwatch.store.labels import known_labels
from oddwatch.store.overview import CameraSummary
from oddwatch.store.recordings import recording_starts
from oddwatch.video.frames import Span, hull

MAX_GAPS = 200
_MAX_RECORDING_MARKS = 2000


def overview(
    store: Store,
    cameras: Sequence[CameraSummary],
    gaps: Sequence[FootageGap],
    *,
    pictures: bool = True,
) -> dict[str, Any]:
    described = [
        msgspec.to_builtins(camera) | _backdrop(store, camera.name, pictures) for camera in cameras
    ]
    dated = [Span(camera.start_s, camera.end_s) for camera in cameras if camera.has_clock]
    return {
        "cameras": described,
        "gaps": gaps[:MAX_GAPS],
        "gap_count": len(gaps),
        "event_count": events.count(store, events.Filter()),
        "loss_count": sum(gap.kind.is_loss for gap in gaps),
        "cues": sorted({cue for camera in described for cue in camera["cues"]}),
        "is_watch": bool(setting(store, "watching")),
        "labels": known_labels(store),
        "utc_offsets": clock_of(store).offsets(hull(dated)) if dated else [(0, 0)],
    }


def event_item(listed: events.Listed) -> dict[str, Any]:
    return {
        **msgspec.to_builtins(replace(listed.event, track=())),
        "rank": events.rank(listed.event),
        "axis_s": listed.axis_s,
        "is_ongoing": listed.is_ongoing,
    }


def _backdrop(store: Store, camera: str, with_picture: bool) -> dict[str, Any]:
    picture = with_picture and camera_row(store, camera)["picture"]
    is_live = setting(store, "watching")
    starts = [] if is_live else recording_starts(store, camera, _MAX_RECORDING_MARKS + 1)
    return {
        "picture": data_url(picture) if picture else None,
        "recording_starts": starts if len(starts) <= _MAX_RECORDING_MARKS else [],
        "can_undo_relearning": relearning_of(store, camera) is not None,
        "cues": list(events.leading_cues(store, camera)),
    }

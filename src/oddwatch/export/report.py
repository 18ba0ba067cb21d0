"""A store's exports, and among them report.html: the front end with its data inside."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from oddwatch.events.event import MOMENT
from oddwatch.export.cutting import tidy_clips
from oddwatch.export.tables import events_csv, events_json, scores_csv
from oddwatch.frontend.page import data_url, render
from oddwatch.store import events
from oddwatch.store.cameras import camera_row
from oddwatch.store.database import Store, clock_of
from oddwatch.store.folder import OwnedFolder
from oddwatch.store.gaps import FootageGap, find_gaps
from oddwatch.store.overview import CameraSummary, camera_summaries
from oddwatch.store.recordings import recording_starts
from oddwatch.store.timeline import timeline

MAX_EVENTS = 1000
MAX_GAPS = 200
_EMBEDDED_THUMBNAILS = 40  # so that the page still makes sense when forwarded alone
_TIMELINE_POINTS = 100_000  # shared among the cameras
_MAX_RECORDING_MARKS = 2000
EXPORTS = ("report.html", "events.json", "events.csv", "scores.csv")


def report_html(
    store: Store, folder: Path, cameras: Sequence[CameraSummary], gaps: Sequence[FootageGap]
) -> str:
    share = max(MAX_EVENTS // max(len(cameras), 1), 20)
    listed = [
        item
        for camera in cameras
        for kind in (None, MOMENT)
        for item in events.find(store, events.Filter(camera=camera.name, kind=kind), limit=share)
    ]
    items = sorted(map(event_item, listed), key=lambda item: -item["rank"])
    for item in items[:_EMBEDDED_THUMBNAILS]:
        if item["thumbnail"] and (folder / item["thumbnail"]).is_file():
            item["thumbnail"] = data_url((folder / item["thumbnail"]).read_bytes())
    points = min(_TIMELINE_POINTS // max(len(cameras), 1), 20_000)
    data = {
        "overview": overview(store, cameras, gaps),
        "events": items,
        "event_count": events.count(store, events.Filter()),
        "timelines": [timeline(store, c.name, c.start_s, c.end_s, points) for c in cameras],
    }
    return render("results", "oddwatch report", data)


def overview(
    store: Store, cameras: Sequence[CameraSummary], gaps: Sequence[FootageGap]
) -> dict[str, Any]:
    return {
        "cameras": [
            {**msgspec.to_builtins(camera), **_backdrop(store, camera)} for camera in cameras
        ],
        "gaps": gaps[:MAX_GAPS],
        "gap_count": len(gaps),
        "event_count": events.count(store, events.Filter()),
        "loss_count": sum(gap.kind.is_loss for gap in gaps),
        "cues": list(events.leading_cues(store)),
    }


def event_item(listed: events.Listed) -> dict[str, Any]:
    return {
        **msgspec.to_builtins(replace(listed.event, track=())),
        "rank": events.rank(listed.event),
        "axis_s": listed.axis_s,
        "is_ongoing": listed.is_ongoing,
        "verdict": listed.verdict,
    }


def _backdrop(store: Store, camera: CameraSummary) -> dict[str, Any]:
    picture = camera_row(store, camera.name)["picture"]
    offset = clock_of(store).at(camera.start_s).utcoffset() if camera.has_clock else None
    return {
        "picture": data_url(picture) if picture else None,
        "recording_starts": []
        if camera.has_clock
        else recording_starts(store, camera.name, _MAX_RECORDING_MARKS),
        "utc_offset_s": offset.total_seconds() if offset else 0,
    }


def export(store: Store, folder: OwnedFolder, *, with_scores: bool) -> None:
    gaps = find_gaps(store)
    cameras = camera_summaries(store, gaps)
    files: dict[str, Iterable[bytes]] = {
        "report.html": [report_html(store, folder.path, cameras, gaps).encode()],
        "events.json": events_json(store, cameras, gaps),
        "events.csv": events_csv(store),
    }
    if with_scores:
        files["scores.csv"] = scores_csv(store)
    folder.publish(files)
    tidy_clips(store, folder)

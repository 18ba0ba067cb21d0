"""A store's exports, and among them report.html: the front end with its data inside."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import cv2
import numpy as np

from oddwatch.events.event import MOMENT
from oddwatch.export.cutting import tidy_clips
from oddwatch.export.overview import event_item, overview
from oddwatch.export.tables import events_csv, events_json, scores_csv
from oddwatch.frontend.page import data_url, render
from oddwatch.frontend.plain import plain_report
from oddwatch.store import events
from oddwatch.store.database import Store
from oddwatch.store.folder import OwnedFolder
from oddwatch.store.gaps import FootageGap, find_gaps
from oddwatch.store.overview import CameraSummary, camera_summaries
from oddwatch.store.timeline import timeline

MAX_EVENTS = 1000
# Every picture is inside, so that the page makes sense when forwarded alone. Most are small.
_FULL_PICTURES = 40
_SMALL_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 45, cv2.IMWRITE_JPEG_OPTIMIZE, 1)
_TIMELINE_POINTS = 100_000  # shared among the cameras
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
    listed.sort(key=lambda one: -events.rank(one.event))
    items = list(map(event_item, listed))
    pictures = {
        item["id"]: _picture(folder / item["thumbnail"], is_small=number >= _FULL_PICTURES)
        for number, item in enumerate(items)
        if item["thumbnail"] and (folder / item["thumbnail"]).is_file()
    }
    points = min(_TIMELINE_POINTS // max(len(cameras), 1), 20_000)
    data = {
        "overview": overview(store, cameras, gaps),
        "events": items,
        "event_count": events.count(store, events.Filter()),
        "timelines": [timeline(store, c.name, c.start_s, c.end_s, points) for c in cameras],
    }
    plain = plain_report(cameras, gaps, [one.event for one in listed], pictures)
    return render("results", "oddwatch report", data, plain)


def _picture(path: Path, *, is_small: bool) -> str:
    jpeg = path.read_bytes()
    if is_small and jpeg:
        half = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_REDUCED_COLOR_2)
        jpeg = jpeg if half is None else cv2.imencode(".jpg", half, _SMALL_JPEG)[1].tobytes()
    return data_url(jpeg)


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

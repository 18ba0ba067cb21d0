"""A results folder, as programs read it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from oddwatch.arrays import Array
from oddwatch.events.event import MOMENT, Event
from oddwatch.events.tracks import Track
from oddwatch.paths import StrPath, as_text
from oddwatch.store.cameras import camera_names
from oddwatch.store.database import open_store
from oddwatch.store.events import Filter, find
from oddwatch.store.gaps import FootageGap, find_gaps
from oddwatch.store.overview import CameraSummary, camera_summaries
from oddwatch.store.scores import scored_frames
from oddwatch.store.tracks import stored_tracks

_SUMMARY_ITEMS = 100


@dataclass(frozen=True)
class Scores:
    source: str
    frame: Array
    time_s: Array
    score: Array  # NaN where a frame could not be analysed


class Results:
    def __init__(self, folder: StrPath) -> None:
        self.folder = Path(folder)
        self.published_at = as_text(folder)  # differs if the folder is a local copy of a remote one
        self.lost_footage = False  # whether the scan that returned this met any gap
        self.passed_over: list[str] = []  # files that are not video
        self.kept_aside: list[str] = []  # where exports that someone had edited now are
        with open_store(self.folder) as store:
            self.gaps: list[FootageGap] = find_gaps(store)
            self.cameras: list[CameraSummary] = camera_summaries(store, self.gaps)

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    @cached_property
    def events(self) -> list[Event]:
        """Of every kind, in order of time within each camera."""
        return self._find(Filter(order="time"))

    @cached_property
    def top_moments(self) -> list[Event]:
        """The highest scores that made no event, for cameras with few events."""
        return self._find(Filter(kind=MOMENT))

    @cached_property
    def tracks(self) -> list[Track]:
        """Everything that moved, unusual or not, in order of time within each camera."""
        with open_store(self.folder) as store:
            return [track for name in camera_names(store) for track in stored_tracks(store, name)]

    def top_events(self, count: int = 10) -> list[Event]:
        return self._find(Filter(), count)

    def scores(self) -> Iterator[Scores]:
        """One recording at a time."""
        with open_store(self.folder) as store:
            for source, chunks in groupby(scored_frames(store), lambda chunk: chunk[0]):
                columns = [
                    (first + np.arange(len(times)), times, scores)
                    for _, first, times, scores in chunks
                ]
                yield Scores(source, *map(np.concatenate, zip(*columns, strict=True)))

    def summary(self) -> dict[str, Any]:
        """What --json prints. The lists are cut to their first hundred; the counts are whole."""
        summary: dict[str, Any] = msgspec.to_builtins(
            {
                "results": self.published_at,
                "report": f"{self.published_at.rstrip('/')}/report.html",
                "analysed_s": sum(camera.analysed_s for camera in self.cameras),
                "unusual_events": sum(camera.unusual_events for camera in self.cameras),
                "gap_count": len(self.gaps),
                "cameras": self.cameras,
                "events": [replace(event, track=()) for event in self.top_events(_SUMMARY_ITEMS)],
                "gaps": self.gaps[:_SUMMARY_ITEMS],
                "passed_over": self.passed_over[:_SUMMARY_ITEMS],
                "kept_aside": self.kept_aside,
            }
        )
        return summary

    def _find(self, where: Filter, limit: int = -1) -> list[Event]:
        with open_store(self.folder) as store:
            return [listed.event for listed in find(store, where, limit=limit)]

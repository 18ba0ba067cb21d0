"""Writing one connection of a live camera into the store."""

import math
import secrets
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from oddwatch.events.event import Event
from oddwatch.events.samples import Chunk, Sample
from oddwatch.live.site import Site
from oddwatch.store import events
from oddwatch.store.database import Store
from oddwatch.store.rebuild import place
from oddwatch.store.recordings import add_connection, save_duration
from oddwatch.store.scores import add_scores, add_segment
from oddwatch.video.frames import Span

_FLUSH_EVERY_S = 5.0
_FRAME_S = 0.1


class ScoreLog:
    def __init__(self, site: Site, camera: str, clock_s: float, reasons: Mapping[str, str]) -> None:
        self._site, self._camera, self.clock_s, self._reasons = site, camera, clock_s, reasons
        self._samples: list[Sample] = []
        self._first_frame, self._flushed_s = 0, -math.inf
        self._location = f"live:{camera}:{secrets.token_hex(8)}"
        self._recording_id = self._segment_id = 0  # known once the writer has got to it
        site.writer.write(self._location, self._begin)

    def add(self, sample: Sample) -> None:
        if Chunk.is_full(self._samples, sample):
            self.flush()
            self._first_frame, self._samples = self._first_frame + len(self._samples), []
        self._samples.append(replace(sample, heat=None, raw=None))
        if sample.time_s - self._flushed_s >= _FLUSH_EVERY_S:
            self.flush()

    def flush(self) -> None:
        if self._samples:
            chunk = Chunk.of(self._samples, self._first_frame, _FRAME_S)
            self._flushed_s = chunk.end_s
            key = self._location, chunk.start_s
            self._site.writer.write(key, partial(self._save_chunk, chunk), is_expendable=True)

    def place(self, event: Event) -> Event:
        return place(
            event,
            camera=self._camera,
            location=self._location,
            source=self._camera,
            clock_s=self.clock_s,
            clock=self._site.clock,
        )

    def save(self, event: Event, store: Store, *, is_ongoing: bool) -> None:
        """For the writer to call."""
        events.save(store, event, self._recording_id, self.clock_s, is_ongoing=is_ongoing)

    def _begin(self, store: Store) -> None:
        self._recording_id = add_connection(
            store, self._location, self._camera, self.clock_s, bool(self._reasons)
        )
        self._segment_id = add_segment(
            store, self._location, Span(), key="live", reasons=self._reasons, is_joined=False
        )

    def _save_chunk(self, chunk: Chunk, store: Store) -> None:
        add_scores(store, self._segment_id, [chunk])
        save_duration(store, self._recording_id, chunk.end_s)

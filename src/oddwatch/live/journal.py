"""Writing one connection of a live camera into the store."""

import math
import secrets
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from oddwatch.events.event import Event
from oddwatch.events.samples import Chunk, Sample
from oddwatch.live.site import Site
from oddwatch.results import events, pieces
from oddwatch.results.placing import place
from oddwatch.results.store import Store
from oddwatch.video.frames import Span

_FLUSH_EVERY_S = 5.0
_FRAME_S = 0.1


class Journal:
    def __init__(self, site: Site, camera: str, clock_s: float, reasons: Mapping[str, str]) -> None:
        self._site, self._camera, self.clock_s, self._reasons = site, camera, clock_s, reasons
        self._samples: list[Sample] = []
        self._first_frame, self._flushed_s = 0, -math.inf
        self._location = f"live:{camera}:{secrets.token_hex(8)}"
        self._clip_id = self._piece_id = 0  # known once the writer has got to it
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
        events.save(store, event, self._clip_id, self.clock_s, is_ongoing=is_ongoing)

    def _begin(self, store: Store) -> None:
        added = store.execute(
            """INSERT INTO clips (location, source, camera, clock_s, axis_s, wanted, position)
            VALUES (?1, ?2, ?2, ?3, ?3, ?4, (SELECT coalesce(max(position), 0) + 1
            FROM clips WHERE camera = ?2))""",
            (self._location, self._camera, self.clock_s, "[[0, 0]]" if self._reasons else "[]"),
        )
        self._clip_id = added.lastrowid or 0
        self._piece_id = pieces.add_piece(
            store, self._location, Span(), key="live", reasons=self._reasons, is_joined=False
        )

    def _save_chunk(self, chunk: Chunk, store: Store) -> None:
        pieces.add_scores(store, self._piece_id, [chunk])
        store.execute("UPDATE clips SET duration_s = ? WHERE id = ?", (chunk.end_s, self._clip_id))

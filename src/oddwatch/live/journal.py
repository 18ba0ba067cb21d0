"""Writing one connection of a live camera into the store."""

import math
import secrets
from collections.abc import Mapping
from dataclasses import replace

from oddwatch.events.event import Event
from oddwatch.events.samples import Chunk, Sample
from oddwatch.results import events, pieces
from oddwatch.results.placing import place
from oddwatch.results.store import Store, clock_of
from oddwatch.video.frames import Span

_FLUSH_EVERY_S = 5.0


class Journal:
    def __init__(
        self,
        store: Store,
        camera: str,
        clock_s: float,
        reasons: Mapping[str, str],
        frame_s: float = 0.1,
    ) -> None:
        self._store, self._camera, self._frame_s = store, camera, frame_s
        self.clock_s, self._clock = clock_s, clock_of(store)
        self._samples: list[Sample] = []
        self._first_frame, self._flushed_s = 0, -math.inf
        self._location = f"live:{camera}:{secrets.token_hex(8)}"
        with store:
            added = store.execute(
                """INSERT INTO clips (location, source, camera, clock_s, axis_s, wanted, position)
                VALUES (?1, ?2, ?2, ?3, ?3, ?4, (SELECT coalesce(max(position), 0) + 1
                FROM clips WHERE camera = ?2))""",
                (self._location, camera, clock_s, "[[0, 0]]" if reasons else "[]"),
            )
            self._clip_id = added.lastrowid or 0
            self._piece_id = pieces.add_piece(
                store, self._location, Span(), key="live", reasons=reasons, is_joined=False
            )

    def add(self, sample: Sample) -> None:
        if Chunk.is_full(self._samples, sample):
            self.flush()
            self._first_frame, self._samples = self._first_frame + len(self._samples), []
        self._samples.append(replace(sample, heat=None, raw=None))
        if sample.time_s - self._flushed_s >= _FLUSH_EVERY_S:
            self.flush()

    def flush(self) -> None:
        if self._samples:
            chunk = Chunk.of(self._samples, self._first_frame, self._frame_s)
            self._flushed_s = chunk.end_s
            with self._store:
                pieces.add_scores(self._store, self._piece_id, [chunk])
                self._store.execute(
                    "UPDATE clips SET duration_s = ? WHERE id = ?", (chunk.end_s, self._clip_id)
                )

    def place(self, event: Event) -> Event:
        return place(
            event,
            camera=self._camera,
            location=self._location,
            source=self._camera,
            clock_s=self.clock_s,
            clock=self._clock,
        )

    def save(self, event: Event, *, is_ongoing: bool) -> None:
        """The caller commits."""
        events.save(self._store, event, self._clip_id, self.clock_s, is_ongoing=is_ongoing)

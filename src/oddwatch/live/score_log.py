"""Writing one connection of a live camera into the store."""

import math
import secrets
from dataclasses import replace
from functools import partial

from oddwatch.detectors.contract import Reasons
from oddwatch.events.event import Event, event_id
from oddwatch.events.samples import Sample
from oddwatch.events.tracks import Paths, TrackPart
from oddwatch.live.site import Site
from oddwatch.store import events
from oddwatch.store.chunks import Chunk, Chunker
from oddwatch.store.database import Store
from oddwatch.store.recordings import add_connection, save_duration
from oddwatch.store.scores import add_chunks, add_segment
from oddwatch.store.tracks import save_parts
from oddwatch.video.frames import Span

_FLUSH_EVERY_S = 5.0
_FRAME_S = 0.1


class ScoreLog:
    def __init__(self, site: Site, camera: str, clock_s: float, reasons: Reasons) -> None:
        self._site, self._camera, self.clock_s, self._reasons = site, camera, clock_s, reasons
        self._chunker, self._frames, self._flushed_s = Chunker(_FRAME_S), 0, -math.inf
        self.location = f"live:{camera}:{secrets.token_hex(8)}"
        self._recording_id = self._segment_id = 0  # known once the writer has got to it
        site.writer.write(self.location, self._begin)

    def add(self, sample: Sample, paths: Paths) -> None:
        self._write(self._chunker.add(replace(sample, heat=None, raw=None), self._frames))
        self._frames += 1
        if sample.time_s - self._flushed_s >= _FLUSH_EVERY_S:
            self.flush(paths)
            self._flushed_s = sample.time_s

    def flush(self, paths: Paths) -> None:
        self._write(self._chunker.pending())
        if parts := paths.parts(self._flushed_s):
            save = partial(self._save_tracks, parts)
            self._site.writer.write(
                (self.location, "tracks", self._frames), save, is_expendable=True
            )

    def place(self, event: Event) -> Event:
        start_time, end_time = (
            self._site.clock.at(self.clock_s + s) for s in (event.start_s, event.end_s)
        )
        return replace(
            event, id=event_id(self.location, event.id), camera=self._camera, source=self._camera,
            start_time=start_time, end_time=end_time,
        )  # fmt: skip

    def save(self, event: Event, store: Store, **state: bool) -> None:
        """For the writer to call."""
        events.save(store, event, self._recording_id, self.clock_s, **state)

    def _write(self, chunks: list[Chunk]) -> None:
        for chunk in chunks:
            save = partial(self._save_chunk, chunk)
            self._site.writer.write((self.location, chunk.start_s), save, is_expendable=True)

    def _begin(self, store: Store) -> None:
        self._recording_id = add_connection(
            store, self.location, self._camera, self.clock_s, bool(self._reasons)
        )
        self._segment_id = add_segment(store, self._recording_id, Span(), self._reasons)

    def _save_chunk(self, chunk: Chunk, store: Store) -> None:
        add_chunks(store, self._segment_id, [chunk])
        save_duration(store, self._recording_id, chunk.end_s)

    def _save_tracks(self, parts: list[TrackPart], store: Store) -> None:
        save_parts(store, self._segment_id, parts)

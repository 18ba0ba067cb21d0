"""Writing one connection of a live camera into the store."""

import math
import secrets
from dataclasses import replace
from functools import partial

from oddwatch.detectors.contract import Reasons
from oddwatch.events.event import Event, event_id
from oddwatch.events.samples import Sample
from oddwatch.events.tracks import Paths
from oddwatch.features.alterations import Alteration
from oddwatch.live.site import Site
from oddwatch.store import connections
from oddwatch.store.chunks import Chunk, Chunker

_FLUSH_EVERY_S = 5.0
_FRAME_S = 0.1


class ScoreLog:
    def __init__(self, site: Site, camera: str, clock_s: float, reasons: Reasons) -> None:
        self._site, self._camera, self.clock_s = site, camera, clock_s
        self._chunker, self._frames, self._flushed_s = Chunker(_FRAME_S), 0, -math.inf
        self.location = f"live:{camera}:{secrets.token_hex(8)}"
        self._alterations: list[Alteration] = []
        begin = partial(
            connections.begin,
            location=self.location,
            camera=camera,
            clock_s=clock_s,
            reasons=reasons,
        )
        site.writer.write(self.location, begin)

    def add(self, sample: Sample, paths: Paths) -> None:
        self._write(self._chunker.add(replace(sample, heat=None, raw=None), self._frames))
        self._frames += 1
        self._alterations += sample.alterations
        if sample.time_s - self._flushed_s >= _FLUSH_EVERY_S:
            self.flush(paths)
            self._flushed_s = sample.time_s

    def flush(self, paths: Paths) -> None:
        self._write(self._chunker.pending())
        parts, alterations, self._alterations = paths.parts(self._flushed_s), self._alterations, []
        if parts or alterations:
            save = partial(
                connections.save_things,
                location=self.location,
                parts=parts,
                alterations=alterations,
            )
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

    def _write(self, chunks: list[Chunk]) -> None:
        for chunk in chunks:
            save = partial(connections.save_chunk, location=self.location, chunk=chunk)
            self._site.writer.write((self.location, chunk.start_s), save, is_expendable=True)

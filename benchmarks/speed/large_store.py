"""A made-up results folder of any size, for timing queries."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.common import WORK
from oddwatch.detectors.contract import Reason
from oddwatch.events.event import Event
from oddwatch.events.samples import NO_BOX, Block, Sample, Scored, Status
from oddwatch.export.report import report_html
from oddwatch.model.settings import Given
from oddwatch.model.zones import Zones
from oddwatch.store import events
from oddwatch.store.cameras import save_camera
from oddwatch.store.chunks import Chunk
from oddwatch.store.database import open_store
from oddwatch.store.gaps import find_gaps
from oddwatch.store.overview import camera_summaries
from oddwatch.store.scores import add_chunks, add_segment
from oddwatch.video.frames import Span

START_S = 1_798_761_600


def build(hours: int, event_count: int) -> Path:
    folder, random = WORK / "large-store", np.random.default_rng(0)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    scores = random.random((60, 600)) * 0.5
    scores[::10, 300:330] = 1.5
    minutes = [
        [
            Sample(60 * m + n / 10, Status.ANALYSED, [Scored(m, 0, score, NO_BOX)])
            for n, score in enumerate(row)
        ]
        for m, row in enumerate(scores)
    ]
    hour = [Chunk.of(Block.of(samples), 600 * m, 0.1) for m, samples in enumerate(minutes)]
    with open_store(folder, create=True) as store, store:
        blank = {"model": "", "notes": [], "picture": b"", "zones": Zones(), "given": Given()}
        save_camera(store, "street", sensitivity=1, **blank)
        for number in range(hours):
            store.execute(
                """INSERT INTO recordings (id, location, source, camera, clock_s, axis_s,
                duration_s, position, wanted)
                VALUES (?1, ?1, ?1, 'street', ?2, ?2, 3600, ?1, '[[0, 3600]]')""",
                (number, START_S + 3600 * number),
            )
            reasons = {"speed": Reason("Fast"), "size": Reason("Large")}
            add_chunks(store, add_segment(store, number, Span(), reasons), hour)
        event = Event("unusual", 0, 2, 1, 1, NO_BOX, "Fast (centre)", camera="street")
        for number, score in enumerate((1 + random.exponential(size=event_count)).tolist()):
            clip, start_s = divmod(number * 3600 * hours / event_count, 3600)
            one = replace(
                event,
                id=f"{number:016}",
                start_s=start_s,
                end_s=start_s + 2,
                peak_score=score,
                cues=(("speed", "size")[number % 2],),
            )
            events.save(store, one, int(clip), START_S + 3600 * clip)
    return folder


def report(folder: Path) -> str:
    with open_store(folder) as store:
        gaps = find_gaps(store)
        return report_html(store, folder, camera_summaries(store, gaps), gaps)

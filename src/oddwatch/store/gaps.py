"""Everything that was not analysed, and why."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import msgspec

from oddwatch.footage.camera import JOIN_WITHIN_S
from oddwatch.store.coverage import unwatched
from oddwatch.store.database import Store, clock_of
from oddwatch.video.frames import Gap, GapKind, Span, uncovered
from oddwatch.wording import format_length


@dataclass(frozen=True)
class FootageGap:
    source: str
    camera: str | None
    kind: GapKind
    start_s: float | None  # None if the file could not be opened at all
    end_s: float | None
    reason: str


def find_gaps(store: Store) -> list[FootageGap]:
    """Losses first."""
    gaps = [
        *_unreadable(store),
        *_recorded(store),
        *_skipped(store),
        *_between_recordings(store),
        *_not_watched(store),
    ]
    return sorted(gaps, key=lambda gap: not gap.kind.is_loss)


def _of(source: str, camera: str, gap: Gap) -> FootageGap:
    return FootageGap(source, camera, gap.kind, gap.start_s, gap.end_s, f"{source}: {gap}.")


def _unreadable(store: Store) -> Iterator[FootageGap]:
    for source, camera, problem in store.execute(
        "SELECT source, coalesce(camera, blamed_on), problem FROM recordings WHERE problem NOT NULL"
    ):
        yield FootageGap(source, camera, GapKind.UNREADABLE, None, None, problem)


def _recorded(store: Store) -> Iterator[FootageGap]:
    for source, camera, kind, start_s, end_s in store.execute(
        """SELECT source, camera, kind, gaps.start_s, gaps.end_s
        FROM gaps JOIN segments ON segment_id = segments.id
        JOIN recordings ON recording_id = recordings.id
        ORDER BY camera, position, gaps.start_s"""
    ):
        yield _of(source, camera, Gap(GapKind(kind), round(start_s, 3), round(end_s, 3)))


def _skipped(store: Store) -> Iterator[FootageGap]:
    """Asked for and not yet scored: passed over by --quick, or not reached."""
    covered = defaultdict(list)
    for recording_id, start_s, end_s in store.execute(
        "SELECT recording_id, start_s, end_s FROM segments ORDER BY start_s"
    ):
        covered[recording_id].append((start_s, end_s))
    query = "SELECT id, source, camera, wanted FROM recordings ORDER BY camera, position"
    for recording_id, source, camera, wanted in store.execute(query):
        for span in msgspec.json.decode(wanted):
            for left in uncovered(Span(*span), covered[recording_id]):
                if left.end_s - left.start_s > 1e-3:
                    yield _of(source, camera, Gap(GapKind.SKIPPED, left.start_s, left.end_s))


def _not_watched(store: Store) -> Iterator[FootageGap]:
    clock = clock_of(store)
    for camera, start_s, end_s, cause in unwatched(store):
        start, end = clock.at(start_s), clock.at(end_s)
        until = f"{end:%H:%M:%S}" if end.date() == start.date() else f"{end:%Y-%m-%d %H:%M:%S}"
        reason = f"{camera} was not watched from {start:%Y-%m-%d %H:%M:%S} to {until}: {cause}."
        yield FootageGap(camera, camera, GapKind.NOT_RECORDED, start_s, end_s, reason)


def _between_recordings(store: Store) -> Iterator[FootageGap]:
    query = """SELECT source, camera, clock_s, duration_s, wanted != '[]' AS is_wanted
        FROM recordings
        WHERE clock_s NOT NULL AND duration_s > 0
            AND NOT EXISTS (SELECT 1 FROM coverage
            WHERE camera = recordings.camera AND start_s <= clock_s)
        ORDER BY camera, position"""
    latest: dict[str, sqlite3.Row] = {}  # for each camera, the recording that ends last so far
    for recording in store.execute(query):
        before = latest.setdefault(recording["camera"], recording)
        source, camera, clock_s, duration_s, is_wanted = before
        pause_s = recording["clock_s"] - clock_s - duration_s
        if is_wanted and recording["is_wanted"] and pause_s > JOIN_WITHIN_S:
            reason = f"There is no footage for {format_length(pause_s)} after {source}."
            yield FootageGap(
                source, camera, GapKind.NOT_RECORDED, duration_s, duration_s + pause_s, reason
            )
        if pause_s + recording["duration_s"] > 0:
            latest[camera] = recording

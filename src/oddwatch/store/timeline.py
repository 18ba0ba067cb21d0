"""A camera's scores over time, as the highest in each bucket, so that no peak is ever lost."""

from dataclasses import dataclass

import numpy as np

from oddwatch.arrays import Array
from oddwatch.events.samples import RELEASE_LEVEL, Block, Condition
from oddwatch.store.cameras import decisions_of
from oddwatch.store.chunks import CHUNK_S
from oddwatch.store.database import Store
from oddwatch.store.scores import CHUNKS, decided_block
from oddwatch.video.frames import MAX_FRAME_INTERVAL_S

_FINEST_S = 0.1
_MAX_CHUNKS_UNPACKED = 1500  # a day; beyond that, each chunk's own peak is fine enough


@dataclass(frozen=True)
class Timeline:
    times_s: list[float]
    scores: list[float | None]  # None begins a stretch that was not judged


def timeline(store: Store, camera: str, from_s: float, to_s: float, buckets: int) -> Timeline:
    """Buckets are spread over the footage, not over the pauses between recordings."""
    decisions = decisions_of(store, camera)
    rows = store.execute(
        f"""SELECT chunks.id, axis_s, axis_s + chunks.start_s, axis_s + chunks.end_s, peak
        FROM {CHUNKS}
        WHERE camera = ?1 AND axis_s <= ?3 AND axis_s + duration_s >= ?2
            AND axis_s + chunks.end_s >= ?2 AND axis_s + chunks.start_s <= ?3""",
        (camera, from_s, to_s),
    ).fetchall()
    if not rows:
        return Timeline([], [])
    chunks = np.array([tuple(row) for row in rows], float)
    filmed_s = (chunks[:, 3].clip(max=to_s) - chunks[:, 2].clip(min=from_s)).sum()
    step_s = max(filmed_s / buckets, _FINEST_S)
    if len(rows) > _MAX_CHUNKS_UNPACKED:
        step_s = max(step_s, CHUNK_S)
        peaks = np.column_stack((chunks[:, 2], chunks[:, 4] * decisions.sensitivity))
        if decisions.zones or decisions.examples:  # only the events tell which peaks still count
            query = """SELECT axis_s, rank FROM events
                WHERE camera = ? AND kind = 'unusual' AND axis_s BETWEEN ? AND ?"""
            raised = map(tuple, store.execute(query, (camera, from_s, to_s)))
            peaks = np.vstack((np.minimum(peaks, (np.inf, RELEASE_LEVEL)), *raised))
        times_s, scores = _highest(peaks[:, 0], peaks[:, 1], step_s)
    else:
        parts = [
            _bucketed(decided_block(store, row["id"], decisions, row["axis_s"]), step_s)
            for row in rows
        ]
        times_s, scores = _highest(*np.concatenate(parts, axis=1), step_s)  # type: ignore[call-arg]
    is_inside = (times_s >= from_s - step_s) & (times_s <= to_s + step_s)
    times_s, scores = times_s[is_inside], scores[is_inside]
    pauses = np.flatnonzero(np.diff(times_s) > max(1.5 * step_s, MAX_FRAME_INTERVAL_S)) + 1
    times_s, scores = (
        np.insert(times_s, pauses, times_s[pauses - 1] + step_s),
        np.insert(scores, pauses, np.nan),
    )
    return Timeline(
        times_s.round(2).tolist(), [None if np.isnan(s) else s for s in scores.round(3).tolist()]
    )


def _bucketed(block: Block, step_s: float) -> Array:
    scores = np.where(block.samples["condition"] < Condition.COVERED, block.scores, np.nan)
    return np.stack(_highest(block.samples["time_s"], scores, step_s))


def _highest(times_s: Array, scores: Array, step_s: float) -> tuple[Array, Array]:
    order = np.argsort(times_s, kind="stable")
    slots, starts = np.unique(np.floor(times_s[order] / step_s + 1e-3), return_index=True)
    return slots * step_s, np.fmax.reduceat(scores[order], starts)

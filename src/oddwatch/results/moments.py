"""Top moments: the highest scores that made no event."""

import heapq

import numpy as np

from oddwatch.arrays import Array
from oddwatch.events.event import MOMENT, UNUSUAL, Event, describe_place
from oddwatch.events.samples import Condition, Status, box_of
from oddwatch.results.pieces import CHUNKS, Leg, Run, records_of, runs_of
from oddwatch.results.placing import place_in_run
from oddwatch.results.store import Store, clock_of

_MOMENT_CHUNKS = 20
_MOMENTS_APART_S = 5.0


def top_moments(
    store: Store, camera: str, sensitivity: float, count: int
) -> list[tuple[Leg, Event]]:
    query = (
        f"SELECT piece_id, chunks.id FROM {CHUNKS} WHERE camera = ? AND peak > 0 "
        "ORDER BY peak DESC LIMIT ?"
    )
    best = store.execute(query, (camera, _MOMENT_CHUNKS)).fetchall()
    legs = {leg.piece_id: (run, leg) for run in runs_of(store, camera) for leg in run.legs}
    query = (
        "SELECT axis_s, axis_s + json_extract(detail, '$.end_s') - json_extract(detail, "
        "'$.start_s') FROM events WHERE camera = ? AND kind = ?"
    )
    taken = [
        (start - _MOMENTS_APART_S, end + _MOMENTS_APART_S)
        for start, end in store.execute(query, (camera, UNUSUAL))
    ]
    found = []
    for piece_id, chunk_id in best:
        run, leg = legs[piece_id]
        (records,) = records_of(store, leg, "id = ?", (chunk_id,))
        axis_s = records["time_s"] - leg.offset_s + leg.axis_s
        is_free = (records["status"] == Status.ANALYSED) & (
            records["condition"] < Condition.COVERED
        )
        for _ in range(count):
            for start_s, end_s in taken:
                is_free &= (axis_s < start_s) | (axis_s > end_s)
            scores = np.where(is_free, records["score"], 0)
            if scores[at := int(scores.argmax())] <= 0:
                break
            taken.append((axis_s[at] - _MOMENTS_APART_S, axis_s[at] + _MOMENTS_APART_S))
            found.append(
                place_in_run(_moment(records, at, run, sensitivity), run, camera, clock_of(store))
            )
    return heapq.nlargest(count, found, key=lambda pair: pair[1].peak_score)


def _moment(records: Array, at: int, run: Run, sensitivity: float) -> Event:
    record = records[at]
    time_s, box = float(record["time_s"]), box_of(record)
    cue, reason = list(run.reasons.items())[record["cue"]]
    score = round(float(record["score"]) * sensitivity, 4)
    return Event(
        MOMENT, time_s, time_s, time_s, score, box, f"{reason} ({describe_place(box)})",
        cues=(cue,), track=((time_s, box),), brightness=int(record["brightness"]),
    )  # fmt: skip

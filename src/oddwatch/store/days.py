"""A camera's totals for each day on its clock."""

import sqlite3
from bisect import bisect
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from itertools import pairwise

from oddwatch.store.database import Store, clock_of
from oddwatch.store.scores import HOURS

_QUARTER_S = 900  # see totals.sql


@dataclass(frozen=True)
class Day:
    date: str
    analysed_s: float
    active_s: float
    unusual_events: int


def days_of(store: Store, camera: str) -> list[Day]:
    counts = "FROM event_counts WHERE camera = ? AND kind = 'unusual'"
    query = f"""SELECT axis_s + hours.start_s, axis_s + hours.end_s, analysed_s, active_s,
        segment_id, axis_s FROM {HOURS} WHERE camera = ?"""
    hours = store.execute(query, (camera,)).fetchall()
    quarters = store.execute(f"SELECT min(quarter), max(quarter) {counts}", (camera,)).fetchone()
    times_s = [s for hour in hours for s in hour[:2]] + [q * _QUARTER_S for q in quarters if q]
    if not times_s:
        return []
    clock = clock_of(store)
    first, last = clock.at(min(times_s)).date(), clock.at(max(times_s)).date()
    dates = [first + timedelta(days) for days in range((last - first).days + 2)]
    midnights_s = [clock.epoch_s(datetime.combine(day, time())) for day in dates]

    totals: dict[int, list[float]] = defaultdict(lambda: [0.0, 0.0, 0])
    for hour in hours:
        is_split = bisect(midnights_s, hour[0]) != bisect(midnights_s, hour[1] - 1e-3)
        for start_s, _, analysed_s, active_s, *_ in _minutes(store, hour) if is_split else [hour]:
            total = totals[bisect(midnights_s, start_s + 1e-3) - 1]
            total[0], total[1] = total[0] + analysed_s, total[1] + active_s
    query = f"SELECT sum(count) {counts} AND quarter >= ? AND quarter < ?"
    for number, day_s in enumerate(pairwise(midnights_s)):
        if count := store.execute(query, (camera, *(s / _QUARTER_S for s in day_s))).fetchone()[0]:
            totals[number][2] = count
    return [
        Day(dates[number].isoformat(), analysed_s, active_s, int(count))
        for number, (analysed_s, active_s, count) in sorted(totals.items())
    ]


def _minutes(store: Store, hour: sqlite3.Row) -> list[sqlite3.Row]:
    start_s, end_s, _, _, segment_id, axis_s = hour
    query = """SELECT ?1 + start_s, ?1 + end_s, analysed_s, active_s FROM chunks
        WHERE segment_id = ?2 AND start_s BETWEEN ?3 - ?1 - 1e-3 AND ?4 - ?1 - 1e-3"""
    return store.execute(query, (axis_s, segment_id, start_s, end_s)).fetchall()

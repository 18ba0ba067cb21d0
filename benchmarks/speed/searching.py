"""`find` over a million tracks, against scanning a minute."""

import time
from functools import partial

import numpy as np

import oddwatch
from benchmarks import footage
from benchmarks.common import write_table
from benchmarks.speed import large_store
from benchmarks.timing import ODDWATCH, model_of, race, scan, seconds_of
from oddwatch.events.tracks import TrackPart, hex_id
from oddwatch.store.database import open_store
from oddwatch.store.labels import save_label
from oddwatch.store.tracks import save_parts

HOURS, TRACKS, KINDS = 30 * 24, 1_000_000, 1389
DOOR = "0.8,0.05 0.87,0.2"
QUESTIONS = {
    "`--area`, a door that few use": {"area": DOOR},
    "`--line`, across that door": {"line": "0.75,0.2 0.95,0.2"},
    "`--area`, the street, first 100": {"area": "0.4,0.5 0.6,0.9", "limit": 100},
    "`--line`, across the street, for an hour": {
        "line": "0.5,0.3 0.5,1", "start": "2027-01-09T12:00Z", "end": "2027-01-09T13:00Z",
    },
    "`--line`, across the street, all month": {"line": "0.5,0.3 0.5,1", "limit": 100},
    "`--like`": {"like": hex_id(KINDS - 1)},
    "`--what`": {"what": "bicycle"},
}  # fmt: skip


def walk(number: int, random: np.random.Generator) -> TrackPart:
    """Along the street; one in 700 turns in at the door."""
    across, down = np.linspace(0.03, 0.97, 8)[:: random.choice((1, -1))], random.uniform(0.55, 0.85)
    middles = np.column_stack((across, down + random.normal(0, 0.01, 8)))
    if number % 700 == 0:
        middles[-2:] = (0.83, 0.35), (0.83, 0.1)
    half = random.uniform(0.8, 1.2) * np.array((0.02, 0.06))
    times_s = random.uniform(0, 3580) + np.arange(8) * random.uniform(1, 2)
    boxes = np.hstack((middles - half, middles + half)).tolist()
    return TrackPart(
        number,
        tuple(zip(times_s.tolist(), boxes, strict=True)),
        True,
        None,
        tuple(random.uniform(40, 200, 2)),
    )


def build():
    """One hour's tracks, and copies of them under other ids."""
    folder, random = large_store.build(HOURS, 100), np.random.default_rng(0)
    with open_store(folder) as store, store:
        save_parts(store, 1, [walk(number, random) for number in range(KINDS)])
        rows = store.execute("SELECT * FROM tracks").fetchall()
        for hour in range(1, HOURS):
            ids = random.integers(1 << 20, 1 << 62, KINDS).tolist()
            store.executemany(
                "INSERT INTO tracks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (
                    (hour + 1, one, one, *row[3:9], one.to_bytes(8, "little") + row[9][8:])
                    for one, row in zip(ids, rows, strict=True)
                ),
            )
            save_label(store, hex_id(ids[1]), "bicycle", "")
    return folder


def measure() -> dict:
    minute = footage.made("busy-minute.mp4", "-i", footage.busy(), "-t", 60, "-c", "copy")
    model, folder = model_of(footage.busy()), build()
    commands = race(
        {"scan": scan(minute, "-m", model), "find": [*ODDWATCH, "find", folder, "--area", DOOR]}
    )
    rows = {}
    for name, question in QUESTIONS.items():
        began_s, found = time.perf_counter(), oddwatch.find(folder, **question)
        if (seconds := time.perf_counter() - began_s) < 2:
            seconds = seconds_of(partial(oddwatch.find, folder, **question), 3)
        rows[name] = [sum(found.counts.values()) or len(found), seconds]
    rows["The first, as a command, with its start-up"] = [50, commands["find"].seconds]
    return {"scan_s": commands["scan"].seconds, "rows": rows}


PARTS = {"find": measure}


def write_tables(known: dict) -> None:
    scan_s, rows = known["find"]["scan_s"], known["find"]["rows"].items()
    cells = (
        [name, f"{count:,}", f"{s / scan_s:.2f}x ({1000 * s:,.0f} ms)"] for name, (count, s) in rows
    )
    write_table(
        "docs/speed.md", "find", [["Question", "Matches", "Over scanning a minute"], *cells]
    )

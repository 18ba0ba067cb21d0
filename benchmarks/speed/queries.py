"""The page's requests over HTTP, on a small store and a very large one."""

from functools import partial

import psutil
import requests

from benchmarks.common import write_table
from benchmarks.speed import large_store
from benchmarks.timing import ODDWATCH, seconds_of
from tests.support.programs import free_port, running

SIZES = {"queries, small": (1, 100), "queries, large": (30 * 24, 1_000_000)}  # hours, events
IDLE = "`/healthz`, which does next to nothing"
DAY = f"from_s={large_store.START_S}&to_s={large_store.START_S + 86400}"
PATHS = {
    IDLE: "healthz",
    "The overview": "api/overview",
    "A page of events": "api/events?limit=24",
    "A page of one camera and reason": "api/events?limit=24&cue=size&camera=street",
    "The whole timeline": "api/timeline?camera=street",
    "The first day's timeline": f"api/timeline?camera=street&{DAY}",
    "That day at another sensitivity": f"api/what-if?camera=street&sensitivity=1.2&{DAY}",
    "`/metrics`": "metrics",
}


def measure(hours: int, events: int) -> dict:
    folder, port = large_store.build(hours, events), free_port()

    def get(path: str) -> None:
        requests.get(f"http://127.0.0.1:{port}/{path}").raise_for_status()

    with running([*ODDWATCH, "review", folder, "--port", port], port) as server:
        timings = {name: seconds_of(partial(get, path), 7) for name, path in PATHS.items()}
        megabytes = psutil.Process(server.pid).memory_info().rss / 2**20
    timings["Making `report.html`, in Python"] = seconds_of(partial(large_store.report, folder), 3)
    return {"ms": {name: 1000 * s for name, s in timings.items()}, "megabytes": megabytes}


PARTS = {name: partial(measure, *size) for name, size in SIZES.items()}


def write_tables(known: dict) -> None:
    runs = [known[name] for name in SIZES]
    rows = [["Request", "An hour, 100 events", "A month, a million events"]]
    for name in runs[0]["ms"]:
        times = [(run["ms"][name], run["ms"][IDLE]) for run in runs]
        rows.append([name, *(f"{ms / idle_ms:.0f}x ({ms:.0f} ms)" for ms, idle_ms in times)])
    rows.append(["The server's memory after them", *(f"{r['megabytes']:.0f} MB" for r in runs)])
    write_table("docs/speed.md", "queries", rows)

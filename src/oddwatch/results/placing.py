"""Giving an event its clip, its times on the clock, and its id."""

import bisect
import hashlib
from dataclasses import replace

from oddwatch.events.event import Event
from oddwatch.footage.wallclock import Clock
from oddwatch.results.pieces import Leg, Run


def place(
    event: Event, *, camera: str, location: str, source: str, clock_s: float | None, clock: Clock
) -> Event:
    """Say where an event belongs. Its id depends only on that, so it survives a rebuild."""
    identity = f"{location} {event.kind} {event.start_s:.3f}".encode()
    return replace(
        event,
        id=hashlib.sha256(identity).hexdigest()[:16],
        camera=camera,
        source=source,
        start_time=None if clock_s is None else clock.at(clock_s + event.start_s),
        end_time=None if clock_s is None else clock.at(clock_s + event.end_s),
    )


def place_in_run(event: Event, run: Run, camera: str, clock: Clock) -> tuple[Leg, Event]:
    """An event belongs to the clip in which it starts, and its times count from there."""
    after = bisect.bisect(
        run.legs, event.start_s + 1e-6, key=lambda leg: leg.offset_s + leg.start_s
    )
    leg = run.legs[max(after - 1, 0)]

    def in_clip(time_s: float) -> float:
        return round(time_s - leg.offset_s, 6)

    shifted = replace(
        event,
        start_s=in_clip(event.start_s),
        end_s=in_clip(event.end_s),
        peak_s=in_clip(event.peak_s),
        track=tuple((in_clip(time_s), box) for time_s, box in event.track),
    )
    return leg, place(
        shifted,
        camera=camera,
        location=leg.location,
        source=leg.source,
        clock_s=leg.clock_s,
        clock=clock,
    )

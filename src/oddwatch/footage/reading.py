"""A unit's frames as one run, joined across files where the footage carries on."""

import math
from collections import deque
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from itertools import groupby, pairwise
from typing import NamedTuple

import cv2
import numpy as np

from oddwatch.arrays import Pixels
from oddwatch.footage.camera import Link
from oddwatch.footage.units import Unit
from oddwatch.footage.wallclock import Clock
from oddwatch.parallel.prefetching import prefetch
from oddwatch.video import reader
from oddwatch.video.frames import Frame, FrameSpec, Gap, Span

_BATCH_FRAMES, _BATCH_BYTES = 32, 3 << 20
_COMPARED_FRAMES = 4
_CHANGE_LEVEL, _NEAR = 20, np.ones((11, 11), np.uint8)
# Where clocks join two files and the picture jumps, frames are missing. This long is allowed for
# them, so that the jump is not taken for speed.
_UNSEEN_S = 1.4


class Item(NamedTuple):
    segment: int | None  # which of the unit's segments; None during the lead-in
    content: Frame | Gap
    run_s: float  # the frame's time on a clock that keeps going across files
    hour: int | None
    is_joined: bool  # whether its file carries on from the file before
    origin: str


def read_unit(unit: Unit, spec: FrameSpec, clock: Clock) -> Generator[Item]:
    """Decoded beside the caller's own work."""
    items = _items(_without_idle_lead_in(unit, spec, clock), spec, clock)
    frame_bytes = spec.width * spec.height * (3 if spec.colour else 1)
    return prefetch(items, min(max(_BATCH_BYTES // frame_bytes, 1), _BATCH_FRAMES))


def _without_idle_lead_in(unit: Unit, spec: FrameSpec, clock: Clock) -> Unit:
    """Files that count up are often separate recordings, which their last frames show at once."""
    first = unit.segments[0]
    if not unit.lead_in or first.link is not Link.IF_PICTURES_MATCH:
        return unit
    recording = unit.lead_in[-1].recording
    ending_s = (_COMPARED_FRAMES + 1) * max(
        recording.frame_interval_s, 1 / (spec.rate_hz or math.inf)
    )
    ending = replace(unit.lead_in[-1], span=Span(max(recording.duration_s - ending_s, 0.0)))
    with closing(_items(Unit(unit.camera, (ending,), (first,)), spec, clock)) as items:
        is_joined = next((item.is_joined for item in items if item.segment is not None), False)
    return unit if is_joined else replace(unit, lead_in=())


def _items(unit: Unit, spec: FrameSpec, clock: Clock) -> Generator[Item]:
    recent: deque[Pixels] = deque(maxlen=_COMPARED_FRAMES)
    offset_s = 0.0
    for recording, group in groupby((*unit.lead_in, *unit.segments), lambda p: p.recording):
        segments = list(group)
        first, last = segments[0], segments[-1]
        wanted = next((n for n, segment in enumerate(unit.segments) if segment is last), None)
        is_joined = first.link in (Link.BY_CLOCK, Link.SAME_FILE)
        is_first_picture, minute, hour = True, -1, None
        span, clock_s = Span(first.span.start_s, last.span.end_s), recording.clock_s
        for content in reader.read(recording, spec, [span]):
            if isinstance(content, Gap):
                yield Item(wanted, content, 0.0, None, is_joined, recording.origin)
                continue
            if content.lost:
                recent.clear()
            elif content.pixels is not None:
                if is_first_picture and recent and first.link is not Link.NONE:
                    if _carries_on(recent, content.pixels):
                        is_joined = True
                    elif is_joined:
                        offset_s += _UNSEEN_S
                    content.follows_break = not is_joined
                is_first_picture = False
                recent.append(content.pixels)
            if clock_s is not None and (clock_s + content.time_s) // 60 != minute:
                minute = int(clock_s + content.time_s) // 60
                hour = clock.at(minute * 60).hour
            segment = wanted if content.time_s >= last.span.start_s else None
            yield Item(
                segment, content, offset_s + content.time_s, hour, is_joined, recording.origin
            )
        offset_s += recording.duration_s


def _carries_on(recent: deque[Pixels], pixels: Pixels) -> bool:
    """Whether the step across the join is like those before it: as large, and in their places."""
    pairs = pairwise((*recent, pixels))
    changes: list[Pixels] = [(cv2.absdiff(*pair) > _CHANGE_LEVEL).view(np.uint8) for pair in pairs]
    elsewhere: list[Pixels] = [
        later > cv2.dilate(earlier, _NEAR) for earlier, later in pairwise(changes)
    ]
    return all(
        steps[-1].mean() <= 1.6 * max((step.mean() for step in steps[:-1]), default=0.0) + 0.0005
        for steps in filter(None, (changes, elsewhere))
    )

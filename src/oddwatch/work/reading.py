"""A unit's frames as one run, joined across files where the footage carries on."""

from collections import deque
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise

import cv2

from oddwatch.arrays import Pixels
from oddwatch.footage.recording import Link
from oddwatch.footage.wallclock import Clock
from oddwatch.video import reader
from oddwatch.video.frames import Frame, FrameSpec, Gap, Span
from oddwatch.video.prefetch import prefetch
from oddwatch.work.units import Piece, Unit

_CHANGE_LEVEL = 20


@dataclass(slots=True)
class Item:
    piece: Piece | None  # None during the lead-in
    content: Frame | Gap
    run_s: float  # the frame's time on a clock that keeps going across files
    hour: int | None
    is_joined: bool  # whether its file carries on from the file before


def read_unit(unit: Unit, spec: FrameSpec, clock: Clock) -> Generator[Item, None, None]:
    return prefetch(_items(unit, spec, clock))


def _items(unit: Unit, spec: FrameSpec, clock: Clock) -> Iterator[Item]:
    recent: deque[Pixels] = deque(maxlen=4)
    offset_s = 0.0
    for recording, group in groupby((*unit.lead_in, *unit.pieces), lambda p: p.recording):
        first, *_, last = [*(pieces := list(group)), pieces[-1]]
        wanted = last if any(last is piece for piece in unit.pieces) else None
        is_joined = first.link is Link.CERTAIN
        is_first_picture, minute, hour = True, -1, None
        for content in reader.read(
            recording.clip, spec, [Span(first.span.start_s, last.span.end_s)]
        ):
            if isinstance(content, Gap):
                yield Item(wanted, content, 0.0, None, is_joined)
                continue
            if content.lost:
                recent.clear()
            elif content.pixels is not None:
                if is_first_picture and recent and first.link is not Link.NONE:
                    is_joined = is_joined or _carries_on(recent, content.pixels)
                    content.follows_break = not is_joined
                is_first_picture = False
                recent.append(content.pixels)
            if (
                recording.clock_s is not None
                and (recording.clock_s + content.time_s) // 60 != minute
            ):
                minute = int(recording.clock_s + content.time_s) // 60
                hour = clock.at(minute * 60).hour
            piece = wanted if wanted and content.time_s >= wanted.span.start_s else None
            yield Item(piece, content, offset_s + content.time_s, hour, is_joined)
        offset_s += recording.clip.duration_s


def _carries_on(recent: deque[Pixels], pixels: Pixels) -> bool:
    """Whether the step across the join is like the steps just before it."""
    usual = max((_changed(*pair) for pair in pairwise(recent)), default=0.0)
    return _changed(recent[-1], pixels) <= 1.6 * usual + 0.0005


def _changed(first: Pixels, second: Pixels) -> float:
    return float((cv2.absdiff(first, second) > _CHANGE_LEVEL).mean())

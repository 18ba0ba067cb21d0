"""--quick: guessing where something happens from key frames and packet sizes alone."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise

import av
import cv2
import numpy as np

from oddwatch.arrays import Array, Pixels
from oddwatch.errors import FootageError
from oddwatch.features.picture import Picture, changed_cells
from oddwatch.features.planes import frame_spec
from oddwatch.footage.camera import Link
from oddwatch.footage.units import Segment, Unit, run_units
from oddwatch.parallel.workers import Tick, Workers
from oddwatch.progress import OnProgress
from oddwatch.video.frames import Span
from oddwatch.video.scaling import Scaler
from oddwatch.video.videofile import packets_from

_KEY_EVERY_S = 3.9
_NOTABLE_CELLS = 8.0
_NOTABLE_DEVIATIONS = 5.0
_SIZE_SLACK = 0.04  # of the usual bytes a second, which is how steady a still scene is at best
_BEFORE_S, _AFTER_S = 1.0, 2.0
_AFTERMATH_S = 20.0  # a lasting change may raise its event only later
_MAX_LEAD_S = 60.0
SHARE = 0.1
MIN_BUDGET_S = 300.0
_WARM_UP_S = 1.0


@dataclass(frozen=True)
class Lead:
    segment: int  # which of the unit's segments
    span: Span
    interest: float  # from 1 up


def triage(_: None, unit: Unit, tick: Tick) -> list[Lead]:
    leads = []
    for number, segment in enumerate(unit.segments):
        leads += [Lead(number, span, interest) for span, interest in _leads(segment)]
        tick(segment.seconds)
    return leads


def _leads(segment: Segment) -> Iterator[tuple[Span, float]]:
    origin_s, seconds = segment.span.start_s, math.ceil(segment.seconds)
    try:
        sizes, keys = _skim(segment, seconds)
    except FootageError, OSError:  # frames have no packets, and a full scan reports a bad file
        sizes, keys = np.zeros(0), []
    interest = _size_interest(sizes) if len(keys) > 1 else np.ones(seconds)
    for (from_s, before), (to_s, after) in pairwise(keys):
        window = interest[int(from_s) : math.ceil(to_s)]
        change = _change(before, after)
        # Packet sizes say when, between two key frames, if they say anything.
        window[:] = np.maximum(
            window, change * (window >= 1) if window.max(initial=0) >= 1 else change
        )
    flagged = np.flatnonzero(interest >= 1)
    for run in np.split(flagged, np.flatnonzero(np.diff(flagged) > 4) + 1) if len(flagged) else ():
        start_s, end_s = max(run[0] - _BEFORE_S, 0.0), run[-1] + 1 + _AFTER_S
        first = next((picture for time_s, picture in reversed(keys) if time_s <= run[0]), None)
        last = next((picture for time_s, picture in keys if time_s > run[-1]), None)
        if first is not None and last is not None and _change(first, last) >= 1:
            end_s += _AFTERMATH_S
        for at_s in np.arange(start_s, min(end_s, segment.seconds), _MAX_LEAD_S).tolist():
            until_s = min(at_s + _MAX_LEAD_S, end_s)
            span = Span(
                origin_s + at_s,
                origin_s + until_s if until_s < segment.seconds else segment.span.end_s,
            )
            yield span, float(interest[run].max())


def _skim(segment: Segment, seconds: int) -> tuple[Array, list[tuple[float, Pixels]]]:
    """The mean size of the other frames in each second, and some of the key frames."""
    recording, span = segment.recording, segment.span
    if recording.is_folder:
        raise FootageError("A folder of frames has no packets.")
    totals, keys = np.zeros((2, seconds)), []
    scale, key_s = Scaler(frame_spec(recording.aspect)), -math.inf
    with packets_from(recording, span.start_s) as (stream, packets, _):
        codec = stream.codec_context
        codec.options = {**codec.options, "skip_loop_filter": "all"}
        for packet in packets:
            time_s = packet.time_s - span.start_s
            if packet.time_s >= span.end_s and packet.is_key:
                break
            if not packet.is_key and 0 <= time_s < seconds:
                totals[:, int(time_s)] += (packet.size, 1)
            elif packet.is_key and packet.data and time_s >= max(key_s + _KEY_EVERY_S, 0):
                with suppress(av.FFmpegError):
                    for image in (*codec.decode(packet.data), *codec.decode(None))[:1]:
                        keys.append((key_s := time_s, scale(image)))
                codec.flush_buffers()
    return totals[0] / np.maximum(totals[1], 1), keys


def _size_interest(sizes: Array) -> Array:
    quiet = np.percentile(sizes, 40)
    spread = 1.5 * np.median(np.abs(sizes - quiet)) + _SIZE_SLACK * quiet + 8
    return np.asarray((sizes - quiet) / spread / _NOTABLE_DEVIATIONS)


def _change(before: Pixels, after: Pixels) -> float:
    return cv2.countNonZero(changed_cells(Picture(after), Picture(before))) / _NOTABLE_CELLS


def likeliest(units: Sequence[Unit], workers: Workers, on_progress: OnProgress) -> list[Unit]:
    """At most a tenth of the footage, or five minutes if that is more."""
    jobs = [(unit, None, unit) for unit in units]
    triaged = run_units(workers, triage, jobs, stage="Triaging", on_progress=on_progress)
    leads = [(lead, unit) for unit, found in triaged for lead in found]
    budget_s = max(SHARE * sum(unit.seconds for unit in units), MIN_BUDGET_S)
    chosen: list[Unit] = []
    taken: dict[str, list[Span]] = {}
    for lead, unit in sorted(leads, key=lambda pair: -pair[0].interest):
        whole = unit.segments[lead.segment]
        others = taken.setdefault(whole.recording.location, [])
        span = _outside(lead.span, others)
        segment = Segment(
            whole.recording, span, whole.link if span.start_s == 0 else Link.SAME_FILE
        )
        if budget_s > 0 and segment.seconds > 0:
            budget_s -= segment.seconds
            others.append(span)
            warm_up = replace(segment, span=Span(max(span.start_s - _WARM_UP_S, 0.0), span.start_s))
            chosen.append(Unit(unit.camera, (warm_up,) if span.start_s else (), (segment,)))
    return chosen


def _outside(span: Span, others: list[Span]) -> Span:
    start_s, end_s = span.start_s, span.end_s
    for other in sorted(others, key=lambda other: other.start_s):
        if other.start_s <= start_s < other.end_s:
            start_s = other.end_s
        elif start_s < other.start_s < end_s:
            end_s = other.start_s
    return Span(start_s, end_s)

"""When each recording starts, where that is known from, and what is in doubt about it."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import Any

from oddwatch.footage.camera import JOIN_WITHIN_S, Camera, DatedRecording
from oddwatch.footage.names import time_in_path
from oddwatch.footage.selection import Footage
from oddwatch.footage.wallclock import Clock
from oddwatch.video.recording import Recording
from oddwatch.wording import counted

_AGREES_WITHIN_S = 600.0  # far less than any two zones differ by
# Cameras with a memory card name files this way (DCF), and write local time as if it were UTC.
_CARD_NAME = re.compile(r"(?!IMG_.*\.MOV)(?:[A-Z][A-Z_]{2}[A-Z_0-9]\d{4}|\d{8})\.\w+")
# unifi-protect-backup: a time, and then the kind of detection that ended at it.
_KIND_OF_DETECTION = re.compile(r" (?:motion|ring|line|smart(?:Audio)?Detect)\w*(?: \(.*\))?")
_SWAPPED = "day and month could be the other way round; --name-format settles it"
_REPEATED_HOUR = "it lies in the hour that repeats when summer time ends, and the first was assumed"
_UTC_OR_LOCAL = "cameras differ on whether that is UTC or local time; --metadata-time settles it"
_CLOCK_JUMP = "its own time stamps jump, so times after the jump may be wrong"


def dated(recordings: Sequence[Recording], request: Footage, clock: Clock) -> list[DatedRecording]:
    """The name comes first: metadata often holds when the file was exported instead."""
    names = [
        time_in_path(c.path, is_folder=c.is_folder, name_format=request.name_format)
        for c in recordings
    ]
    orders = {name.is_day_first for name in names if name and not name.swapped} - {None}
    found = []
    for recording, name in zip(recordings, names, strict=True):
        if name is None:
            found.append(_from_metadata(recording, request.metadata_time, clock))
            continue
        doubt = ""
        if name.swapped and len(orders) == 1:  # other names show which comes first
            name = name if name.is_day_first in orders else replace(name, moment=name.swapped)
        elif name.swapped:
            doubt = _SWAPPED
        start_s, source = clock.epoch_s(name.moment), "file names"
        if _names_the_end(recording, start_s, name.after):
            start_s, source = start_s - recording.duration_s, "file names that hold the end"
        source += "" if name.moment.tzinfo else f", read as {_zone_name(clock)}"
        found.append(
            DatedRecording.of(recording, start_s, named=name, clock_source=source, doubt=doubt)
        )
    return found


def _names_the_end(recording: Recording, named_s: float, after: str) -> bool:
    if recording.created and recording.created.tzinfo and recording.duration_s > 4 * JOIN_WITHIN_S:
        lead_s = named_s - recording.created.timestamp()
        if abs(lead_s - recording.duration_s) <= JOIN_WITHIN_S:
            return True
    return bool(_KIND_OF_DETECTION.fullmatch(after))


def _from_metadata(recording: Recording, meaning: str | None, clock: Clock) -> DatedRecording:
    if (created := recording.created) is None:
        return DatedRecording.of(recording, None)
    starts_s = {
        "utc": Clock.of("UTC").epoch_s(created),
        "local": clock.epoch_s(created.replace(tzinfo=None)),
    }
    doubt = ""
    if meaning is None:
        agreeing = (
            kind for kind, start_s in starts_s.items() if _was_written_at(recording, start_s)
        )
        meaning = "local" if created.tzinfo is None else next(agreeing, None)
    if meaning is None:
        meaning = "local" if _CARD_NAME.fullmatch(recording.path.name) else "utc"
        doubt = _UTC_OR_LOCAL if starts_s["utc"] != starts_s["local"] else ""
    source = f"the files' metadata, read as {'UTC' if meaning == 'utc' else _zone_name(clock)}"
    return DatedRecording.of(recording, starts_s[meaning], clock_source=source, doubt=doubt)


def _was_written_at(recording: Recording, start_s: float) -> bool:
    modified_s = _modified_s(recording)
    return min(abs(modified_s - start_s - s) for s in (0, recording.duration_s)) < _AGREES_WITHIN_S


def _modified_s(recording: Recording) -> float:
    with suppress(OSError):
        return recording.path.stat().st_mtime
    return 0.0


def _zone_name(clock: Clock) -> str:
    return str(clock.zone or "this computer's local time")


def with_repeated_hours(camera: Camera, clock: Clock) -> Camera:
    """When summer time ends an hour's names come twice, and other evidence must tell which."""
    recordings = list(camera.recordings)
    nights: dict[object, dict[int, float]] = {}  # for each such file, how much later it could be
    for at, recording in enumerate(recordings):
        if (name := recording.named) and not name.moment.tzinfo:
            later_s = clock.epoch_s(name.moment.replace(fold=1)) - clock.epoch_s(name.moment)
            if later_s > 0:
                nights.setdefault(name.moment.date(), {})[at] = later_s
    for night in nights.values():
        first, last, later_s = min(night), max(night), max(night.values())
        within = [recordings[at] for at in night]
        second = _in_second_hour(
            within, recordings[:first][-1:], recordings[last + 1 :][:1], later_s
        )
        for at, recording in zip(night, within, strict=True):
            if second is None:
                recordings[at] = replace(recording, doubt=_REPEATED_HOUR)
            elif recording in second:
                recordings[at] = replace(recording, clock_s=_start_s(recording) + later_s)
    return Camera.in_order(camera.name, recordings)


def _in_second_hour(
    within: list[DatedRecording],
    before: list[DatedRecording],
    after: list[DatedRecording],
    later_s: float,
) -> list[DatedRecording] | None:
    """None if nothing tells."""
    if any("DST" in recording.path.name for recording in within):
        return [recording for recording in within if "DST" not in recording.path.name]
    for is_at in (_was_written_at, _was_created_at):
        first = [r for r in within if is_at(r, _start_s(r))]
        second = [r for r in within if is_at(r, _start_s(r) + later_s)]
        if len(first) + len(second) == len(within) and not set(first) & set(second):
            return second
    orders: list[Callable[[DatedRecording], Any]] = [lambda r: _modified_s(r), _counters]
    for order in orders:
        ordered = sorted(within, key=lambda r: (order(r), _start_s(r)))
        steps_back = [
            n for n, (a, b) in enumerate(pairwise(ordered), 1) if _start_s(b) <= _start_s(a)
        ]
        if len(steps_back) == 1:
            return ordered[steps_back[0] :]
    first = list(_chained(within, before, _pause_s))
    others = [recording for recording in reversed(within) if recording not in first]
    second = list(
        _chained(others, after, lambda later, r: _pause_s(r, later) - later_s * (later in after))
    )
    return others if first or second == others else None


def _chained(
    recordings: list[DatedRecording],
    anchor: list[DatedRecording],
    pause_s: Callable[[DatedRecording, DatedRecording], float],
) -> Iterator[DatedRecording]:
    """Those that follow on from `anchor`, and from each other, without a pause."""
    for recording in recordings:
        if anchor and abs(pause_s(anchor[0], recording)) <= JOIN_WITHIN_S:
            anchor = [recording]
            yield recording


def _pause_s(earlier: DatedRecording, later: DatedRecording) -> float:
    return _start_s(later) - _start_s(earlier) - earlier.duration_s


def _was_created_at(recording: Recording, start_s: float) -> bool:
    created = recording.created
    return bool(
        created and created.tzinfo and abs(created.timestamp() - start_s) < _AGREES_WITHIN_S
    )


def _counters(recording: DatedRecording) -> list[int]:
    name = recording.named
    return list(map(int, re.findall(r"\d+", f"{name.before} {name.after}" if name else "")))


def _start_s(recording: DatedRecording) -> float:
    return recording.clock_s or 0.0


def starting_at(camera: Camera, start_s: float) -> Camera:
    """Files keep their distance from each other if they have clocks; if not, they follow on."""
    first_s, recordings = camera.recordings[0].clock_s, []
    next_s = start_s
    for recording in camera.recordings:
        if first_s is not None and recording.clock_s not in (None, first_s):
            next_s = start_s + _start_s(recording) - first_s
        recordings.append(replace(recording, clock_s=next_s, clock_source="--start-time", doubt=""))
        next_s += recording.duration_s
    return Camera(camera.name, tuple(recordings))


def clock_notes(camera: Camera) -> list[str]:
    timed = [recording for recording in camera.recordings if recording.clock_s is not None]
    sources = dict.fromkeys(recording.clock_source for recording in timed)
    if not sources:
        return []
    notes = [f"Clock times come from {'; and from '.join(sources)}."]
    if untimed := len(camera.recordings) - len(timed):
        notes.append(f"No clock was found for {counted(untimed, 'file')}.")
    doubts: dict[str, list[str]] = {}
    for recording in timed:
        for doubt in filter(None, (recording.doubt, _CLOCK_JUMP * recording.has_clock_jump)):
            doubts.setdefault(doubt, []).append(recording.source)
    for doubt, (source, *others) in doubts.items():
        more = f" and {len(others):,} more" if others else ""
        notes.append(f"The clock of {source}{more} is in doubt: {doubt}.")
    return notes

"""Cutting a camera's footage into units. The cuts depend on the footage alone."""

import hashlib
import math
from collections.abc import Iterator
from dataclasses import dataclass

from oddwatch.footage.recording import Camera, Link, Recording
from oddwatch.video.frames import Span

_SHARE_OF_SHORT, _MIN_BUNDLE_S = 0.55, 60.0


@dataclass(frozen=True)
class Piece:
    recording: Recording
    span: Span
    link: Link  # to whatever comes just before it

    @property
    def seconds(self) -> float:
        return self.recording.seconds_in(self.span)


@dataclass(frozen=True)
class Unit:
    camera: str
    lead_in: tuple[Piece, ...]  # read only to warm up
    pieces: tuple[Piece, ...]

    @property
    def seconds(self) -> float:
        return sum(piece.seconds for piece in self.pieces)

    def key(self, *settings: object) -> str:
        """Changes whenever the unit's results would."""
        parts = [
            (
                p.recording.location,
                p.recording.clip.checksum_until(p.span.end_s),
                round(p.recording.clip.frame_interval_s, 9),
                p.recording.clock_s,
                p.span,
                p.link.name,
            )
            for p in (*self.lead_in, *self.pieces)
        ]
        return hashlib.sha256(repr((settings, parts)).encode()).hexdigest()[:32]


def scan_units(camera: Camera, history_s: float) -> list[Unit]:
    """As both scan and evaluate cut them."""
    return plan(camera, length_s=unit_length_s(history_s), history_s=history_s)


def unit_length_s(history_s: float) -> float:
    """Long enough that warming up costs under a tenth."""
    return 600.0 if history_s > 5 else 60.0


def plan(camera: Camera, *, length_s: float, history_s: float) -> list[Unit]:
    units: list[Unit] = []
    # Even a few minutes of separate files make two units, so that two cores can share them.
    bundle_s = min(length_s / 2, max(_SHARE_OF_SHORT * camera.wanted_s, _MIN_BUNDLE_S))
    for number, piece in _pieces(camera, length_s):
        if units and _belong_together(units[-1], piece, length_s, bundle_s):
            units[-1] = Unit(camera.name, units[-1].lead_in, (*units[-1].pieces, piece))
        else:
            units.append(Unit(camera.name, _lead_in(camera, number, piece, history_s), (piece,)))
    return units


def _pieces(camera: Camera, length_s: float) -> Iterator[tuple[int, Piece]]:
    for number, recording in enumerate(camera.recordings):
        for span in recording.spans:
            start_s = span.start_s
            while start_s < min(span.end_s, recording.clip.duration_s):
                end_s = min((start_s // length_s + 1) * length_s, span.end_s)
                end_s = end_s if end_s < recording.clip.duration_s else math.inf
                yield number, Piece(recording, Span(start_s, end_s), _link(camera, number, start_s))
                start_s = end_s


def _link(camera: Camera, number: int, start_s: float) -> Link:
    if start_s > 0:
        return Link.SAME_FILE
    recordings = camera.recordings
    return recordings[number].link_from(recordings[number - 1]) if number else Link.NONE


def _belong_together(unit: Unit, piece: Piece, length_s: float, bundle_s: float) -> bool:
    """Short segments share a unit, by the clock if any, so deleting old ones moves no cut."""
    last = unit.pieces[-1]
    if piece.link is Link.NONE or piece.span.start_s > 0 or last.span.end_s < math.inf:
        return False
    first_s, clock_s = unit.pieces[0].recording.clock_s, piece.recording.clock_s
    if piece.link is Link.BY_CLOCK and first_s is not None and clock_s is not None:
        return first_s // length_s == clock_s // length_s
    return unit.seconds + piece.seconds <= bundle_s


def _lead_in(camera: Camera, number: int, piece: Piece, history_s: float) -> tuple[Piece, ...]:
    pieces: list[Piece] = []
    link, end_s = piece.link, piece.span.start_s
    while history_s > 0 and link is not Link.NONE:
        if end_s == 0:
            number, end_s = number - 1, math.inf
        recording = camera.recordings[number]
        start_s = max(min(end_s, recording.clip.duration_s) - history_s, 0.0)
        link = _link(camera, number, start_s)
        pieces.insert(0, Piece(recording, Span(start_s, end_s), link))
        history_s, end_s = (history_s - pieces[0].seconds if start_s == 0 else 0), 0
    return tuple(pieces)

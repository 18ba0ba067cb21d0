"""Following everything that moves, from entering to leaving. It needs no model."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oddwatch.arrays import Array, Box, Packed, Pixels
from oddwatch.features.alterations import Alteration
from oddwatch.features.boxes import covered
from oddwatch.features.following import follow_things
from oddwatch.features.planes import Plane
from oddwatch.features.resting import Rest
from oddwatch.features.sightings import NO_SIGHTINGS, Sighting, sightings_of
from oddwatch.features.thing import THING
from oddwatch.kernels.records import Records

type Tones = tuple[float, float]  # how bright a thing's upper and lower half are, up to 255
NO_TONES: Tones = (0.0, 0.0)


class Position(NamedTuple):
    track: int
    box: Box
    has_travelled: bool  # a shadow, a leaf or a left bag has not
    rest: Rest | None
    is_still: bool = False
    has_come: bool = False  # it travelled, or was left by something that did, as no lamp was
    earlier_s: float = 0.0  # how long it had been there when it was first reported
    tones: Tones = NO_TONES


class Tracked(NamedTuple):
    positions: list[Position]
    owners: Array | None  # for each cell, 1 + the index of its position; 0 if it has none
    alterations: Sequence[Alteration] = ()


def track_id(origin: str, time_s: float, box: Box) -> int:
    """From where it first shows, in the recording whose content `origin` stands for."""
    first = f"{origin} {time_s:.3f} {box[0]:.3f} {box[1]:.3f} {box[2]:.3f} {box[3]:.3f}"
    return int.from_bytes(hashlib.sha256(first.encode()).digest()[:8]) >> 1


class Tracker:
    """Serves one unbroken run of frames. Its tracks are numbered from 1."""

    def __init__(self) -> None:
        self._things, self._last_number = np.zeros(0, THING), 0
        self._together_s, self._places = np.zeros((0, 0)), np.zeros((0, 5))  # see follow_things
        self._rests: dict[int, Rest] = {}  # by track
        self._behind: Pixels | None = None  # how each cell looked when it was last clear
        self._now_s = 0.0

    def step(self, packed: Packed, look: Pixels, now_s: float) -> tuple[Tracked, Records[Sighting]]:
        """Fills in the plane of things. The sightings are its positions again, for kernels."""
        elapsed_s, self._now_s = now_s - self._now_s, now_s
        if self._behind is None:
            self._behind = look.copy()
        if self._rests:
            self._things["looks_there"] = [
                track in self._rests and self._rests[track].is_there(look)
                for track in self._things["track"].tolist()
            ]
        self._things, self._together_s, self._places, self._last_number, owners = follow_things(
            self._things, self._together_s, self._places, self._last_number,
            packed, self._behind, now_s, elapsed_s,
        )  # fmt: skip
        if not len(self._things):
            self._rests, packed[Plane.DWELL] = {}, 0
            return Tracked([], None), NO_SIGHTINGS
        sightings, is_rest_due = sightings_of(self._things, owners, packed, now_s)
        if self._rests or is_rest_due:
            self._update_rests(look, self._behind)
        rest_of = self._rests.get
        positions = [
            Position(track, box, has_travelled, rest_of(track), is_still, has_come, 0.0, tones)
            for track, box, has_travelled, is_still, has_come, tones in sightings.tolist()
        ]
        return Tracked(positions, owners), sightings

    def new_number(self) -> int:
        self._last_number += 1
        return self._last_number

    def _update_rests(self, look: Pixels, behind: Pixels) -> None:
        things = self._things
        resting, boxes = things["track"][things["rests"]].tolist(), things["box"]
        self._rests = {track: self._rests[track] for track in resting}
        for at in np.flatnonzero(things["is_rest_due"]).tolist():
            box = boxes[at].item()
            is_part = any(covered(other, box) > 0.5 for other in boxes[things["rests"]].tolist())
            if not is_part and (rest := Rest.of(look, behind, box)):
                things["rests"][at], self._rests[int(things["track"][at])] = True, rest
